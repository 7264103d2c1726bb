"""The deadman as its own process, with a node on both of its sides: rosclawd's and the robot's."""

import json
import subprocess
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from action_msgs.msg import GoalStatus
from geometry_msgs.msg import Twist, TwistStamped
from nav2_msgs.msg import SpeedLimit
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import String
from test_msgs.action import Fibonacci

HERE = Path(__file__).parent
PATIENCE_S = 60.0


def heartbeat(action: str | None, speed_limit_mps: float = 0.0) -> str:
    return json.dumps({"version": 1, "action": action, "speed_limit_mps": speed_limit_mps})


class Bench:
    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self.namespace = f"/test_{uuid.uuid4().hex}"
        self.node = Node("bench", namespace=self.namespace)
        cleanup.callback(self.node.destroy_node)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self.reports: list[dict[str, Any]] = []
        self.velocities: list[Any] = []
        self.limits: list[Any] = []
        # What is published on the heartbeat topic every 100 ms while a test waits.
        self.sending: str | None = None

    def run(self, script: str, *arguments: str) -> subprocess.Popen[bytes]:
        namespace = ["--ros-args", "-r", f"__ns:={self.namespace}"]
        process = subprocess.Popen([sys.executable, HERE / script, *namespace, *arguments])
        self._cleanup.callback(process.wait)
        self._cleanup.callback(process.kill)
        return process

    def start_deadman(self, **settings: str) -> subprocess.Popen[bytes]:
        """A setting of "" keeps its default. The long timeout forgives a busy machine."""
        settings = {"timeout_ms": "2000", "stamped": "false", **settings}
        process = self.run(
            "rosclaw_deadman.py",
            *(a for k, v in settings.items() if v for a in ("-p", f"{k}:={v}")),
        )
        topics = {
            "heartbeat_topic": "rosclaw/heartbeat",
            "status_topic": "rosclaw/deadman",
            "velocity_topic": "cmd_vel_nav",
            "speed_limit_topic": "speed_limit",
            **settings,
        }
        velocity_type = TwistStamped if settings["stamped"] == "true" else Twist
        node = self.node
        node.create_subscription(velocity_type, topics["velocity_topic"], self.velocities.append, 9)
        node.create_subscription(SpeedLimit, topics["speed_limit_topic"], self.limits.append, 9)
        node.create_subscription(String, topics["status_topic"], self._on_report, 99)
        self._heartbeats = node.create_publisher(String, topics["heartbeat_topic"], 10)
        node.create_timer(0.1, self._send)
        self.await_state("idle")
        self.await_reports(2)
        return process

    def _on_report(self, message: String) -> None:
        self.reports.append(json.loads(message.data))

    def _send(self) -> None:
        if self.sending is not None:
            self._heartbeats.publish(String(data=self.sending))

    def start_server(self, action: str, manner: str = "obedient") -> subprocess.Popen[bytes]:
        return self.run("endless_server.py", "-p", f"action:={action}", "-p", f"manner:={manner}")

    def send_goal(self, action: str) -> Callable[[], int]:
        """Returns a function that gives the goal's status."""
        client: Any = ActionClient(self.node, Fibonacci, action)
        self._cleanup.callback(client.destroy)
        self.wait(client.server_is_ready)
        # The server needs a moment to discover the way back to this client.
        self.await_reports(2)
        sent = client.send_goal_async(Fibonacci.Goal())
        self.wait(sent.done)
        handle: Any = sent.result()
        result = handle.get_result_async()
        return lambda: result.result().status if result.done() else GoalStatus.STATUS_EXECUTING

    def wait(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline, f"gave up waiting; reports: {self.reports[-3:]}"
            self._executor.spin_once(timeout_sec=0.05)

    def await_state(self, state: str) -> None:
        seen = len(self.reports)
        self.wait(lambda: any(report["state"] == state for report in self.reports[seen:]))

    def await_reports(self, count: int) -> set[str]:
        """Lets the deadman's own clock run on, and returns the states that it reported."""
        seen = len(self.reports)
        self.wait(lambda: len(self.reports) >= seen + count)
        return {report["state"] for report in self.reports[seen:]}

    def begin(self, action: str, speed_limit_mps: float = 0.0) -> None:
        self.sending = heartbeat(action, speed_limit_mps)
        self.await_state("watching")

    def fall_silent(self) -> None:
        self.sending = None
        self.await_state("tripped")
