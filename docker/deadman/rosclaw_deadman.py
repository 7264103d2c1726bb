#!/usr/bin/env python3
"""Stops the robot when rosclawd's heartbeat ends during an action. See docs/deadman.md."""

import json
import math
import os
import sys
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import rclpy
from action_msgs.msg import GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from geometry_msgs.msg import Twist, TwistStamped
from nav2_msgs.msg import SpeedLimit
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import ParameterException
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import qos_profile_action_status_default
from rclpy.timer import Timer
from std_msgs.msg import String

VERSION = 1
MAX_HEARTBEAT_CHARS = 4096
REMEMBERED_TRIPS = 1024
HEARD_WITHIN_S = 3.0
REPORT_PERIOD_S = 0.5
STOP_PERIOD_S = 0.05
# Covers a goal that is still on its way, and the smoother's ramp down.
HOLD_S = 1.0
GIVE_UP_S = 10.0

# The navigator comes first, or it would answer the end of its children with a recovery.
# The docking server comes first: it sends goals to the navigator, and drives by itself.
ACTIONS = [
    "dock_robot",
    "undock_robot",
    "navigate_to_pose",
    "follow_path",
    "spin",
    "backup",
    "drive_on_heading",
]
RUNNING = {GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING, GoalStatus.STATUS_CANCELING}

T = TypeVar("T", bool, int, str, list[str])


@dataclass(frozen=True)
class Heartbeat:
    action: str | None
    speed_limit_mps: float


def parse_heartbeat(text: str) -> Heartbeat:
    """Raises ValueError, naming the cause, unless `text` is a heartbeat of our version."""
    if len(text) > MAX_HEARTBEAT_CHARS:
        raise ValueError(f"it has {len(text)} characters, the limit is {MAX_HEARTBEAT_CHARS}")
    try:
        fields = json.loads(text, parse_int=float)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    match fields:
        case {
            "version": float(version),
            "action": str() | None as action,
            "speed_limit_mps": float(limit),
        }:
            if version != VERSION:
                raise ValueError(f"its version is {version:g}, this deadman reads {VERSION}")
            if not 0 <= limit < math.inf:
                raise ValueError(f"speed_limit_mps is {limit}, it must be finite and 0 or more")
            return Heartbeat(action, limit)
    raise ValueError("it needs version (number), action (text or null), speed_limit_mps (number)")


class Canceller:
    """Cancels all goals of one action server without ever waiting for it."""

    def __init__(self, node: Node, action: str) -> None:
        self.action = action
        self._client: Any = node.create_client(CancelGoal, f"{action}/_action/cancel_goal")
        self._last_call: Any = None

    def cancel_all(self) -> None:
        # Calls to a dead server would pile up otherwise.
        if self._last_call is not None:
            self._client.remove_pending_request(self._last_call)
        self._last_call = self._client.call_async(CancelGoal.Request())


class Stop:
    """Follows the robot's goals during one stop, to tell when it is over."""

    def __init__(self, node: Node, actions: list[str]) -> None:
        self.running: set[str] = set()
        self._node = node
        self._started = self._needed = time.monotonic()
        # Subscribed afresh for each stop: only a live server repeats its latched status, so
        # the last words of a crashed one are never taken for a running goal.
        self._subscriptions = [
            node.create_subscription(
                GoalStatusArray,
                f"{action}/_action/status",
                partial(self._on_status, action),
                qos_profile_action_status_default,
            )
            for action in actions
        ]

    def _on_status(self, action: str, message: GoalStatusArray) -> None:
        if any(goal.status in RUNNING for goal in message.status_list):
            self.running.add(action)
        else:
            self.running.discard(action)

    def prolong(self) -> None:
        self._needed = time.monotonic()

    def is_over(self) -> bool:
        now = time.monotonic()
        if self.running and now - self._started < GIVE_UP_S:
            self.prolong()
        return now - self._needed >= HOLD_S

    def close(self) -> None:
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)


