import signal
from collections.abc import Iterator
from contextlib import ExitStack

import pytest
import rclpy
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import Twist

from bench import PATIENCE_S, Bench, heartbeat
from rosclaw_deadman import Heartbeat, parse_heartbeat

CANCELED = GoalStatus.STATUS_CANCELED
EXECUTING = GoalStatus.STATUS_EXECUTING
# Reports come at 2 Hz, so this many outlast the bench's timeout and the hold after a stop.
LONG_ENOUGH = 7

MALFORMED = {
    "empty": "",
    "cut short": heartbeat("a")[:-1],
    "not an object": "[1]",
    "no action": '{"version":1,"speed_limit_mps":0}',
    "no limit": '{"version":1,"action":null}',
    "no version": '{"action":null,"speed_limit_mps":0}',
    "later version": '{"version":2,"action":null,"speed_limit_mps":0}',
    "version true": '{"version":true,"action":null,"speed_limit_mps":0}',
    "action a number": '{"version":1,"action":7,"speed_limit_mps":0}',
    "limit as text": '{"version":1,"action":"a","speed_limit_mps":"0"}',
    "limit negative": heartbeat("a", -0.1),
    "limit NaN": heartbeat("a", float("nan")),
    "limit overflows": heartbeat("a", 10**400),
    "deep": "[" * 4000,
    "long": heartbeat("a" * 5000),
}


@pytest.fixture
def bench() -> Iterator[Bench]:
    with ExitStack() as cleanup:
        rclpy.init()
        cleanup.callback(rclpy.shutdown)
        yield Bench(cleanup)


@pytest.mark.parametrize("text", MALFORMED.values(), ids=MALFORMED.keys())
def test_malformed_heartbeats_are_refused(text: str) -> None:
    with pytest.raises(ValueError, match=r"\w+"):
        parse_heartbeat(text)


def test_whole_numbers_and_unknown_fields_are_read() -> None:
    text = '{"speed_limit_mps":1,"action":"去","version":1,"note":[]}'
    assert parse_heartbeat(text) == Heartbeat("去", 1.0)


def test_silence_cancels_every_action_then_lets_go(bench: Bench) -> None:
    actions = ["navigate_to_pose", "follow_path", "spin", "backup", "drive_on_heading"]
    for action in actions:
        bench.start_server(action)
    bench.start_deadman()
    goals = [bench.send_goal(action) for action in actions]
    bench.begin("a", speed_limit_mps=0.3)
    bench.fall_silent()
    bench.wait(lambda: bench.limits and all(goal() == CANCELED for goal in goals))
    assert [(limit.percentage, limit.speed_limit) for limit in bench.limits] == [(False, 0.3)]
    bench.wait(lambda: len(bench.velocities) > 1)
    assert all(velocity == Twist() for velocity in bench.velocities)

    bench.await_reports(2)
    bench.velocities.clear()
    persons_goal = bench.send_goal("navigate_to_pose")
    assert bench.await_reports(3) == {"idle"}
    assert persons_goal() == EXECUTING
    assert not bench.velocities


def test_it_trips_at_no_other_time(bench: Bench) -> None:
    bench.start_server("navigate_to_pose")
    bench.start_deadman()
    goal = bench.send_goal("navigate_to_pose")
    assert bench.reports[-1] == {"version": 1, "state": "idle", "hears_heartbeat": False}
    bench.begin("a")
    bench.sending = heartbeat("b")
    assert bench.await_reports(LONG_ENOUGH) == {"watching"}
    assert bench.reports[-1] == {"version": 1, "state": "watching", "hears_heartbeat": True}
    bench.sending = heartbeat(None)
    bench.await_state("idle")
    bench.sending = None
    bench.wait(lambda: not bench.reports[-1]["hears_heartbeat"])
    assert "tripped" not in {report["state"] for report in bench.reports}
    assert goal() == EXECUTING
    assert not bench.velocities
    assert not bench.limits


