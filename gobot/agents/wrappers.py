"""Passing and resigning, around any player that reports an analysis."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gobot.agents.settings import AgentSettings
from gobot.engine.agent import Analysis, Budget, Choice, Opponent, Player
from gobot.engine.jit import Array
from gobot.engine.playouts import sensible_grid
from gobot.engine.position import Position
from gobot.engine.scoring import count, dead_stones
from gobot.engine.values import PASS, RESIGN, Color, Point

_OWNED, _CLEARLY_OWNED = 0.3, 0.75
_LOST_ANYWAY, _NEGLIGIBLE_POINTS, _POINTS_FOR_A_CLEAN_END = 0.1, 0.25, 1.5
_HOPELESS_TURNS = 3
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

    def close(self) -> None:
        self._inner.close()


class Passing(Wrapper):
    """Passes back when counting now is fair, and plays on rather than pass with a border open."""

    def choose(self, position: Position, budget: Budget) -> Choice:
        choice = self._inner.choose(position, budget)
        if choice.analysis is None or not (position.passes or choice.move is PASS):
            return choice
        me, estimate = position.to_move, choice.analysis.estimate
        if not position.rules.friendly_pass:
            return replace(choice, move=PASS) if position.passes and count(position).lead.leader is me else choice
        ownership = self.ownership(position)
        result = count(position, dead_stones(position, ownership))
        neutral = result.owners == 0
        disputed = np.where(neutral, np.abs(ownership) > _CLEARLY_OWNED, result.owners * ownership < _OWNED)
        disputed &= ~np.isin(position.grid, tuple(Color)) | (result.owners * ownership < 0)
        nothing_to_gain = (
            result.lead.leader is me
            or estimate.winrate.of(me) < _LOST_ANYWAY
            or result.lead.of(me) > estimate.lead.of(me) - _NEGLIGIBLE_POINTS
        )
        if nothing_to_gain and not disputed.any():
            return replace(choice, move=PASS)
        if choice.move is PASS:
            open_points = (neutral | disputed) & sensible_grid(position)
            for candidate in choice.analysis.candidates:
                move, cost = candidate.move, estimate.lead.of(me) - candidate.estimate.lead.of(me)
                if move is not PASS and open_points[move.row, move.col] and cost < _POINTS_FOR_A_CLEAN_END:
                    return replace(choice, move=move)
        return choice


class Resigning(Wrapper):
    """Resigns after several hopeless turns in a row, once the game is well under way and not close."""

    def __init__(self, inner: Player, winrate: float) -> None:
        super().__init__(inner)
        self._winrate = winrate
        self._hopeless: set[tuple[Color, int]] = set()

    def choose(self, position: Position, budget: Budget) -> Choice:
        choice = self._inner.choose(position, budget)
        if choice.analysis is None or budget.repeatable:
            return choice
        me, now, estimate = position.to_move, position.move_count, choice.analysis.estimate
        area = position.width * position.height
        self._hopeless = {(color, turn) for color, turn in self._hopeless if turn < now}
        if estimate.winrate.of(me) < self._winrate and estimate.lead.of(me) < -_RESIGNING_POINTS_PER_LINE * area**0.5:
            self._hopeless.add((me, now))
        earliest = _EARLIEST_AS_WHITE_IN_HANDICAP if me is Color.WHITE and position.handicap else _EARLIEST_RESIGNATION
        lasting = all((me, now - 2 * back) in self._hopeless for back in range(_HOPELESS_TURNS))
        # Once it has come to passing, the opponent may as well have the count.
        return (
            replace(choice, move=RESIGN) if lasting and now >= earliest * area and choice.move is not PASS else choice
        )
