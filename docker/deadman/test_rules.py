"""Every rule that depends on a duration, with time as a number."""

import pytest

from bench import heartbeat
from rosclaw_deadman import REMEMBERED_TRIPS, Heartbeat, Release, Rules, parse_heartbeat

# Near the deadman's 50 ms, and exact in binary.
STEP_S = 1 / 16
LIMIT_MPS = 0.3
LIFTED = Release(LIMIT_MPS)
FIRST, SECOND = frozenset([b"first"]), frozenset([b"second"])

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


class Run:
    """The rules with their defaults, and a clock that the test moves."""

    def __init__(self) -> None:
        self.rules = Rules()
        self.now = 100.0
        # The servers that answer each cancel by the next tick, and whether they had goals.
        self.answering: dict[str, bool] = {}
        self.releases: list[Release] = []

    def hear(self, action: str | None, limit_mps: float = LIMIT_MPS) -> str:
        self.rules.hear(Heartbeat(action, limit_mps), self.now)
        return self.rules.state

    def step(self, seconds: float = STEP_S) -> str:
        if stop := self.rules.stop:
            for server, had_goals in self.answering.items():
                self.rules.see_answer(server, stop.age, had_goals)
        self.now += seconds
        if release := self.rules.tick(self.now):
            self.releases.append(release)
        return self.rules.state

    def wait(self, seconds: float, hearing: str | None = None) -> set[str]:
        states = set()
        for _ in range(round(seconds / STEP_S)):
            states.add(self.step())
            if hearing:
                states.add(self.hear(hearing))
        return states

    def trip(self, action: str = "a") -> None:
        assert self.hear(action) == "watching"
        assert self.step(1) == "tripped"

    def add_server(self, name: str, *, running: bool = False, answers: bool = True) -> None:
        self.rules.see_writers(name, FIRST)
        if running:
            self.rules.see_status(name, running=True)
        if answers:
            self.answering[name] = False

    def lets_go_after(self, seconds: float) -> Release:
        """Allows a step either way, for the last answer."""
        assert self.wait(seconds - 2 * STEP_S) <= {"tripped"}
        self.wait(3 * STEP_S)
        assert self.rules.state == "idle"
        [release] = self.releases
        self.releases.clear()
        return release


@pytest.fixture
def run() -> Run:
    return Run()


@pytest.mark.parametrize("text", MALFORMED.values(), ids=MALFORMED.keys())
def test_malformed_heartbeats_are_refused(text: str) -> None:
    with pytest.raises(ValueError, match=r"\w+"):
        parse_heartbeat(text)


def test_whole_numbers_and_unknown_fields_are_read() -> None:
    text = '{"speed_limit_mps":1,"action":"去","version":1,"note":[]}'
    assert parse_heartbeat(text) == Heartbeat("去", 1.0)


def test_it_trips_600_ms_after_the_last_heartbeat(run: Run) -> None:
    run.hear("a")
    assert run.step(0.599) == "watching"
    assert run.step(0.002) == "tripped"


def test_it_never_trips_while_heartbeats_flow(run: Run) -> None:
    for action in "a" * 100 + "b" * 100:
        assert run.hear(action) == "watching"
        assert run.step(0.599) == "watching"


def test_silence_without_an_action_trips_nothing(run: Run) -> None:
    assert run.wait(60) == {"idle"}
    run.hear("a")
    assert run.hear(None) == "idle"
    assert run.wait(60) == {"idle"}
    assert not run.releases


def test_a_heartbeat_counts_as_heard_for_3_s(run: Run) -> None:
    assert not run.rules.hears_heartbeat(run.now)
    run.hear(None)
    assert run.rules.hears_heartbeat(run.now + 2.999)
    assert not run.rules.hears_heartbeat(run.now + 3)


@pytest.mark.parametrize("servers", [[], ["spin", "backup"]])
def test_a_stop_holds_for_1_s_and_lifts_the_limit_once(run: Run, servers: list[str]) -> None:
    for server in servers:
        run.add_server(server)
    run.trip()
    assert run.hear(None, limit_mps=9) == "tripped"
    assert run.lets_go_after(1) == LIFTED
    assert run.wait(60) == {"idle"}
    assert not run.releases


def test_the_limit_is_lifted_only_after_the_last_goal_ends(run: Run) -> None:
    run.add_server("spin", running=True)
    run.add_server("backup", running=True)
    run.trip()
    for server in ["spin", "backup"]:
        assert run.wait(4) == {"tripped"}
        run.rules.see_status(server, running=False)
    assert run.lets_go_after(1) == LIFTED