class Deadman:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._log = node.get_logger()
        timeout_ms = self._setting("timeout_ms", 600)
        if timeout_ms <= 100:
            raise ValueError(f"timeout_ms is {timeout_ms}, but heartbeats are 100 ms apart")
        # Nav2 takes TwistStamped by default from Kilted on.
        self._stamped = self._setting("stamped", os.environ.get("ROS_DISTRO", "") >= "kilted")
        self._cancellers = [Canceller(node, name) for name in self._setting("actions", ACTIONS)]
        self._velocity = node.create_publisher(
            TwistStamped if self._stamped else Twist,
            self._setting("velocity_topic", "cmd_vel_nav"),
            1,
        )
        self._speed_limit = node.create_publisher(
            SpeedLimit, self._setting("speed_limit_topic", "speed_limit"), 1
        )
        self._status = node.create_publisher(
            String, self._setting("status_topic", "rosclaw/deadman"), 10
        )
        node.create_subscription(
            String, self._setting("heartbeat_topic", "rosclaw/heartbeat"), self._on_heartbeat, 10
        )

        self._heard_at = -math.inf
        self._watched: str | None = None
        self._limit_to_restore_mps = 0.0
        self._tripped: deque[str] = deque(maxlen=REMEMBERED_TRIPS)
        self._stop: Stop | None = None

        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._silence_timer = self._paused_timer(timeout_ms / 1000, self._on_silence)
        self._stop_timer = self._paused_timer(STOP_PERIOD_S, self._keep_stopping)
        node.create_timer(REPORT_PERIOD_S, self._report, clock=self._steady_clock)

    def _setting(self, name: str, default: T) -> T:
        read_only = ParameterDescriptor(read_only=True)
        parameter: Any = self._node.declare_parameter(name, default, read_only)
        value: T = parameter.value
        return value

    def _paused_timer(self, period_s: float, callback: Callable[[], None]) -> Timer:
        timer = self._node.create_timer(period_s, callback, clock=self._steady_clock)
        timer.cancel()
        return timer

    def _on_heartbeat(self, message: String) -> None:
        try:
            beat = parse_heartbeat(message.data)
        except ValueError as error:
            self._log.warning(f"Ignored a heartbeat: {error}", throttle_duration_sec=5.0)
            return
        self._heard_at = time.monotonic()
        if beat.action is None:
            self._watch(None)
        elif self._stop is not None or beat.action in self._tripped:
            # A link that comes back also delivers the goals and velocities queued in it, and
            # an action begun during a stop has its goal cancelled with the rest.
            self._limit_to_restore_mps = beat.speed_limit_mps
            self._trip(beat.action)
        else:
            self._limit_to_restore_mps = beat.speed_limit_mps
            self._watch(beat.action)

    def _watch(self, action: str | None) -> None:
        if action is None:
            self._silence_timer.cancel()
        else:
            self._silence_timer.reset()
        if action != self._watched:
            self._watched = action
            self._report()

    def _on_silence(self) -> None:
        if self._watched is not None:
            self._trip(self._watched)

    def _trip(self, action: str) -> None:
        if action not in self._tripped:
            self._tripped.append(action)
        if self._stop is not None:
            self._stop.prolong()
            return
        self._brake()
        self._stop = Stop(self._node, [canceller.action for canceller in self._cancellers])
        self._stop_timer.reset()
        self._silence_timer.cancel()
        self._watched = None
        self._report()
        self._log.error(f"Action {action!r} lost its heartbeat: stopping the robot")

    def _brake(self) -> None:
        for canceller in self._cancellers:
            canceller.cancel_all()
        if self._stamped:
            zero = TwistStamped()
            zero.header.stamp = self._node.get_clock().now().to_msg()
            self._velocity.publish(zero)
        else:
            self._velocity.publish(Twist())

    def _keep_stopping(self) -> None:
        if self._stop is not None and self._stop.is_over():
            self._let_go(self._stop)
        else:
            self._brake()

    def _let_go(self, stop: Stop) -> None:
        if stop.running:
            # Lifting the limit would speed up a robot that may still be driving.
            names = ", ".join(sorted(stop.running))
            self._log.error(f"Goals of {names} did not end: letting go, the speed limit stays")
        else:
            limit = SpeedLimit(percentage=False, speed_limit=self._limit_to_restore_mps)
            limit.header.stamp = self._node.get_clock().now().to_msg()
            self._speed_limit.publish(limit)
            self._log.info("No goal is running: letting go")
        stop.close()
        self._stop = None
        self._stop_timer.cancel()
        self._report()

    def _report(self) -> None:
        if self._stop is not None:
            state = "tripped"
        else:
            state = "idle" if self._watched is None else "watching"
        hears = time.monotonic() - self._heard_at < HEARD_WITHIN_S
        status = {"version": VERSION, "state": state, "hears_heartbeat": hears}
        self._status.publish(String(data=json.dumps(status, separators=(",", ":"))))


def main() -> None:
    rclpy.init()
    node = Node("rosclaw_deadman")
    try:
        Deadman(node)
    except (ValueError, ParameterException) as error:
        sys.exit(f"rosclaw_deadman: {error}")
    try:
        rclpy.spin(node)
    except (KeyboardInterrupt, ExternalShutdownException):
        pass


if __name__ == "__main__":
    main()
