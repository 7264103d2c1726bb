"""Drives the simulated robot with the official MCP client, on each transport and handshake.

Usage: official_client.py PATH_TO_ROSCLAW
"""

import asyncio
import base64
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2
from jsonschema import Draft202012Validator
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from read_episodes import check_episodes

PATIENCE_S = 120
TIMED_CALLS = 50
NAVIGATE = "nav2_navigate_to_pose"
SPAWN: dict[str, Any] = {"target_pose": {"frame_id": "map", "x": -2.0, "y": -0.5, "yaw": 0.0}}


@asynccontextmanager
async def over_http(link: str, mode: str) -> AsyncIterator[Client]:
    url, token = link.split("#token=")
    headers = {"Authorization": f"Bearer {token}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=PATIENCE_S, trust_env=False) as http,
        Client(streamable_http_client(f"{url}mcp", http_client=http), mode=mode) as client,
    ):
        yield client


async def call(client: Client, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    result = await client.call_tool(name, arguments)
    assert not result.is_error, result.content
    return dict(result.structured_content)


async def wait_until_idle(client: Client) -> None:
    while True:
        body = (await call(client, "rosclaw_robot_state", {}))["bodies"][0]
        condition = body["condition"]
        if condition["at_rest"] and not (condition["stopping"] or body["action"]):
            return
        await asyncio.sleep(0.05)


async def list_and_drive(client: Client) -> None:
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    for name, tool in tools.items():
        assert re.fullmatch(r"[a-zA-Z][a-zA-Z0-9_]{0,63}", name), name
        Draft202012Validator.check_schema(tool.input_schema)
    Draft202012Validator(tools[NAVIGATE].input_schema).validate(SPAWN)

    trips: dict[str, dict[str, Any]] = {"rosclaw_go_to_place": {"place": "充电桩"}, NAVIGATE: SPAWN}
    for name, arguments in trips.items():
        await wait_until_idle(client)
        receipt = await call(client, name, arguments)
        assert (receipt["final_state"], receipt["evidence_domain"]) == ("COMPLETED", "SIMULATION")

    assert (await client.call_tool("base_move", {"distance_m": 500})).is_error
    image = (await client.call_tool("rosclaw_get_map", {})).content[-1]
    assert image.type == "image"
    assert base64.b64decode(image.data).startswith(b"\x89PNG")


async def cancel_under_way(client: Client) -> None:
    under_way = asyncio.Event()

    async def hear(progress: float, total: float | None, message: str | None) -> None:
        if message and "m to go" in message:
            under_way.set()

    await wait_until_idle(client)
    slowly = {"place": "center", "speed_mps": 0.02}
    trip = asyncio.create_task(client.call_tool("rosclaw_go_to_place", slowly, None, hear))
    await under_way.wait()
    trip.cancel()
    with suppress(asyncio.CancelledError):
        await trip
    await wait_until_idle(client)
    newest = (await call(client, "rosclaw_list_receipts", {"limit": 1}))["receipts"][0]
    assert newest["final_state"] == "CANCELLED", newest


async def median_ms(request: Callable[[], Awaitable[object]]) -> float:
    times = []
    for _ in range(TIMED_CALLS):
        began = time.perf_counter()
        await request()
        times.append(time.perf_counter() - began)
    return statistics.median(times) * 1000


async def check(transport: str, client: Client) -> None:
    async with asyncio.timeout(PATIENCE_S):
        await list_and_drive(client)
        await cancel_under_way(client)
        listing = await median_ms(client.list_tools)
        dry = await median_ms(lambda: call(client, NAVIGATE, SPAWN | {"execution_mode": "DRY_RUN"}))
    revision = client.protocol_version
    print(f"{transport} {revision}: passed; tools/list {listing:.1f} ms, DRY_RUN {dry:.1f} ms")


async def check_all(rosclaw: str, home: str, link: str) -> None:
    stdio = StdioServerParameters(command=rosclaw, args=["mcp", "--home", home])
    for mode in ["auto", "legacy"]:
        async with Client(stdio, mode=mode) as client:
            await check("stdio", client)
        async with over_http(link, mode) as client:
            await check("HTTP", client)


def main(rosclaw: str) -> None:
    with tempfile.TemporaryDirectory() as home:
        command = [rosclaw, "up", "--home", home, "--listen", "127.0.0.1:0", "--sim-speed", "4"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as up:
            try:
                assert up.stdout
                link = up.stdout.readline().strip().removeprefix("ready: ")
                asyncio.run(check_all(rosclaw, home, link))
            finally:
                up.terminate()
        check_episodes(Path(home))


if __name__ == "__main__":
    main(sys.argv[1])
