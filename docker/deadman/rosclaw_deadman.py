#!/usr/bin/env python3
"""Stops the robot when rosclawd's heartbeat ends during an action. See docs/deadman.md."""

import json
import math
import os
import sys
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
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
# The frame_id of the speed limits that rosclawd and the deadman publish.
OURS = "rosclaw"
MAX_HEARTBEAT_CHARS = 4096
REMEMBERED_TRIPS = 1024
HEARD_WITHIN_S = 3.0
REPORT_PERIOD_S = 0.5
STOP_PERIOD_S = 0.05
# A stall of the deadman counts as no more than this, since it has yet to read what came meanwhile.
LONGEST_STEP_S = 0.25
# Calls to a dead server would pile up otherwise.
MAX_OPEN_CANCELS = 256
TIMEOUT_MS = 600
# Covers a goal that is still on its way, and the smoother's ramp down.
HOLD_MS = 1000
GIVE_UP_MS = 10_000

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


@dataclass
class Server:
    """What is known of one action server. Its processes are told apart by their status writers."""

    writers: frozenset[bytes] = frozenset()
    # The writers that existed when it last listed a running goal, or None if it lists none.
    listed_by: frozenset[bytes] | None = None

    def lists_a_goal(self) -> bool:
        # A restarted server publishes no status, so the last words of the old one have to lapse.
        if self.listed_by is None:
            return False
        return not self.listed_by or not self.listed_by.isdisjoint(self.writers)


@dataclass(frozen=True)
class Answer:
    """A server's latest answer to a cancel, with times as the age of the stop."""

    asked_at: float = -math.inf
    heard_at: float = 0.0
    had_goals: bool = False


@dataclass
class Stop:
    ticked_at: float
    age: float = 0.0
    needed_at: float = 0.0
    answers: dict[str, Answer] = field(default_factory=dict)


@dataclass(frozen=True)
class Release:
    """The end of a stop. There is no limit to put back while any server is `unfinished`."""

    speed_limit_mps: float | None
    unfinished: tuple[str, ...] = ()


