"""One model of a player's clock, for every time system and every server."""

import math
from dataclasses import dataclass, field, replace
from enum import StrEnum


class TimeSystem(StrEnum):
    NONE = "none"
    ABSOLUTE = "absolute"
    BYOYOMI = "byoyomi"
    CANADIAN = "canadian"
    FISCHER = "fischer"
    SIMPLE = "simple"


@dataclass(frozen=True)
class TimeControl:
    """Times are in seconds. Simple time is one period and no main time; Canadian is one period for several stones."""

    system: TimeSystem = TimeSystem.NONE
    main: float = 0.0
    period: float = 0.0
    periods: int = 0
    stones: int = 1
    increment: float = 0.0
    most_main: float = math.inf
    most_per_move: float = math.inf

    @classmethod
    def absolute(cls, main: float) -> "TimeControl":
        return cls(TimeSystem.ABSOLUTE, main)

    @classmethod
    def byoyomi(cls, main: float, period: float, periods: int) -> "TimeControl":
        return cls(TimeSystem.BYOYOMI, main, period, periods)

    @classmethod
    def canadian(cls, main: float, period: float, stones: int) -> "TimeControl":
        return cls(TimeSystem.CANADIAN, main, period, 1, stones)

    @classmethod
    def fischer(cls, main: float, increment: float, most_main: float = math.inf) -> "TimeControl":
        return cls(TimeSystem.FISCHER, main, increment=increment, most_main=most_main)

    @classmethod
    def simple(cls, per_move: float) -> "TimeControl":
        return cls(TimeSystem.SIMPLE, period=per_move, periods=1)

    def start(self) -> "Clock":
        return Clock(self, self.main, self.period, self.periods, self.stones)


@dataclass(frozen=True)
class Clock:
    """What one player has left."""

    control: TimeControl
    main: float
    period: float
    """Of the current overtime period."""
    periods: int
    """Counting the current one."""
    stones: int
    """Still to be played in the current period."""
    elapsed: float = field(default=0.0, compare=False)
    """Of this move."""

    @property
    def until_loss(self) -> float:
        """How long this move can take before the flag falls. Negative once it has."""
        if self.control.system is TimeSystem.NONE:
            return math.inf
        overtime = self.period + (self.periods - 1) * self.control.period if self.periods else 0.0
        return min(self.main + overtime, self.control.most_per_move - self.elapsed)

    @property
    def until_period_ends(self) -> float:
        """How long this move can take without losing a period or the game."""
        return min(self.until_loss, self.main + self.period) if self.periods else self.until_loss

    @property
    def keeps_unused_time(self) -> bool:
        """Whether a quicker move now leaves more time for later ones."""
        if self.control.system is TimeSystem.FISCHER:
            return self.main + self.control.increment <= self.control.most_main
        return self.main > 0 or self.stones > 1

    def after(self, seconds: float) -> "Clock":
        """The clock once `seconds` have run with no move made."""
        elapsed, full = self.elapsed + seconds, self.control.period
        if seconds <= self.main or not self.periods:
            return replace(self, main=self.main - seconds, elapsed=elapsed)
        period = self.period - (seconds - self.main)
        lost = math.ceil(min(-period / full, self.periods - 1)) if period < 0 < full else 0
        return replace(self, main=0.0, period=period + lost * full, periods=self.periods - lost, elapsed=elapsed)

    def after_move(self, seconds: float) -> "Clock":
        """The clock once a move that took `seconds` is made."""
        clock, control = replace(self.after(seconds), elapsed=0.0), self.control
        if control.system is TimeSystem.FISCHER:
            return replace(clock, main=min(clock.main + control.increment, control.most_main))
        if clock.main > 0 or not clock.periods:
            return clock
        if clock.stones > 1:
            return replace(clock, stones=clock.stones - 1)
        return replace(clock, period=control.period, stones=control.stones)


NO_CLOCK = TimeControl().start()
