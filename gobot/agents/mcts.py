"""Monte Carlo tree search with random playouts, and no network."""

from collections.abc import Iterator

import numpy as np

from gobot.agents.settings import AgentSettings
from gobot.agents.wrappers import with_manners
from gobot.engine.agent import Agent, Analysis, Budget, Choice, Opponent, Player
from gobot.engine.position import Position
from gobot.engine.uct import RolloutSearch

_REPEATABLE_PLAYOUTS = 20_000


class RolloutAgent(Agent):
    def __init__(self, settings: AgentSettings) -> None:
        self._settings = settings
        self._rng = np.random.default_rng(settings.seed)
        _RolloutPlayer(settings, 0).choose(Position.empty(3), Budget(visits=1))

    def new_player(self, opponent: Opponent) -> Player:
        return with_manners(_RolloutPlayer(self._settings, int(self._rng.integers(2**63))), self._settings, opponent)


class _RolloutPlayer(Player):
    def __init__(self, settings: AgentSettings, seed: int) -> None:
        self._settings, self._seed = settings, seed

    def choose(self, position: Position, budget: Budget) -> Choice:
        *_, analysis = self.analyze(position, budget, float("inf"))
        return Choice(analysis.candidates[0].move, analysis)

    def analyze(self, position: Position, budget: Budget, interval: float) -> Iterator[Analysis]:
        threads, seed = (1, 0) if budget.repeatable else (self._settings.thread_count, self._seed + position.move_count)
        search = RolloutSearch(position, threads, seed, self._settings.tree_megabytes << 20)
        while True:
            done = search.run(budget.visit_limit(_REPEATABLE_PLAYOUTS), budget.slice(interval))
            yield search.analysis()
            if done or budget.spent:
                return