class Rules:
    """All of the deadman's decisions, without ROS or a clock. `now` is steady time in seconds."""

    def __init__(
        self, timeout_ms: int = TIMEOUT_MS, hold_ms: int = HOLD_MS, give_up_ms: int = GIVE_UP_MS
    ) -> None:
        if timeout_ms <= 100:
            raise ValueError(f"timeout_ms is {timeout_ms}, but heartbeats are 100 ms apart")
        if hold_ms <= 100:
            raise ValueError(f"hold_ms is {hold_ms}, but heartbeats are 100 ms apart")
        if give_up_ms < hold_ms:
            raise ValueError(f"give_up_ms is {give_up_ms}, it must be hold_ms ({hold_ms}) or more")
        self.timeout_s = timeout_ms / 1000
        self._hold_s = hold_ms / 1000
        self._give_up_s = give_up_ms / 1000
        # The action that is watched, or the latest one that is being stopped.
        self.action: str | None = None
        self.stop: Stop | None = None
        self._heard_at = -math.inf
        self._limit_to_restore_mps = 0.0
        self._tripped: deque[str] = deque(maxlen=REMEMBERED_TRIPS)
        self._servers: defaultdict[str, Server] = defaultdict(Server)

    @property
    def state(self) -> str:
        if self.stop is not None:
            return "tripped"
        return "idle" if self.action is None else "watching"

    def hears_heartbeat(self, now: float) -> bool:
        return now - self._heard_at < HEARD_WITHIN_S

    def hear(self, beat: Heartbeat, now: float) -> None:
        self._heard_at = now
        if beat.action is not None:
            self._limit_to_restore_mps = beat.speed_limit_mps
            # A link that comes back also delivers the goals and velocities queued in it, and
            # an action begun during a stop has its goal cancelled with the rest.
            if self.stop is not None or beat.action in self._tripped:
                self._trip(beat.action, now)
        if self.stop is None:
            self.action = beat.action

    def see_writers(self, server: str, writers: frozenset[bytes]) -> None:
        self._servers[server].writers = writers

    def see_status(self, server: str, running: bool) -> None:
        known = self._servers[server]
        known.listed_by = known.writers if running else None

    def see_answer(self, server: str, asked_at: float, had_goals: bool) -> None:
        """`asked_at` is the age that this stop had when the cancel was sent."""
        if self.stop is not None:
            self.stop.answers[server] = Answer(asked_at, self.stop.age, had_goals)

    def tick(self, now: float) -> Release | None:
        if self.stop is not None:
            return self._go_on(self.stop, now)
        if self.action is not None and now - self._heard_at >= self.timeout_s:
            self._trip(self.action, now)
        return None

    def _trip(self, action: str, now: float) -> None:
        if action not in self._tripped:
            self._tripped.append(action)
        self.action = action
        self.stop = self.stop or Stop(ticked_at=now)
        self.stop.needed_at = self.stop.age

    def _go_on(self, stop: Stop, now: float) -> Release | None:
        stop.age += min(now - stop.ticked_at, LONGEST_STEP_S)
        stop.ticked_at = now
        # A slow server, a frozen one and one that has just crashed look alike, until it answers.
        live, busy = [], []
        for name, server in self._servers.items():
            answer = stop.answers.get(name, Answer())
            if server.writers and stop.age - answer.heard_at < self._give_up_s:
                live.append(answer)
                if answer.had_goals or server.lists_a_goal():
                    busy.append(name)
        if busy and stop.age < self._give_up_s:
            stop.needed_at = stop.age
        held_until = stop.needed_at + self._hold_s
        if stop.age < held_until or any(answer.asked_at < held_until for answer in live):
            return None
        self.stop = self.action = None
        # Lifting the limit would speed up a robot that may still be driving.
        return Release(None, tuple(sorted(busy))) if busy else Release(self._limit_to_restore_mps)


class ServerLink:
    """Cancels all goals of one action server without ever waiting, and tells the rules of it."""

    def __init__(self, node: Node, action: str, rules: Rules) -> None:
        self._node = node
        self._action = action
        self._rules = rules
        self._status = node.create_subscription(
            GoalStatusArray,
            f"{action}/_action/status",
            self._on_status,
            qos_profile_action_status_default,
        )
        self._client: Any = node.create_client(CancelGoal, f"{action}/_action/cancel_goal")
        self._calls: deque[tuple[float, Any]] = deque()

    def cancel_all(self, stop_age: float) -> None:
        self._calls.append((stop_age, self._client.call_async(CancelGoal.Request())))
        self.drop_calls(keep=MAX_OPEN_CANCELS)

    def drop_calls(self, keep: int = 0) -> None:
        while len(self._calls) > keep:
            self._client.remove_pending_request(self._calls.popleft()[1])

    def poll(self) -> None:
        self._find_writers()
        for later_calls, (asked_at, call) in enumerate(reversed(self._calls)):
            if call.done():
                answer = call.result()
                refused = answer.return_code == CancelGoal.Response.ERROR_REJECTED
                self._rules.see_answer(
                    self._action, asked_at, refused or bool(answer.goals_canceling)
                )
                self.drop_calls(keep=later_calls)
                return

    def _find_writers(self) -> None:
        found = self._node.get_publishers_info_by_topic(self._status.topic_name)
        self._rules.see_writers(self._action, frozenset(bytes(it.endpoint_gid) for it in found))

    def _on_status(self, message: GoalStatusArray) -> None:
        running = [goal.status for goal in message.status_list if goal.status in RUNNING]
        self._find_writers()
        self._rules.see_status(self._action, bool(running))
        self._node.get_logger().debug(f"{self._action} lists running goals in states {running}")


