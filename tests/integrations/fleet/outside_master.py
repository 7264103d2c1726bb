"""Has the master of `vda5050-sdk` drive a simulated robot, through a real Mosquitto."""

import asyncio
import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from vda5050 import MasterClient, MasterConfig, OrderBuilder
from vda5050.model import State

VEHICLE = "rosclaw/turtlebot3"
PATH = {"a": (-2.0, -0.5), "b": (-1.2, -0.5), "c": (-0.6, 0.5), "d": (-1.8, 0.5)}


@contextmanager
def running(*command: str, announces: bool = True) -> Iterator[None]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            assert not announces or process.stdout.readline().startswith("ready: "), command
            yield
        finally:
            process.terminate()


def along(order_id: str, nodes: str, speed_mps: float) -> OrderBuilder:
    builder = OrderBuilder(order_id=order_id, manufacturer="rosclaw", serial_number="turtlebot3")
    for index, node in enumerate(nodes):
        if index:
            builder.add_edge(nodes[index - 1], node, max_speed=speed_mps)
        x, y = PATH[node]
        builder.add_node(node, x=x, y=y, map_id="map", allowed_deviation_xy=0.3)
    return builder


async def drive(url: str) -> None:
    states: list[State] = []
    complaints: list[object] = []

    async def until(holds: Callable[[State], object]) -> None:
        deadline = time.monotonic() + 60
        while not (states and holds(states[-1])):
            assert not complaints and time.monotonic() < deadline, (complaints, states[-1:])
            await asyncio.sleep(0.02)

    config = MasterConfig(broker_url=url, validate_messages=True, visualization=True)
    async with MasterClient(config) as master:
        master.on_state(lambda state, _: states.append(state))
        master.on_error(complaints.append)
        master.on_vehicle_error(lambda event, _: complaints.append(event))
        await master.request_state(VEHICLE)
        await until(lambda state: state.agv_position)

        order = along("out", "abcd", 0.4).horizon_from("c").build()
        assert (await master.dispatch(order, VEHICLE, require_maps=True)).accepted
        await until(lambda state: state.last_node_id == "b" and state.new_base_request)
        whole = along("out", "abcd", 0.4).build()
        assert (await master.extend_base(VEHICLE, whole.nodes[2:], whole.edges[1:])).accepted
        await until(lambda state: state.last_node_id == "d" and not state.node_states)

        assert (await master.dispatch(along("back", "da", 0.02).build(), VEHICLE)).accepted
        # This master gives every pause the same actionId.
        for _ in range(2):
            await until(lambda state: state.driving and len(state.node_states) == 1)
            await master.pause(VEHICLE)
            await until(lambda state: state.paused and not state.driving)
            await master.resume(VEHICLE)
        await until(lambda state: state.driving)
        await master.cancel_order(VEHICLE)
        await until(lambda state: not state.node_states and not state.driving)
        assert not complaints, complaints
        print(f"the master accepted {len(states)} states")


def main(rosclaw: str, home: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, command = f"mqtt://127.0.0.1:{port}", (rosclaw, "--home", str(home))
    settings = home / "mosquitto.conf"
    settings.write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\nlog_dest none\n")
    with (
        running("mosquitto", "-c", str(settings), announces=False),
        running(*command, "up", "--listen", "127.0.0.1:0", "--sim-speed", "4"),
        running(*command, "fleet", "--mqtt", url),
    ):
        asyncio.run(drive(url))
    listed = subprocess.check_output((*command, "ledger", "list", "--json"), text=True)
    receipts = [json.loads(line) for line in listed.splitlines()]
    ends = [(receipt["trace_id"], receipt["final_state"]) for receipt in receipts]
    back = [("back", "COMPLETED")] + [("back", "CANCELLED")] * 3
    assert ends == [("out", "COMPLETED")] * 4 + back, ends
    assert all(receipt["evidence_level"] == "TASK_VERIFIED" for receipt in receipts[:5])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))
