"""Action servers for the tests, whose goals never end by themselves.

With `refusing`, they refuse every cancel until SIGUSR1. SIGUSR2 replaces them with new ones.
"""

import signal
from typing import Any

import rclpy
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import GoalEvent
from rclpy.node import Node
from rclpy.qos import qos_profile_action_status_default
from std_msgs.msg import Empty
from test_msgs.action import Fibonacci


class Servers:
    def __init__(self, node: Node) -> None:
        self._node: Any = node
        self._signals: set[int] = set()
        for number in (signal.SIGUSR1, signal.SIGUSR2):
            signal.signal(number, lambda number, _: self._signals.add(number))
        self._goals: list[Any] = []
        self._servers = self._serve()
        node.create_timer(0.05, self._tick)
        node.create_publisher(Empty, "~/ready", qos_profile_action_status_default).publish(Empty())

    def _serve(self) -> list[Any]:
        return [
            ActionServer(
                self._node,
                Fibonacci,
                action,
                lambda _: Fibonacci.Result(),
                handle_accepted_callback=self._on_goal,
                cancel_callback=self._on_cancel,
            )
            for action in self._node.get_parameter("actions").value
        ]

    def _on_goal(self, goal: Any) -> None:  # noqa: ANN401
        # execute() would need a thread for each goal.
        goal._update_state(GoalEvent.EXECUTE)
        self._goals.append(goal)

    def _on_cancel(self, _goal: object) -> CancelResponse:
        refuses = self._node.get_parameter("refusing").value and signal.SIGUSR1 not in self._signals
        return CancelResponse.REJECT if refuses else CancelResponse.ACCEPT

    def _tick(self) -> None:
        for goal in self._goals:
            if goal.is_cancel_requested:
                goal.canceled()
        if signal.SIGUSR2 in self._signals:
            self._signals.remove(signal.SIGUSR2)
            self._goals.clear()
            old, self._servers = self._servers, self._serve()
            for server in old:
                server.destroy()


def main() -> None:
    rclpy.init()
    node = Node("endless_server", automatically_declare_parameters_from_overrides=True)
    Servers(node)
    rclpy.spin(node)


if __name__ == "__main__":
    main()