class Deadman:
    """Connects the rules to ROS."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._log = node.get_logger()
        self._rules = Rules(
            self._setting("timeout_ms", TIMEOUT_MS),
            self._setting("hold_ms", HOLD_MS),
            self._setting("give_up_ms", GIVE_UP_MS),
        )
        # Nav2 takes TwistStamped by default from Kilted on.
        self._stamped = self._setting("stamped", os.environ.get("ROS_DISTRO", "") >= "kilted")
        self._links = [
            ServerLink(node, action, self._rules) for action in self._setting("actions", ACTIONS)
        ]
        self._velocity = node.create_publisher(
            TwistStamped if self._stamped else Twist,
            self._setting("velocity_topic", "cmd_vel_nav"),
            1,
        )
        limit_topic = self._setting("speed_limit_topic", "speed_limit")
        self._speed_limit = node.create_publisher(SpeedLimit, limit_topic, 1)
        self._others_limit: dict[str, float | bool] = {}
        node.create_subscription(SpeedLimit, limit_topic, self._on_speed_limit, 10)
        self._status = node.create_publisher(
            String, self._setting("status_topic", "rosclaw/deadman"), 10
        )
        node.create_subscription(
            String, self._setting("heartbeat_topic", "rosclaw/heartbeat"), self._on_heartbeat, 10
        )

        self._shown = (self._rules.state, self._rules.action)
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._silence_timer = self._paused_timer(self._rules.timeout_s, self._on_silence)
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
        self._rules.hear(beat, self._now())
        if self._rules.state == "watching":
            self._silence_timer.reset()
        self._follow_rules()

    def _on_speed_limit(self, limit: SpeedLimit) -> None:
        if limit.header.frame_id != OURS and 0 <= limit.speed_limit < math.inf:
            self._others_limit = {"speed_limit": limit.speed_limit, "percentage": limit.percentage}
            self._report()

    def _now(self) -> float:
        return float(self._steady_clock.now().nanoseconds / 1e9)

    def _on_silence(self) -> None:
        self._rules.tick(self._now())
        self._follow_rules()

    def _follow_rules(self) -> None:
        state, action = self._rules.state, self._rules.action
        if (state, action) == self._shown:
            return
        was_tripped = self._shown[0] == "tripped"
        self._shown = (state, action)
        if state != "watching":
            self._silence_timer.cancel()
        if state != "tripped":
            self._stop_timer.cancel()
            self._log.debug(f"Watching {action!r}")
        elif was_tripped:
            self._log.warning(f"Action {action!r} began during a stop: stopping it too")
        else:
            self._brake(stop_age=0.0)
            self._stop_timer.reset()
            self._log.error(f"Action {action!r} lost its heartbeat: stopping the robot")
        self._report()

    def _brake(self, stop_age: float) -> None:
        for link in self._links:
            link.cancel_all(stop_age)
        if self._stamped:
            zero = TwistStamped()
            zero.header.stamp = self._node.get_clock().now().to_msg()
            self._velocity.publish(zero)
        else:
            self._velocity.publish(Twist())

    def _keep_stopping(self) -> None:
        for link in self._links:
            link.poll()
        if release := self._rules.tick(self._now()):
            self._let_go(release)
        elif self._rules.stop is not None:
            self._brake(self._rules.stop.age)
        self._follow_rules()

    def _let_go(self, release: Release) -> None:
        for link in self._links:
            link.drop_calls()
        if release.speed_limit_mps is None:
            names = ", ".join(release.unfinished)
            self._log.error(f"Goals of {names} did not end: letting go, the speed limit stays")
        else:
            limit = SpeedLimit(percentage=False, speed_limit=release.speed_limit_mps)
            limit.header.stamp = self._node.get_clock().now().to_msg()
            limit.header.frame_id = OURS
            self._speed_limit.publish(limit)
            self._log.info("No goal is running: letting go")

    def _report(self) -> None:
        hears = self._rules.hears_heartbeat(self._now())
        status = {"version": VERSION, "state": self._rules.state, "hears_heartbeat": hears}
        if self._others_limit:
            status["others_limit"] = self._others_limit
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
