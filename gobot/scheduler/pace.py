"""How long to think: the one function from a clock to a budget."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import Field

from gobot.engine.agent import Budget
from gobot.engine.clock import NO_CLOCK, Clock, TimeSystem
from gobot.settings import Settings

if TYPE_CHECKING:
    from gobot.engine.position import Position

SECONDS_WITHOUT_LIMITS = 2.0
_OWN_MOVES_PER_EMPTY_POINT = 0.4
_FEWEST_MOVES_LEFT = 15
_LEAST_SHARE = 0.25
_SAFE_SHARE = 0.9
"""Of the time that a move could take. The rest covers the search's last batch and a busy machine."""


class TimeSettings(Settings):
    lag_seconds: float = Field(0.5, ge=0)
    max_move_seconds: float = Field(30, gt=0)
    ponder: bool = False


@dataclass(frozen=True)
class Pace:
    """The user's limits on thinking."""

    time: TimeSettings
    visits: int | None = None
    seconds: float | None = None

    def budget(self, position: "Position", clock: Clock = NO_CLOCK) -> Budget:
        seconds = self.seconds or self.time.max_move_seconds
        if clock.control.system is not TimeSystem.NONE:
            seconds = min(seconds, self.affordable_seconds(position, clock))
        elif not (self.seconds or self.visits):
            seconds = min(seconds, SECONDS_WITHOUT_LIMITS)
        return Budget(seconds, self.visits, clock.after(min(self.time.lag_seconds, clock.until_loss / 2)))

    def affordable_seconds(self, position: "Position", clock: Clock) -> float:
        """An even share of the main time, plus what each move gets back. Never enough to lose a period."""
        if clock.control.system is TimeSystem.NONE:
            return math.inf
        moves_left = max(_FEWEST_MOVES_LEFT, _OWN_MOVES_PER_EMPTY_POINT * position.empty_count)
        overtime = clock.period / clock.stones if clock.periods else 0.0
        share = clock.main / moves_left + overtime + clock.control.increment
        lag = self.time.lag_seconds
        # A clock too short to pay the lag on every move is being played where there is none, such as over a pipe.
        wanted = max(share - lag, _LEAST_SHARE * share)
        return max(0.0, _SAFE_SHARE * min(wanted, clock.main + clock.period - lag))
