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
_OWN_MOVES_PER_EMPTY_POINT, _FEWEST_MOVES_LEFT = 0.3, 12
"""Thinking is spread over the moves that are likely to need it."""
_MOST_MOVES_PER_EMPTY_POINT, _MOST_EXTRA_MOVES = 0.5, 30
"""Lag is set aside for as many moves as a game could last."""
_LEAST_SHARE = 0.1
_LONGEST_IN_USUAL_MOVES, _MOST_OF_SAVINGS = 3.0, 0.25
_SAFE_SHARE = 0.9
"""Of the time until a period or the game is lost. The rest covers the search's last batch and a busy machine."""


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
        most = self.seconds or self.time.max_move_seconds
        if clock.control.system is TimeSystem.NONE:
            return Budget(most if self.seconds or self.visits else min(most, SECONDS_WITHOUT_LIMITS), self.visits)
        usual, longest = self._allowance(position, clock)
        told = clock.after(min(self.time.lag_seconds, max(0.0, clock.until_loss / 2)))
        return Budget(min(longest, most), self.visits, told, usual_seconds=min(usual, most))

    def affordable_seconds(self, position: "Position", clock: Clock) -> float:
        """What an ordinary move may take. Never enough to lose a period."""
        return math.inf if clock.control.system is TimeSystem.NONE else self._allowance(position, clock)[0]

    def _allowance(self, position: "Position", clock: Clock) -> tuple[float, float]:
        """The seconds for an ordinary move and for an unclear one: a share of the bank, and what each move earns."""
        lag, control = self.time.lag_seconds, clock.control
        moves = max(_FEWEST_MOVES_LEFT, _OWN_MOVES_PER_EMPTY_POINT * position.empty_count)
        most_moves = _MOST_MOVES_PER_EMPTY_POINT * position.empty_count + _MOST_EXTRA_MOVES
        bank, income = clock.main, clock.period / clock.stones if clock.periods else control.increment
        if control.system is TimeSystem.FISCHER:
            bank = max(0.0, bank - income)
        elif clock.periods and clock.main <= 0 and clock.stones > 1:
            bank, income, moves, most_moves = clock.period, 0.0, clock.stones, clock.stones
        savings = bank - max(0.0, lag - income) * most_moves
        # A clock too short to pay the lag on every move is being played where there is none, such as over a pipe.
        savings = max(savings, _LEAST_SHARE * bank)
        earned = max(income - lag, _LEAST_SHARE * income if income <= lag and clock.periods else 0.0)
        usual = earned + savings / moves
        longest = min(_LONGEST_IN_USUAL_MOVES * usual, max(usual, earned + _MOST_OF_SAVINGS * savings))
        ceiling = max(0.0, _SAFE_SHARE * (clock.until_period_ends - lag))
        return max(0.0, min(usual, ceiling)), max(0.0, min(longest, ceiling))
