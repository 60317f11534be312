"""A network's verdict on who owns what, once play has stopped."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from gobot.engine.evaluator import Evaluation, Evaluator, evaluate
from gobot.engine.jit import Array
from gobot.engine.planes import SYMMETRIES
from gobot.engine.position import Position, Setup
from gobot.engine.rules import DEFAULT_RULES
from gobot.engine.scoring import dead_stones
from gobot.engine.values import Color, Point

_SYMMETRIES = (0, 3, 5, 6)
_SURE = 0.7
_PLIES_READ = 4


def bare_stones(position: Position) -> Setup:
    """All that a verdict rests on, so that passes cannot change it. Under area rules, capturing costs nothing."""
    black, white = (tuple(position.stones(color)) for color in Color)
    return Setup(position.width, position.height, DEFAULT_RULES, 0.5, black, white, handicap=0)


class Verdict:
    """Averaged over both colours to move and several symmetries. It has no randomness and no time limit."""

    def __init__(self, evaluator: Evaluator, stones: Setup) -> None:
        self._evaluator = evaluator
        # A network that is far ahead or behind does not care about a few stones, so komi is set to make it close.
        glance = evaluate(evaluator, [Position.start(replace(stones, first=color)) for color in Color], (0, 0))
        close = replace(stones, komi=round(float(_mean_ownership(glance).sum())) + 0.5)
        self._views = [Position.start(replace(close, first=color)) for color in Color for _ in _SYMMETRIES]
        self._evaluations = self._evaluate(self._views, 0)
        self.ownership = _mean_ownership(self._evaluations)

    @cached_property
    def dead(self) -> frozenset[Point]:
        position = self._views[0]
        sure = (abs(np.mean([self.ownership[row, col] for col, row in chain])) > _SURE for chain in position.chains())
        return dead_stones(position, self.ownership if all(sure) else self._ownership_along_best_lines())

    def _ownership_along_best_lines(self) -> Array:
        """A few moves often show what a look cannot. Many would settle fights that the players left alone."""
        views, latest, seen = self._views, self._evaluations, list(self._evaluations)
        for ply in range(1, _PLIES_READ + 1):
            likeliest = (int(np.nanargmax(each.priors)) for each in latest)
            views = [view.play(view.move_at_index(index)) for view, index in zip(views, likeliest, strict=True)]
            latest = self._evaluate(views, ply)
            seen += latest
        return _mean_ownership(seen)

    def _evaluate(self, views: list[Position], ply: int) -> list[Evaluation]:
        return evaluate(self._evaluator, views, [(each + ply) % SYMMETRIES for each in _SYMMETRIES * len(Color)])


def _mean_ownership(evaluations: list[Evaluation]) -> Array:
    ownership: Array = np.mean([each.ownership for each in evaluations], axis=0)
    return ownership
