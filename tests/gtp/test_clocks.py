"""From each controller's way of telling the time to a budget."""

import pytest

from gobot.engine.values import PASS, Color, Point
from gobot.gtp import session, timekeeper
from tests.gtp.dialogue import Gtp, Scripted


class Watch:
    now = 1000.0

    def monotonic(self):
        return self.now


@pytest.fixture
def watch(monkeypatch):
    watch = Watch()
    for module in (session, timekeeper):
        monkeypatch.setattr(module, "time", watch)
    return watch


@pytest.mark.parametrize(
    ("commands", "least", "most"),
    [
        ([], 2, 2),
        (["time_settings 0 0 0"], 2, 2),
        (["time_settings 0 5 0"], 2, 2),
        (["time_settings 0 10 1", "kgs-time_settings none"], 2, 2),
        (["time_settings 0 10 1"], 8, 9.5),
        (["time_settings 0 10 1", "time_left w 1 1"], 8, 9.5),
        (["time_settings 600 0 0"], 8, 20),
        (["kgs-time_settings absolute 600", "time_left b 3 0"], 0, 0.01),
        (["time_settings 600 0 0", "time_left b -7.5 0"], 0, 0),
        (["time_settings 0 10 25"], 0.05, 0.4),
        (["time_settings 600 300 25", "time_left b 6 3"], 1, 1.5),
        (["kgs-time_settings canadian 600 20 10", "time_left b 0 0"], 1.5, 4.5),
        (["kgs-time_settings byoyomi 600 10 5", "time_left b 10 5"], 8, 9.5),
        (["kgs-time_settings byoyomi 600 10 5", "time_left b 0 0"], 8, 9.5),
        (["kata-time_settings byoyomi 0 2.5 3"], 1.5, 2),
        (["kata-time_settings fischer 60 5", "time_left b 2.5 0"], 1.5, 2),
        (["kata-time_settings fischer-capped 600 10 -1 3"], 2, 2.5),
        (["kata-time_settings fischer-capped 600 10 600 -1"], 20, 30),
        (["time_settings 1e308 1e-320 1", "time_left b 0 1"], 0, 0),
    ],
)
def test_the_clock_sets_the_most_that_a_move_may_take(watch, commands, least, most):
    recorder = Scripted(PASS)
    Gtp(recorder, visits=None)(*commands, "genmove b")
    assert least <= recorder.budgets[0].seconds <= most


def test_its_own_clock_is_charged_the_lag_and_starts_again_with_the_board(watch):
    gtp = Gtp(Scripted(PASS), lag_seconds=2)
    gtp("time_settings 1000 0 0", "genmove b", "genmove b", "genmove w")
    assert [gtp.session.time.clocks[color].main for color in Color] == [996, 998]
    gtp("clear_board")
    assert gtp.session.time.clocks[Color.BLACK].main == 1000


@pytest.mark.parametrize(("greeting", "left"), [("name", 100), ("kgs-rules chinese", 70)])
def test_only_a_servers_clock_runs_from_the_opponents_move(watch, greeting, left):
    gtp = Gtp(Scripted(PASS), lag_seconds=0)
    gtp(greeting, "time_settings 100 0 0", "play w A1")
    watch.now += 30
    gtp("genmove b", "play w A2", "kgs-game_over")
    watch.now += 3000
    gtp("genmove b")
    assert gtp.session.time.clocks[Color.BLACK].main == left


@pytest.mark.parametrize(
    ("ponder", "then", "ponders"),
    [
        (True, "time_left b 9 0", True),
        (False, "name", False),
        *((True, line, False) for line in ("stop", "play w A1", "undo", "kgs-game_over", "gobot-param ponder 0")),
    ],
)
def test_ponders_only_while_the_opponent_is_to_answer_its_move(ponder, then, ponders):
    recorder = Scripted(Point(3, 3))
    gtp = Gtp(recorder, ponder=ponder)
    gtp("genmove b", then)
    gtp.session.ponder()
    assert recorder.pondered == [gtp.session.position] * ponders
