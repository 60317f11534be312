"""Passing and resigning, around any player that reports an analysis."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeAlias

from gobot.agents.endings import Ending
from gobot.agents.settings import AgentSettings
from gobot.engine.agent import Analysis, Budget, Choice, Opponent, Player
from gobot.engine.jit import Array
from gobot.engine.position import Position
from gobot.engine.rules import Scoring
from gobot.engine.scoring import count
from gobot.engine.values import PASS, RESIGN, Color, Move, Point

_NEARLY_OVER_POINTS_PER_LINE = 0.3
"""Of doubt about the score. Until then the board is not judged unless somebody wants to pass."""
_VISITS_FOR_JUDGING = 80
"""About what a verdict and the vetting of a few moves cost."""
_FEWEST_VISITS_TIMED = 8
_HOPELESS_TURNS, _TURNS_REMEMBERED = 3, 100
_EARLIEST_RESIGNATION, _EARLIEST_AS_WHITE_IN_HANDICAP = 0.25, 0.65
"""In moves played for each point of the board."""
_RESIGNING_POINTS_PER_LINE = 0.3


def with_manners(player: Player, settings: AgentSettings, opponent: Opponent | None = None) -> Player:
    for_this_game = opponent.resign_winrate if opponent else None
    return Resigning(Passing(player), settings.resign_winrate if for_this_game is None else for_this_game)


class Wrapper(Player):
    def __init__(self, inner: Player) -> None:
        self._inner = inner

    def analyze(self, position: Position, budget: Budget, interval: float) -> Iterator[Analysis]:
        return self._inner.analyze(position, budget, interval)

    def ownership(self, position: Position) -> Array:
        return self._inner.ownership(position)

    def dead_stones(self, position: Position) -> frozenset[Point]:
        return self._inner.dead_stones(position)

    def rest(self) -> None:
        self._inner.rest()

    def close(self) -> None:
        self._inner.close()


class Passing(Wrapper):
    """Passes when counting now is fair, and not while a border is open or a dead stone would count as alive."""

    def __init__(self, inner: Player) -> None:
        super().__init__(inner)
        self._judging_seconds = 0.0

    def choose(self, position: Position, budget: Budget) -> Choice:
        if budget.focus.restrictions:
            return self._inner.choose(position, budget)
        if position.passes:
            self._inner.dead_stones(position)  # A network's verdict is kept, and this way the budget pays for it.
        choice = self._search(position, budget)
        if choice.analysis is None or choice.move is RESIGN or not _may_end(position, choice.move, choice.analysis):
            return choice
        return replace(choice, move=self._finish(position, choice.move, choice.analysis))

    def _search(self, position: Position, budget: Budget) -> Choice:
        """Judging follows the search, and with a large network takes longer than the clock's margin."""
        spare = max(budget.seconds / 2, budget.clock.until_period_ends - self._judging_seconds)
        choice = self._inner.choose(position, replace(budget, seconds=min(budget.seconds, spare)))
        if choice.analysis and (visits := choice.analysis.new_visits or 0) >= _FEWEST_VISITS_TIMED:
            self._judging_seconds = _VISITS_FOR_JUDGING * budget.elapsed / visits
        return choice

    def _finish(self, position: Position, move: Move, analysis: Analysis) -> Move:
        ending = Ending(position, self._inner, analysis)
        if not position.rules.friendly_pass:
            if ending.has_dead_enemies and (move is PASS or ending.is_settled):
                return ending.capturing_move() or move
            if position.passes and not ending.has_dead_enemies and count(position).lead.leader is position.to_move:
                return PASS
        if (position.passes or move is PASS) and ending.is_settled and ending.has_nothing_to_gain:
            return PASS
        if move is PASS:
            return ending.closing_move() or PASS
        return PASS if position.rules.scoring is Scoring.TERRITORY and ending.wastes_a_point(move) else move


def _may_end(position: Position, move: Move, analysis: Analysis) -> bool:
    if position.passes or move is PASS:
        return True
    side = (position.width * position.height) ** 0.5
    return (position.rules.scoring is Scoring.TERRITORY or not position.rules.friendly_pass) and (
        0 < analysis.estimate.score_stdev < _NEARLY_OVER_POINTS_PER_LINE * side
        or any(each.move is PASS for each in analysis.candidates)
    )


class Resigning(Wrapper):
    """Resigns after several hopeless turns in a row, once the game is well under way and not close."""

    def __init__(self, inner: Player, winrate: float) -> None:
        super().__init__(inner)
        self._winrate = winrate
        self._turns: deque[tuple[_Turn, bool]] = deque(maxlen=_TURNS_REMEMBERED)
        """Whether each was hopeless. They are known by their stones, since any position may follow any other."""

    def choose(self, position: Position, budget: Budget) -> Choice:
        choice = self._inner.choose(position, budget)
        if choice.analysis is None or budget.repeatable:
            return choice
        me, estimate, area = position.to_move, choice.analysis.estimate, position.width * position.height
        far_behind = estimate.lead.of(me) < -_RESIGNING_POINTS_PER_LINE * area**0.5
        hopeless = far_behind and estimate.winrate.of(me) < self._winrate
        self._turns.append((_turn(position, position.move_count), hopeless))
        earliest = _EARLIEST_AS_WHITE_IN_HANDICAP if me is Color.WHITE and position.handicap else _EARLIEST_RESIGNATION
        # Once it has come to passing, the opponent may as well have the count.
        counting = choice.move is PASS or (position.passes and not position.rules.friendly_pass)
        if hopeless and not counting and position.move_count >= earliest * area and self._was_hopeless(position):
            return replace(choice, move=RESIGN)
        return choice

    def _was_hopeless(self, position: Position) -> bool:
        own = [number for number, turn in enumerate(position.turns) if turn.color is position.to_move]
        earlier, verdicts = own[1 - _HOPELESS_TURNS :], dict(self._turns)
        return sum(verdicts.get(_turn(position, number), False) for number in earlier) == _HOPELESS_TURNS - 1


_Turn: TypeAlias = tuple[Color, float, int, int]


def _turn(position: Position, number: int) -> _Turn:
    return position.to_move, position.komi, number, int(position.keys[number]) >> 1
