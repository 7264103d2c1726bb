"""The deadman as its own process, with a node on both of its sides: rosclawd's and the robot's.

Any process may stall at any moment. So a test waits only for what lasts: a state that nothing but
the test can end, or a line in the deadman's log, which unlike a topic loses nothing.
"""

import json
import subprocess
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from action_msgs.msg import GoalStatus, GoalStatusArray
from geometry_msgs.msg import Twist, TwistStamped
from nav2_msgs.msg import SpeedLimit
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import qos_profile_action_status_default as latched
from std_msgs.msg import Empty, String
from test_msgs.action import Fibonacci

HERE = Path(__file__).parent
# A stall of a minute, and time for the work itself.
PATIENCE_S = 90.0
NEVER_MS = "3600000"


def heartbeat(action: str | None, speed_limit_mps: float = 0.0) -> str:
    return json.dumps({"version": 1, "action": action, "speed_limit_mps": speed_limit_mps})


class Inbox:
    """A topic's messages, with the times at which they were sent."""

    def __init__(self, node: Node, kind: type[Any], topic: str) -> None:
        self._received: list[tuple[int, Any]] = []
        receive: Any = self._receive
        node.create_subscription(kind, topic, receive, 1000)

    def _receive(self, message: object, info: Any) -> None:  # noqa: ANN401
        self._received.append((info["source_timestamp"], message))

    def since(self, time_ns: int = 0) -> list[Any]:
        return [message for sent_ns, message in self._received if sent_ns > time_ns]


