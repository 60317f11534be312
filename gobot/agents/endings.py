"""What is left to do on a board before its player may pass."""

from collections.abc import Iterable
from functools import cached_property
from itertools import islice

import numpy as np

from gobot.engine.agent import Analysis, Player
from gobot.engine.jit import Array
from gobot.engine.playouts import sensible_grid
from gobot.engine.position import Position, points_where
from gobot.engine.scoring import count
from gobot.engine.values import PASS, Move, Point

_OWNED, _CLEARLY_OWNED = 0.3, 0.75
_LOST_ANYWAY, _NEGLIGIBLE_POINTS, _POINTS_FOR_A_CLEAN_END = 0.1, 0.25, 1.5
_MOVES_TRIED = 4


class Ending:
    """A position as the side to move sees it. The dead stones are those that `judge` would name after two passes."""

    def __init__(self, position: Position, judge: Player, analysis: Analysis) -> None:
        self._position, self._judge, self._analysis = position, judge, analysis
        me = self._me = position.to_move
        self._ownership = me.sign * judge.ownership(position)
        self._count = count(position, judge.dead_stones(position))
        self._owners = me.sign * self._count.owners
        self._neutral = self._owners == 0
        self._dead_enemies = self._marked(self._count.dead) & (position.grid == me.opponent)

    @property
    def is_settled(self) -> bool:
        """Whether every border is closed, and a count would give each point to the side that will own it."""
        # A neutral point with no stone beside it is open ground, however unsure the network is about it.
        return not self._disputed.any() and bool(_beside(~self._neutral).all())

    @property
    def has_dead_enemies(self) -> bool:
        return bool(self._dead_enemies.any())

    @property
    def has_nothing_to_gain(self) -> bool:
        me, lead, estimate = self._me, self._count.lead, self._analysis.estimate
        return (
            lead.leader is me
            or estimate.winrate.of(me) < _LOST_ANYWAY
            or lead.of(me) > estimate.lead.of(me) - _NEGLIGIBLE_POINTS
        )

    def wastes_a_point(self, move: Point) -> bool:
        """Whether it fills territory that needs no defence."""
        nearby = _beside(_beside(self._marked([move]))) & (self._owners > 0)
        return (
            self.is_settled
            and self._owners[move.row, move.col] > 0
            and bool(np.all(self._ownership[nearby] > _CLEARLY_OWNED))
            and self._costs.get(PASS, 0.0) < _POINTS_FOR_A_CLEAN_END
        )

    def closing_move(self) -> Point | None:
        """One that the search found harmless where the board is open, or else one that seals own territory."""
        if searched := self._first_safe(self._searched(self._neutral | self._disputed)):
            return searched
        exposed = self._neutral & (self._ownership > _OWNED)
        if not np.any(self._ownership[exposed] > _CLEARLY_OWNED):
            return None
        outside = (self._owners <= 0) & ~exposed
        gaps = points_where(_beside(exposed) & _beside(outside) & self._neutral & self._playable)
        return self._first_safe(sorted(gaps, key=self._points_after, reverse=True))

    def capturing_move(self) -> Point | None:
        """One that takes a liberty from a dead chain. Where none can yet, one that prepares to, or waits out a ko."""
        liberties = _beside(self._dead_enemies) & (self._position.grid == 0)
        approaches = _beside(liberties) & ~liberties & (self._owners >= 0)
        may_be_ko = not self._position.passes and np.any(liberties & ~self._playable)
        for points in (liberties, approaches, (self._owners > 0) & ~_beside(liberties) & may_be_ko):
            if move := self._first_safe(dict.fromkeys(self._searched(points) + points_where(points & self._playable))):
                return move
        return None

    @cached_property
    def _disputed(self) -> Array:
        agreement = self._owners * self._ownership
        open_points = np.where(self._neutral, np.abs(self._ownership) > _CLEARLY_OWNED, agreement < _OWNED)
        disputed: Array = np.where(self._position.grid == 0, open_points, open_points & (agreement < -_OWNED))
        return disputed

    @cached_property
    def _playable(self) -> Array:
        return sensible_grid(self._position)

    @cached_property
    def _costs(self) -> dict[Move, float]:
        """In points, of each move that was searched."""
        best, candidates = self._analysis.estimate.lead.of(self._me), self._analysis.candidates
        return {each.move: best - each.estimate.lead.of(self._me) for each in candidates if each.estimate.visits}

    def _marked(self, points: Iterable[Point]) -> Array:
        marked = np.zeros_like(self._neutral)
        for col, row in points:
            marked[row, col] = True
        return marked

    def _searched(self, points: Array) -> list[Point]:
        cheap = (move for move, cost in self._costs.items() if move is not PASS and cost < _POINTS_FOR_A_CLEAN_END)
        return [move for move in cheap if points[move.row, move.col] and self._playable[move.row, move.col]]

    def _points_after(self, move: Point) -> int:
        return self._me.sign * int(count(self._position.play(move), self._count.dead).owners.sum())

    def _first_safe(self, moves: Iterable[Point]) -> Point | None:
        """The point and what was ours around it must stay so, as they would not in a seki taken for a kill."""
        for move in islice(moves, _MOVES_TRIED):
            played = self._marked([move])
            at_stake = played | _beside(played) & (self._ownership > _OWNED)
            if np.all(self._me.sign * self._judge.ownership(self._position.play(move))[at_stake] > 0):
                return move
        return None


def _beside(points: Array) -> Array:
    """The points, and their neighbours."""
    padded = np.pad(points, 1)
    beside: Array = points | padded[:-2, 1:-1] | padded[2:, 1:-1] | padded[1:-1, :-2] | padded[1:-1, 2:]
    return beside
