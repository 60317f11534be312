"""Simulated games against a referee's clock, with random lag inside the margin. Nothing really thinks or waits."""

import argparse
import random
from collections import defaultdict
from dataclasses import dataclass
from statistics import mean
from types import SimpleNamespace
from typing import Any

from gobot.engine.clock import TimeControl, TimeSystem
from gobot.engine.values import Color
from gobot.gtp.timekeeper import Timekeeper
from gobot.scheduler.pace import Pace, TimeSettings

_FORCED_SHARE = 0.1
_STONES_KEPT, _FULLEST_BOARD = 0.92, 0.85


@dataclass(frozen=True)
class Outcome:
    system: TimeSystem
    flag_fell: bool
    periods_lost: int
    used: float
    available: float
    """All that the clock offered, less the lag, and no more than `max_move_seconds` a move."""


def random_control(rng: random.Random, area: int) -> TimeControl:
    main, period = area * rng.choice([0.8, 1.5, 3, 6]), rng.choice([2, 3, 5, 10, 30])
    before_overtime, stones = rng.choice([0, 0.1 * main, main]), rng.choice([5, 10, 25])
    return rng.choice(
        [
            TimeControl.absolute(main),
            TimeControl.canadian(before_overtime, period * stones, stones),
            TimeControl.byoyomi(before_overtime, period, rng.randint(1, 5)),
            TimeControl.fischer(period + before_overtime, period, rng.choice([period + main, float("inf")])),
            TimeControl.simple(period),
        ]
    )


def simulate(seed: int) -> Outcome:
    """Half the games have no `time_left`. In one in ten, every move is unclear and the lag is nearly the margin."""
    rng, pace, own = random.Random(seed), Pace(TimeSettings()), Timekeeper()
    side, margin = rng.choice([9, 13, 19]), pace.time.lag_seconds
    area = side * side
    control, told, harsh = random_control(rng, area), rng.random() < 0.5, rng.random() < 0.1
    moves, unclear_share = round(area * rng.uniform(0.55, 1.15) / 2), 1.0 if harsh else rng.uniform(0.05, 0.3)
    own.set_control(control)
    real, used, lags = control.start(), 0.0, 0.0
    for move in range(moves):
        if told:
            count = real.periods if control.system is TimeSystem.BYOYOMI else real.stones
            in_overtime = real.periods and not real.main
            own.report(Color.BLACK, *((real.period, count) if in_overtime else (real.main, 0)))
        stones = min(2 * move * _STONES_KEPT, _FULLEST_BOARD * area)
        position: Any = SimpleNamespace(width=side, height=side, empty_count=area - stones)
        budget, luck = pace.budget(position, own.clocks[Color.BLACK]), rng.random()
        thought = budget.seconds if luck < unclear_share else (budget.usual_seconds or 0) * (luck < 1 - _FORCED_SHARE)
        lag = margin * rng.uniform(0.9 * harsh, 1)
        if thought + lag > real.until_loss:
            return Outcome(control.system, True, 0, 0, 0)
        own.charge(Color.BLACK, thought + pace.lag_seconds(position, control))
        real, used, lags = real.after_move(thought + lag), used + thought, lags + lag
    offered = control.main + moves * control.period / control.stones + (moves - 1) * control.increment
    available = min(offered - lags, moves * pace.time.max_move_seconds)
    return Outcome(control.system, False, control.periods - real.periods, used, available)


def by_system(games: int) -> dict[TimeSystem, list[Outcome]]:
    outcomes = defaultdict(list)
    for outcome in map(simulate, range(games)):
        outcomes[outcome.system].append(outcome)
    return outcomes


def shares_used(outcomes: list[Outcome]) -> list[float]:
    return sorted(each.used / each.available for each in outcomes if not each.flag_fell)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=10_000)
    for system, outcomes in sorted(by_system(parser.parse_args().games).items()):
        flags, periods = sum(each.flag_fell for each in outcomes), sum(each.periods_lost for each in outcomes)
        shares = shares_used(outcomes)
        print(
            f"{system:9} {len(outcomes)} games, {flags} flags, {periods} periods lost; time used: "
            f"mean {mean(shares):.0%}, 5th percentile {shares[len(shares) // 20]:.0%}, least {shares[0]:.0%}"
        )


if __name__ == "__main__":
    main()