@pytest.mark.parametrize("kind", ["limit negative", "no action", "deep"])
def test_a_malformed_heartbeat_neither_feeds_nor_kills_it(bench: Bench, kind: str) -> None:
    bench.start_deadman()
    bench.begin("a")
    bench.sending = MALFORMED[kind]
    bench.await_state("tripped")
    bench.wait(lambda: not bench.reports[-1]["hears_heartbeat"])


def test_a_tripped_action_stays_tripped(bench: Bench) -> None:
    bench.start_server("navigate_to_pose")
    bench.start_deadman()
    bench.begin("a")
    bench.fall_silent()
    bench.await_state("idle")

    bench.sending = heartbeat("a")
    bench.await_state("tripped")
    late_goal = bench.send_goal("navigate_to_pose")
    bench.wait(lambda: late_goal() == CANCELED)
    assert bench.await_reports(4) == {"tripped"}

    bench.sending = heartbeat(None)
    bench.await_state("idle")
    bench.begin("b")
    bench.fall_silent()


def test_an_action_begun_during_a_stop_is_stopped_too(bench: Bench) -> None:
    bench.start_server("spin", "deaf")
    bench.start_deadman()
    bench.send_goal("spin")
    bench.begin("a")
    bench.fall_silent()
    bench.sending = heartbeat("b")
    assert bench.await_reports(26) == {"tripped"}


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_a_dead_server_holds_up_nothing(bench: Bench, fate: signal.Signals) -> None:
    navigator = bench.start_server("navigate_to_pose")
    bench.start_server("follow_path")
    bench.start_deadman()
    bench.send_goal("navigate_to_pose")
    goal = bench.send_goal("follow_path")
    bench.begin("a")
    navigator.send_signal(fate)
    bench.fall_silent()
    bench.wait(lambda: goal() == CANCELED and bench.limits)
    assert bench.limits[0].speed_limit == 0.0


def test_it_cancels_until_the_goal_ends_and_only_then_lifts_the_limit(bench: Bench) -> None:
    bench.start_server("follow_path", "reluctant")
    bench.start_deadman()
    goal = bench.send_goal("follow_path")
    bench.begin("a")
    bench.fall_silent()
    bench.wait(lambda: bench.limits)
    assert goal() == CANCELED


def test_a_goal_that_never_ends_keeps_its_limit_but_not_the_robot(bench: Bench) -> None:
    bench.start_server("follow_path", "deaf")
    bench.start_deadman()
    bench.send_goal("follow_path")
    bench.begin("a")
    bench.fall_silent()
    bench.await_state("idle")
    assert bench.await_reports(2) == {"idle"}
    assert not bench.limits


def test_the_default_timeout_runs_while_simulated_time_stands_still(bench: Bench) -> None:
    bench.start_deadman(use_sim_time="true", timeout_ms="")
    bench.begin("a")
    bench.fall_silent()
    bench.wait(lambda: bench.limits and bench.reports[-1]["state"] == "idle")


def test_names_and_velocity_type_are_settings(bench: Bench) -> None:
    bench.start_server("dock")
    bench.start_deadman(
        stamped="true",
        actions="[dock]",
        heartbeat_topic="pulse",
        status_topic="guard",
        velocity_topic="wheels",
        speed_limit_topic="cap",
    )
    goal = bench.send_goal("dock")
    bench.begin("a")
    bench.fall_silent()
    bench.wait(lambda: goal() == CANCELED and bench.limits and bench.velocities)
    assert bench.velocities[0].twist == Twist()
    assert bench.velocities[0].header.stamp.sec > 0


@pytest.mark.parametrize("setting", ["timeout_ms:=0", "timeout_ms:=0.6", "stamped:=maybe"])
def test_a_bad_setting_is_named(
    bench: Bench, capfd: pytest.CaptureFixture[str], setting: str
) -> None:
    assert bench.run("rosclaw_deadman.py", "-p", setting).wait(PATIENCE_S) == 1
    errors = capfd.readouterr().err
    assert setting.partition(":")[0] in errors
    assert "Traceback" not in errors
