import math

import numpy as np
import pytest

from gobot.engine.clock import NO_CLOCK, TimeControl
from gobot.engine.position import Position
from gobot.scheduler.pace import Pace, TimeSettings
from tests.support.boards import random_game


def test_byoyomi_loses_a_period_only_by_overrunning_it():
    clock = TimeControl.byoyomi(10, 5, 3).start()
    assert clock.until_loss == 25
    assert clock.after_move(14).until_loss == 15
    assert (clock.after(16).periods, clock.after(16).period) == (2, 4)
    assert clock.after_move(16).until_loss == 10
    assert clock.after(26).until_loss == -1


def test_canadian_time_comes_back_after_the_last_stone():
    clock = TimeControl.canadian(2, 30, 2).start().after_move(7)
    assert (clock.main, clock.period, clock.stones) == (0, 25, 1)
    assert (clock.after_move(20).period, clock.after_move(20).stones) == (30, 2)


def test_fischer_simple_absolute_and_none():
    assert TimeControl.fischer(10, 5, 12).start().after_move(4).until_loss == 11
    assert TimeControl.fischer(10, 5, 12).start().after_move(1).until_loss == 12
    assert TimeControl.simple(5).start().after_move(4).until_loss == 5
    assert TimeControl.absolute(5).start().after_move(4).until_loss == 1
    assert NO_CLOCK.after_move(1e9).until_loss == math.inf


@pytest.mark.parametrize(
    "control",
    [
        TimeControl.absolute(300),
        TimeControl.fischer(5, 1, 10),
        TimeControl.fischer(2, 10, 2),
        TimeControl.byoyomi(20, 3, 2),
        TimeControl.canadian(0, 25, 10),
        TimeControl.simple(2),
    ],
    ids=lambda control: control.system,
)
def test_the_budget_never_loses_a_period_or_the_game(control):
    pace, rng, clock = Pace(TimeSettings()), np.random.default_rng(0), control.start()
    position, thought = Position.empty(), 0
    for _, move in random_game(position, 0, 400).turns:
        position = position.play(move)
        if position.move_count % 2:
            seconds = pace.budget(position, clock).seconds
            taken, thought = seconds + rng.uniform(0, pace.time.lag_seconds), thought + seconds
            assert taken < clock.until_loss
            clock = clock.after_move(taken)
            assert clock.periods == control.periods
    assert thought > 100


def test_limits_with_no_clock():
    position, time = Position.empty(), TimeSettings()
    assert Pace(time).budget(position).seconds == 2
    assert Pace(time, seconds=5).budget(position).seconds == 5
    assert Pace(time, visits=100).budget(position).seconds == time.max_move_seconds
