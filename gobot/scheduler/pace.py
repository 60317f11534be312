"""How long to think: the one function from a clock to a budget."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import Field

from gobot.engine.agent import Budget
from gobot.engine.clock import NO_CLOCK, Clock, TimeControl, TimeSystem
from gobot.settings import Settings

if TYPE_CHECKING:
    from gobot.engine.position import Position

SECONDS_WITHOUT_LIMITS = 2.0
_OWN_MOVES_PER_EMPTY_POINT, _FEWEST_MOVES_LEFT = 0.3, 12
"""Thinking is spread over the moves that are likely to need it."""
_MOST_MOVES_PER_EMPTY_POINT, _MOST_EXTRA_MOVES = 0.5, 20
"""Lag is set aside for as many moves as a game could last."""
_MOST_FOR_LAG = 0.75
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

    def lag_seconds(self, position: "Position", control: TimeControl) -> float:
        """What each move is charged. A clock too short to pay the whole margin is in use where there is less lag."""
        per_move = control.main / _most_moves(position.width * position.height)
        per_move += control.period / control.stones + control.increment
        return min(self.time.lag_seconds, _MOST_FOR_LAG * per_move)

    def _allowance(self, position: "Position", clock: Clock) -> tuple[float, float]:
        """The seconds for an ordinary move and for an unclear one: a share of the bank, and what each move earns."""
        control, lag = clock.control, self.lag_seconds(position, clock.control)
        moves = max(_FEWEST_MOVES_LEFT, _OWN_MOVES_PER_EMPTY_POINT * position.empty_count)
        most_moves = _most_moves(position.empty_count)
        bank, income = clock.main, clock.period / clock.stones if clock.periods else control.increment
        if control.system is TimeSystem.FISCHER:
            bank -= income
        elif clock.main <= 0 and clock.stones > 1:
            bank, income, moves, most_moves = clock.period, 0.0, clock.stones, clock.stones
        savings = max(0.0, bank - max(0.0, lag - income) * most_moves)
        earned = max(0.0, income - lag)
        usual = earned + savings / moves
        longest = max(usual, min(_LONGEST_IN_USUAL_MOVES * usual, earned + _MOST_OF_SAVINGS * savings))
        margin = self.time.lag_seconds if clock.until_period_ends > self.time.lag_seconds else lag
        ceiling = max(0.0, _SAFE_SHARE * (clock.until_period_ends - margin))
        return min(usual, ceiling), min(longest, ceiling)


def _most_moves(empty_points: int) -> float:
    return _MOST_MOVES_PER_EMPTY_POINT * empty_points + _MOST_EXTRA_MOVES
