"""A network's move, with no search."""

from collections.abc import Iterator

import numpy as np

from gobot.agents.instinct import instinct
from gobot.agents.network_player import NetworkAgent, NetworkPlayer
from gobot.engine.agent import Analysis, Budget, Choice
from gobot.engine.evaluator import Evaluator
from gobot.engine.jit import Array
from gobot.engine.planes import SYMMETRIES
from gobot.engine.position import Position


class PolicyAgent(NetworkAgent):
    def _bare_player(self, seed: int) -> NetworkPlayer:
        return _PolicyPlayer(self.evaluator, self._settings.temperature, np.random.default_rng(seed))


class _PolicyPlayer(NetworkPlayer):
    def __init__(self, evaluator: Evaluator, temperature: float, rng: np.random.Generator) -> None:
        super().__init__(evaluator)
        self._temperature, self._rng = temperature, rng

    def choose(self, position: Position, budget: Budget) -> Choice:
        def appeal(logs: Array) -> Array:
            return logs if budget.repeatable else logs + self._temperature * self._rng.gumbel(size=len(logs))

        symmetry = 0 if budget.repeatable else int(self._rng.integers(SYMMETRIES))
        return instinct(self._evaluator, position, budget.focus, symmetry, appeal)

    def analyze(self, position: Position, budget: Budget, interval: float) -> Iterator[Analysis]:
        if analysis := self.choose(position, Budget(repeatable=True, focus=budget.focus)).analysis:
            yield analysis
