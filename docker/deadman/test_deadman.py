"""The wiring, on real rclpy. No test here depends on how long anything takes."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest
import rclpy
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import Twist
from nav2_msgs.msg import SpeedLimit

from bench import HERE, NEVER_MS, PATIENCE_S, Bench, heartbeat
from test_rules import MALFORMED

CANCELED = GoalStatus.STATUS_CANCELED
EXECUTING = GoalStatus.STATUS_EXECUTING


@pytest.fixture(scope="session")
def ros() -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        for name in ["FASTRTPS", "FASTDDS"]:
            patch.setenv(f"{name}_DEFAULT_PROFILES_FILE", str(HERE / "fastdds.xml"))
        rclpy.init()
        yield
        rclpy.shutdown()


@pytest.fixture
def bench(ros: None, tmp_path: Path) -> Iterator[Bench]:
    with ExitStack() as cleanup:
        yield Bench(cleanup, tmp_path)


def test_silence_cancels_every_action_then_lets_go(bench: Bench) -> None:
    actions = ["navigate_to_pose", "follow_path", "spin", "backup", "drive_on_heading"]
    actions.append("undock_robot")
    bench.start_server(*actions)
    bench.start_deadman()
    goals = [bench.send_known_goal(action) for action in actions]
    bench.trip("a", speed_limit_mps=0.3)
    bench.await_log("letting go")
    let_go = time.time_ns()
    # A new server, which no cancel can still be on its way to.
    bench.start_server("dock_robot")
    persons_goal = bench.send_known_goal("dock_robot")
    bench.wait(lambda: bench.lifted_to() and all(goal() == CANCELED for goal in goals))
    bench.wait(bench.velocities.since)
    assert bench.await_states(2) == {"idle"}
    assert [(it.percentage, it.speed_limit) for it in bench.limits.since()] == [(False, 0.3)]
    assert all(velocity == Twist() for velocity in bench.velocities.since())
    assert not bench.velocities.since(let_go)
    assert persons_goal() == EXECUTING


def test_watching_has_no_effect_on_the_robot(bench: Bench) -> None:
    bench.start_server("navigate_to_pose")
    bench.start_deadman(timeout_ms=NEVER_MS)
    goal = bench.send_known_goal("navigate_to_pose")
    for action, state in [("a", "watching"), ("b", "watching"), (None, "idle")]:
        bench.send(heartbeat(action))
        bench.await_log(f"Watching {action!r}")
        assert bench.await_states(1) == {state}
    assert "tripped" not in {report["state"] for report in bench.reports()}
    assert goal() == EXECUTING
    assert not bench.velocities.since()
    assert not bench.lifted_to()


def test_a_malformed_heartbeat_neither_feeds_nor_kills_it(bench: Bench) -> None:
    bench.start_deadman()
    for stops, kind in enumerate(["limit negative", "no action", "deep"], start=1):
        bench.sending = None
        bench.send(heartbeat(kind))
        bench.await_log(f"Watching {kind!r}")
        bench.send(MALFORMED[kind])
        bench.sending = MALFORMED[kind]
        bench.await_log("letting go", stops)
    bench.await_log("Ignored a heartbeat")
    now = time.time_ns()
    bench.wait(lambda: any(not report["hears_heartbeat"] for report in bench.reports(now)))


def test_a_tripped_action_that_comes_back_has_its_goal_cancelled(bench: Bench) -> None:
    bench.start_server("navigate_to_pose")
    bench.start_deadman()
    bench.trip("a")
    bench.await_log("letting go")
    bench.sending = heartbeat("a")
    late_goal = bench.send_goal("navigate_to_pose")
    bench.wait(lambda: late_goal() == CANCELED)
    assert bench.log().count("Watching 'a'") == 1


def test_it_reports_the_limit_of_others_and_not_its_own(bench: Bench) -> None:
    bench.start_deadman()

    def set_and_reported() -> bool:
        bench.others_limits.publish(SpeedLimit(percentage=True, speed_limit=40.0))
        return "others_limit" in bench.reports()[-1]

    bench.wait(set_and_reported)
    bench.trip("a", speed_limit_mps=0.3)
    bench.wait(lambda: 0.3 in bench.lifted_to())
    bench.await_states(2)
    assert bench.reports()[-1]["others_limit"] == {"speed_limit": 40.0, "percentage": True}


def test_it_cancels_until_the_goal_ends_and_only_then_lifts_the_limit(bench: Bench) -> None:
    server = bench.start_server("follow_path", refusing=True)
    bench.start_deadman()
    goal = bench.send_known_goal("follow_path")
    bench.trip("a", speed_limit_mps=0.3)
    bench.send(heartbeat("b", speed_limit_mps=0.7))
    bench.await_log("Action 'b' began during a stop")
    bench.await_braking()
    assert bench.await_states(1) == {"tripped"}
    assert not bench.lifted_to()
    server.send_signal(signal.SIGUSR1)
    bench.wait(lambda: goal() == CANCELED and bench.lifted_to())
    assert bench.lifted_to() == [0.7]


def test_a_silent_server_is_waited_for(bench: Bench) -> None:
    server = bench.start_server("spin")
    bench.start_deadman()
    bench.send_known_goal("spin")
    bench.trip("a", speed_limit_mps=0.3)
    bench.wait(bench.lifted_to)
    # It lists no goal now, so only its silence can hold the next stop.
    server.send_signal(signal.SIGSTOP)
    os.waitpid(server.pid, os.WUNTRACED)
    bench.trip("b", speed_limit_mps=0.7)
    bench.await_braking()
    assert bench.lifted_to() == [0.3]
    server.send_signal(signal.SIGCONT)
    bench.wait(lambda: bench.lifted_to() == [0.3, 0.7])


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_a_dead_server_keeps_neither_goals_nor_limit(bench: Bench, fate: signal.Signals) -> None:
    navigator = bench.start_server("navigate_to_pose")
    bench.start_server("follow_path")
    bench.start_deadman(give_up_ms="500")
    bench.send_known_goal("navigate_to_pose")
    goal = bench.send_known_goal("follow_path")
    navigator.send_signal(fate)
    limit = bench.stop_until("No goal is running")
    bench.wait(lambda: goal() == CANCELED and limit in bench.lifted_to())


def test_a_goal_ends_with_a_server_that_is_replaced(bench: Bench) -> None:
    server = bench.start_server("spin", refusing=True)
    bench.start_deadman()
    bench.send_known_goal("spin")
    bench.trip("a")
    server.send_signal(signal.SIGUSR2)
    bench.wait(lambda: bench.lifted_to() == [0.0])


def test_a_goal_that_never_ends_keeps_its_limit_but_not_the_robot(bench: Bench) -> None:
    server = bench.start_server("follow_path", refusing=True)
    bench.start_deadman(give_up_ms="500")
    bench.send_known_goal("follow_path")
    kept = bench.stop_until("Goals of follow_path did not end")
    assert bench.await_states(1) == {"idle"}
    # Limits arrive in order, so a later one shows that this one is not merely late.
    server.send_signal(signal.SIGUSR1)
    later = bench.stop_until("No goal is running")
    bench.wait(lambda: later in bench.lifted_to())
    assert kept not in bench.lifted_to()


def test_the_default_durations_run_while_simulated_time_stands_still(bench: Bench) -> None:
    bench.start_deadman(use_sim_time="true", timeout_ms="", hold_ms="", give_up_ms="")
    bench.trip("a")
    bench.wait(bench.lifted_to)
    assert bench.await_states(1) == {"idle"}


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
    goal = bench.send_known_goal("dock")
    bench.trip("a")
    bench.wait(lambda: goal() == CANCELED and bench.lifted_to() and bench.velocities.since())
    assert bench.velocities.since()[0].twist == Twist()
    assert bench.velocities.since()[0].header.stamp.sec > 0


@pytest.mark.parametrize("setting", ["timeout_ms:=0", "timeout_ms:=0.6", "stamped:=maybe"])
def test_a_bad_setting_is_named(bench: Bench, setting: str) -> None:
    assert bench.run("rosclaw_deadman.py", "-p", setting).wait(PATIENCE_S) == 1
    assert setting.partition(":")[0] in bench.log()
    assert "Traceback" not in bench.log()
