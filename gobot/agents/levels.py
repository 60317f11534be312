"""Plays down to a rank, in the way that people are weak: by overlooking moves, most of all far from the last one."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gobot.agents.instinct import instinct
from gobot.agents.wrappers import Wrapper
from gobot.engine.agent import Analysis, Budget, Choice, Player
from gobot.engine.evaluator import Evaluator
from gobot.engine.jit import Array
from gobot.engine.planes import SYMMETRIES
from gobot.engine.position import Position
from gobot.engine.values import PASS
from gobot.scheduler.ranks import level_number

_GLANCES = {"15k": 0.055, "6k": 0.155, "3k": 0.22, "1d": 0.33, "3d": 0.55, "4d": 2.0}
"""How many fall on a move that nothing draws the eye to, on 19x19. A smaller board is easier to take in."""
_RANKS = [level_number(level) for level in _GLANCES]
_NEARNESS_GAIN, _NEARNESS_REACH, _OBVIOUSNESS_GAIN = 3.0, 2.5, 3.0
_LEAST_PLAUSIBLE = math.log(0.0005)
_WHIM = 0.3
_VISIT_DOUBLINGS_PER_RANK = 3


class AtLevel(Wrapper):
    """Only its moves are weaker. It analyses, counts and judges dead stones at full strength."""

    def __init__(self, inner: Player, evaluator: Evaluator, rank: float, rng: np.random.Generator) -> None:
        super().__init__(inner)
        self._evaluator, self._rank, self._rng = evaluator, rank, rng

    def choose(self, position: Position, budget: Budget) -> Choice:
        if self._rank > _RANKS[-1]:
            visits = round(2 ** (1 + _VISIT_DOUBLINGS_PER_RANK * (self._rank - _RANKS[-1])))
            self._inner.rest()  # Visits kept from pondering or a hint would make it stronger.
            return self._inner.choose(position, replace(budget, visits=min(visits, budget.visits or visits)))
        rng = np.random.default_rng(0) if budget.repeatable else self._rng
        symmetry = int(rng.integers(SYMMETRIES))
        return instinct(
            self._evaluator, position, budget.focus, symmetry, lambda logs: self._appeal(position, logs, rng)
        )

    def analyze(self, position: Position, budget: Budget, interval: float) -> Iterator[Analysis]:
        return iter(()) if budget.pondering else self._inner.analyze(position, budget, interval)

    def _appeal(self, position: Position, logs: Array, rng: np.random.Generator) -> Array:
        if logs.argmax() == len(logs) - 1:
            return logs
        # Each move waits a random time to be noticed. The player looks for one unit of time, or until one is.
        waits = np.append(rng.exponential(size=len(logs) - 1) / self._glances(position, np.exp(logs[:-1])), np.inf)
        waits[logs < min(logs.max(), max(_LEAST_PLAUSIBLE, logs[-1]))] = np.inf
        return np.where(waits <= max(1.0, waits.min()), logs + _WHIM * rng.gumbel(size=len(logs)), -np.inf)

    def _glances(self, position: Position, priors: Array) -> Array:
        alertness = np.exp(np.interp(self._rank, _RANKS, np.log(list(_GLANCES.values()))))
        alertness *= (19 * 19 / position.grid.size) ** 0.25
        glances: Array = alertness * (1 + _OBVIOUSNESS_GAIN * priors**2)
        if position.turns and (last := position.turns[-1].move) is not PASS:
            rows, cols = np.indices(position.grid.shape)
            distances = np.hypot(rows - last.row, cols - last.col).ravel()
            glances *= 1 + _NEARNESS_GAIN * np.exp(-((distances / _NEARNESS_REACH) ** 2))
        return glances