class Bench:
    def __init__(self, cleanup: ExitStack, folder: Path) -> None:
        self._cleanup = cleanup
        self._name = f"test_{uuid.uuid4().hex}"
        self._node = Node("bench", namespace=f"/{self._name}")
        cleanup.callback(self._node.destroy_node)
        self._executor = SingleThreadedExecutor()
        cleanup.callback(self._executor.shutdown)
        self._executor.add_node(self._node)
        self._log = folder / "log"
        self._log.touch()
        # pytest shows it when a test fails.
        cleanup.callback(lambda: print(self.log()))
        self._clients: dict[str, tuple[Any, list[Any]]] = {}
        self._servers_ready: list[list[Any]] = []
        self._stops = 0
        # What is published on the heartbeat topic every 100 ms while a test waits.
        self.sending: str | None = None

    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def run(self, script: str, *arguments: str) -> subprocess.Popen[bytes]:
        command = [sys.executable, str(HERE / script), "--ros-args", "-r", f"__ns:=/{self._name}"]
        with self._log.open("ab") as log:
            process = subprocess.Popen([*command, *arguments], stderr=log)
        self._cleanup.callback(process.wait)
        self._cleanup.callback(process.kill)
        return process

    def start_deadman(self, **settings: str) -> None:
        """Returns once messages pass both ways. A setting of "" keeps its default."""
        quick = {"timeout_ms": "300", "hold_ms": "200", "give_up_ms": NEVER_MS}
        settings = {**quick, "stamped": "false", **settings}
        self.run(
            "rosclaw_deadman.py",
            *("--log-level", f"{self._name}.rosclaw_deadman:=debug"),
            *(a for k, v in settings.items() if v for a in ("-p", f"{k}:={v}")),
        )
        node = self._node
        velocity_type = TwistStamped if settings["stamped"] == "true" else Twist
        self.velocities = Inbox(node, velocity_type, settings.get("velocity_topic", "cmd_vel_nav"))
        limit_topic = settings.get("speed_limit_topic", "speed_limit")
        self.limits = Inbox(node, SpeedLimit, limit_topic)
        self.others_limits = node.create_publisher(SpeedLimit, limit_topic, 10)
        # Readers are discovered in order, so a report shows that the other two are known.
        self._reports = Inbox(node, String, settings.get("status_topic", "rosclaw/deadman"))
        self._heartbeats = node.create_publisher(
            String, settings.get("heartbeat_topic", "rosclaw/heartbeat"), 10
        )
        node.create_timer(0.1, self._keep_sending)
        self.wait(self.reports)
        assert self.reports()[0] == {"version": 1, "state": "idle", "hears_heartbeat": False}
        self.sending = heartbeat(None)
        self.wait(lambda: self.reports()[-1]["hears_heartbeat"])
        self.sending = None

    def _keep_sending(self) -> None:
        if self.sending is not None:
            self.send(self.sending)

    def send(self, text: str) -> None:
        self._heartbeats.publish(String(data=text))

    def start_server(self, *actions: str, refusing: bool = False) -> subprocess.Popen[bytes]:
        name = f"server_{len(self._clients)}"
        for action in actions:
            client: Any = ActionClient(self._node, Fibonacci, action)
            self._cleanup.callback(client.destroy)
            heard: list[Any] = []
            status = f"{action}/_action/status"
            self._node.create_subscription(GoalStatusArray, status, heard.append, latched)
            self._clients[action] = (client, heard)
        # Made after the clients, so that it shows that the server knows the way back to them.
        ready: list[Any] = []
        self._node.create_subscription(Empty, f"{name}/ready", ready.append, latched)
        self._servers_ready.append(ready)
        return self.run(
            "endless_server.py",
            *("-r", f"__node:={name}"),
            *("-p", f"actions:=[{','.join(actions)}]", "-p", f"refusing:={refusing}"),
        )

    def send_goal(self, action: str) -> Callable[[], int]:
        """Sends a server its one goal, and returns a function that gives the goal's status."""
        client, heard = self._clients[action]
        self.wait(lambda: all(self._servers_ready) and client.server_is_ready())
        sent = client.send_goal_async(Fibonacci.Goal())
        self.wait(lambda: sent.done() and heard)

        def status() -> int:
            return int(heard[-1].status_list[0].status)

        self.wait(lambda: status() != GoalStatus.STATUS_ACCEPTED)
        return status

    def send_known_goal(self, action: str) -> Callable[[], int]:
        """Also waits until the deadman has read the goal's status."""
        goal = self.send_goal(action)
        self.await_log(f": {action} lists running goals in states [{GoalStatus.STATUS_EXECUTING}]")
        return goal

    def reports(self, since_ns: int = 0) -> list[dict[str, Any]]:
        return [json.loads(message.data) for message in self._reports.since(since_ns)]

    def wait(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline, "gave up waiting"
            self._executor.spin_once(timeout_sec=0.05)

    def await_log(self, text: str, count: int = 1) -> None:
        self.wait(lambda: self.log().count(text) >= count)

    def await_states(self, count: int) -> set[str]:
        """Returns the states in `count` or more reports that are sent from now on."""
        now = time.time_ns()
        self.wait(lambda: len(self.reports(now)) >= count)
        return {report["state"] for report in self.reports(now)}

    def await_braking(self) -> None:
        """Waits for more of the deadman's ticks than the bench's hold can take."""
        now = time.time_ns()
        self.wait(lambda: len(self.velocities.since(now)) >= 15)

    def trip(self, action: str, speed_limit_mps: float = 0.0) -> None:
        """One heartbeat makes exactly one stop, however late it comes."""
        self.send(heartbeat(action, speed_limit_mps))
        self.await_log(f"Action {action!r} lost its heartbeat")

    def stop_until(self, outcome: str) -> float:
        """Makes stops until one ends with `outcome` in the log, and returns its speed limit.

        It takes more than one only if a stall outlasts a short `give_up_ms`.
        """
        deadline = time.monotonic() + PATIENCE_S
        seen = self.log().count(outcome)
        while self.log().count(outcome) == seen:
            assert time.monotonic() < deadline, f"no stop ended with {outcome!r}"
            self._stops += 1
            self.trip(f"stop {self._stops}", self._stops)
            self.await_log("letting go", self._stops)
        return self._stops

    def lifted_to(self) -> list[float]:
        return [limit.speed_limit for limit in self.limits.since()]
