import math
import statistics
from dataclasses import replace

from benchmarks.clocks import by_system, shares_used
from gobot.engine.clock import NO_CLOCK, TimeControl
from gobot.engine.position import Position
from gobot.scheduler.pace import Pace, TimeSettings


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


def test_a_limit_on_each_move_runs_down_and_comes_back():
    clock = replace(TimeControl.fischer(100, 5), most_per_move=8).start()
    assert (clock.after(3).until_loss, clock.after_move(3).until_loss) == (5, 8)


def test_in_simulated_games_no_flag_falls_no_period_is_lost_and_most_of_the_time_is_used():
    games = by_system(1000)
    assert len(games) == 5
    for system, outcomes in games.items():
        assert not any(each.flag_fell or each.periods_lost for each in outcomes), system
        assert statistics.mean(shares_used(outcomes)) >= 0.6, system


def test_an_unclear_move_may_borrow_only_where_time_is_kept():
    position, pace = Position.empty(), Pace(TimeSettings())
    for control in (TimeControl.absolute(600), TimeControl.fischer(120, 3), TimeControl.canadian(0, 100, 25)):
        budget = pace.budget(position, control.start())
        assert budget.seconds > 2 * budget.usual_seconds > 0
        assert budget.clock.keeps_unused_time
    for control in (TimeControl.simple(10), TimeControl.byoyomi(0, 10, 5)):
        budget = pace.budget(position, control.start())
        assert (budget.seconds, budget.clock.keeps_unused_time) == (budget.usual_seconds, False)


def test_limits_with_no_clock():
    position, time = Position.empty(), TimeSettings()
    assert Pace(time).budget(position).seconds == 2
    assert Pace(time, seconds=5).budget(position).seconds == 5
    assert Pace(time, visits=100).budget(position).seconds == time.max_move_seconds