def test_a_goal_that_begins_during_the_hold_renews_it(run: Run) -> None:
    run.add_server("spin")
    run.trip()
    run.wait(0.75)
    run.rules.see_status("spin", running=True)
    run.step()
    run.rules.see_status("spin", running=False)
    assert run.lets_go_after(1) == LIFTED


def test_an_answer_tells_of_a_goal_whose_status_is_late(run: Run) -> None:
    run.add_server("spin")
    run.answering["spin"] = True
    run.trip()
    assert run.wait(5) == {"tripped"}
    run.answering["spin"] = False
    assert run.lets_go_after(1) == LIFTED


def test_a_slow_server_is_waited_for(run: Run) -> None:
    run.add_server("spin", answers=False)
    run.trip()
    assert run.wait(9) == {"tripped"}
    run.rules.see_answer("spin", asked_at=0.5, had_goals=False)
    assert run.step() == "tripped"
    run.rules.see_answer("spin", asked_at=1.0, had_goals=False)
    assert run.step() == "idle"
    assert run.releases == [LIFTED]


def test_answers_in_an_earlier_stop_do_not_count(run: Run) -> None:
    run.add_server("spin")
    run.trip()
    run.lets_go_after(1)
    run.answering.clear()
    run.trip("b")
    assert run.wait(9) == {"tripped"}


@pytest.mark.parametrize(("running", "seconds"), [(False, 10), (True, 11)])
def test_10_s_of_silence_mean_a_dead_server(run: Run, running: bool, seconds: float) -> None:
    run.add_server("spin", running=running, answers=False)
    run.trip()
    assert run.lets_go_after(seconds) == LIFTED


def test_a_server_that_falls_silent_late_in_a_stop_has_10_s_too(run: Run) -> None:
    run.add_server("spin")
    run.trip()
    run.wait(20, hearing="a")
    run.answering.clear()
    assert run.lets_go_after(10) == LIFTED


@pytest.mark.parametrize("writers", [frozenset(), SECOND], ids=["gone", "restarted"])
def test_a_goal_ends_with_its_server(run: Run, writers: frozenset[bytes]) -> None:
    run.add_server("spin", running=True, answers=bool(writers))
    run.rules.see_writers("spin", writers)
    run.trip()
    assert run.lets_go_after(1) == LIFTED


def test_a_status_counts_whenever_its_server_is_discovered(run: Run) -> None:
    run.rules.see_status("spin", running=True)
    run.add_server("spin")
    run.trip()
    assert run.wait(9) == {"tripped"}


def test_a_goal_that_never_ends_keeps_its_limit_but_not_the_robot(run: Run) -> None:
    run.add_server("spin", running=True)
    run.add_server("backup")
    run.trip()
    assert run.lets_go_after(11) == Release(None, ("spin",))


def test_a_tripped_action_stays_tripped(run: Run) -> None:
    run.trip()
    run.lets_go_after(1)
    assert run.hear("a") == "tripped"
    assert run.wait(60, hearing="a") == {"tripped"}
    assert run.lets_go_after(1) == LIFTED
    run.trip("b")


def test_an_action_begun_during_a_stop_is_stopped_too(run: Run) -> None:
    run.add_server("spin", running=True)
    run.trip()
    assert run.wait(60, hearing="b") == {"tripped"}
    run.rules.see_status("spin", running=False)
    run.hear("b", limit_mps=0.7)
    assert run.lets_go_after(1) == Release(0.7)
    assert run.hear("b") == "tripped"


def test_its_own_stall_does_not_end_a_stop(run: Run) -> None:
    run.trip()
    run.wait(20, hearing="a")
    # rclpy runs a due timer before it reads the heartbeats that are waiting.
    assert run.step(30) == "tripped"


def test_it_forgets_only_the_oldest_trips(run: Run) -> None:
    run.trip("oldest")
    for action in range(REMEMBERED_TRIPS):
        run.hear(str(action))
        run.hear(str(action))
    run.lets_go_after(1)
    assert run.hear("oldest") == "watching"
    assert run.hear("0") == "tripped"


@pytest.mark.parametrize("setting", [{"timeout_ms": 100}, {"hold_ms": 100}, {"give_up_ms": 999}])
def test_a_duration_that_is_too_short_is_named(setting: dict[str, int]) -> None:
    with pytest.raises(ValueError, match=f"^{next(iter(setting))}"):
        Rules(**setting)
