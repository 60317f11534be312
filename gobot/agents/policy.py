"""A network's move, with no search."""

from collections.abc import Iterator

import numpy as np

from gobot.agents.network_player import NetworkAgent, NetworkPlayer
from gobot.engine.agent import Analysis, Budget, Candidate, Choice, Estimate
from gobot.engine.evaluator import Evaluator, evaluate
from gobot.engine.planes import SYMMETRIES
from gobot.engine.playouts import sensible_grid
from gobot.engine.position import Position

_CANDIDATES = 24


class PolicyAgent(NetworkAgent):
    def _bare_player(self, seed: int) -> NetworkPlayer:
        return _PolicyPlayer(self.evaluator, self._settings.temperature, np.random.default_rng(seed))


class _PolicyPlayer(NetworkPlayer):
    def __init__(self, evaluator: Evaluator, temperature: float, rng: np.random.Generator) -> None:
        super().__init__(evaluator)
        self._temperature, self._rng = temperature, rng

    def choose(self, position: Position, budget: Budget) -> Choice:
        symmetry = 0 if budget.repeatable else int(self._rng.integers(SYMMETRIES))
        (evaluation,) = evaluate(self._evaluator, [position], [symmetry])
        allowed = np.flatnonzero(np.append(sensible_grid(position), True))
        priors = np.append(evaluation.policy, evaluation.pass_policy)[allowed]
        noise = 0 if budget.repeatable else self._temperature * self._rng.gumbel(size=len(allowed))
        chosen = allowed[np.argmax(np.log(priors.astype(np.float64) + 1e-300) + noise)]
        estimate = Estimate(1, evaluation.winrate, evaluation.lead, score_stdev=evaluation.score_stdev)
        candidates = []
        for index in np.argsort(-priors)[:_CANDIDATES]:
            move = position.move_at_index(int(allowed[index]))
            candidates.append(Candidate(move, float(priors[index]), estimate, (move,)))
        return Choice(position.move_at_index(int(chosen)), Analysis(estimate, tuple(candidates)))

    def analyze(self, position: Position, budget: Budget, interval: float) -> Iterator[Analysis]:
        if analysis := self.choose(position, Budget(repeatable=True)).analysis:
            yield analysis
