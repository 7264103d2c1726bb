"""An action server for the tests, whose goals never end by themselves.

Its `manner` is `obedient`, `reluctant` (refuses the first 50 cancels) or `deaf` (refuses all).
"""

import itertools
import time
from typing import Any

import rclpy
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import MultiThreadedExecutor
from rclpy.node import Node
from test_msgs.action import Fibonacci

REFUSALS = {"obedient": 0, "reluctant": 50, "deaf": float("inf")}


def execute(goal: Any) -> Any:  # noqa: ANN401
    while not goal.is_cancel_requested:
        time.sleep(0.02)
    goal.canceled()
    return Fibonacci.Result()


def main() -> None:
    rclpy.init()
    node = Node("endless_server", automatically_declare_parameters_from_overrides=True)
    refusals = REFUSALS[str(node.get_parameter("manner").value)]
    cancels = itertools.count()
    ActionServer(
        node,
        Fibonacci,
        str(node.get_parameter("action").value),
        execute,
        callback_group=ReentrantCallbackGroup(),
        cancel_callback=lambda _: (
            CancelResponse.REJECT if next(cancels) < refusals else CancelResponse.ACCEPT
        ),
    )
    rclpy.spin(node, MultiThreadedExecutor(num_threads=3))


if __name__ == "__main__":
    main()
