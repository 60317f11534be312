"""The terms that every game of a match is played under."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gobot.engine.clock import TimeControl
from gobot.engine.handicap import free_handicap
from gobot.engine.playouts import sensible_grid
from gobot.engine.position import Position, Setup, points_where
from gobot.engine.rules import DEFAULT_KOMI, rules_named
from gobot.engine.values import Color
from gobot.errors import GobotError

_HANDICAP_KOMI = 0.5
_NUMBER, _COUNT = r"([0-9]+(?:\.[0-9]+)?)", r"([1-9][0-9]{0,5})"
_CLOCKS: dict[str, Callable[..., TimeControl]] = {
    "none": TimeControl,
    f"absolute:{_NUMBER}": TimeControl.absolute,
    f"simple:{_NUMBER}": TimeControl.simple,
    rf"fischer:{_NUMBER}\+{_NUMBER}": TimeControl.fischer,
    rf"byoyomi:{_NUMBER}\+{_COUNT}x{_NUMBER}": lambda main, count, period: TimeControl.byoyomi(
        main, period, int(count)
    ),
    rf"canadian:{_NUMBER}\+{_NUMBER}/{_COUNT}": lambda main, period, count: TimeControl.canadian(
        main, period, int(count)
    ),
}


@dataclass(frozen=True)
class Terms:
    sizes: tuple[str, ...]
    """Such as "9" or "9x13". Pairs of games take them in turn."""
    rules: str
    komi: float | None = None
    handicap: int = 0
    clock: str = "none"
    opening_moves: int = 2
    seed: int = 0

    def check(self) -> None:
        self.time_control()
        for pair in range(len(self.sizes)):
            self.opening(pair)

    def time_control(self) -> TimeControl:
        for pattern, make in _CLOCKS.items():
            if numbers := re.fullmatch(pattern, self.clock.lower()):
                return make(*map(float, numbers.groups()))
        raise GobotError(
            f"cannot read the clock {self.clock!r}: in seconds, write absolute:300, simple:5, fischer:60+5, "
            "byoyomi:300+3x10 or canadian:300+60/10"
        )

    def board_sizes(self) -> list[tuple[int, int]]:
        sizes = [re.fullmatch(r"([0-9]{1,3})(?:x([0-9]{1,3}))?", size.lower()) for size in self.sizes]
        if not all(sizes):
            raise GobotError(f"cannot read the size in {', '.join(self.sizes)}: write 19, or 9x13")
        return [(int(size[1]), int(size[2] or size[1])) for size in sizes if size]

    def opening(self, pair: int) -> Position:
        """The start of both games of a pair."""
        width, height = self.board_sizes()[pair % len(self.sizes)]
        stones = free_handicap(self.handicap, width, height) if self.handicap > 1 else ()
        komi = self.komi if self.komi is not None else _HANDICAP_KOMI if self.handicap else DEFAULT_KOMI
        first = Color.WHITE if stones else Color.BLACK
        position = Position.start(Setup(width, height, rules_named(self.rules), komi, stones, first=first))
        return opened(position, self.opening_moves, np.random.default_rng([self.seed, pair]))


def opened(position: Position, moves: int, rng: np.random.Generator) -> Position:
    """After random moves, kept off the two outer lines where there is room."""
    width, height = position.width, position.height
    margin = min(2, math.floor((min(width, height) - 2) / 2))
    inner = np.pad(np.ones((height - 2 * margin, width - 2 * margin), np.bool_), margin)
    for _ in range(moves):
        if points := points_where(sensible_grid(position) & inner):
            position = position.play(points[rng.integers(len(points))])
    return position
