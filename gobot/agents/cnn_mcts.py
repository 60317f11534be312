"""Tree search guided by a network."""

from collections.abc import Iterator

from gobot.agents.network_player import NetworkAgent, NetworkPlayer
from gobot.agents.settings import AgentSettings
from gobot.engine.agent import Analysis, Budget, Choice
from gobot.engine.evaluator import Evaluator
from gobot.engine.leaves import EvaluationCache
from gobot.engine.position import Position
from gobot.engine.search import Search

_REPEATABLE_VISITS = 400


class SearchAgent(NetworkAgent):
    def __init__(self, settings: AgentSettings) -> None:
        super().__init__(settings)
        self._cache = EvaluationCache()

    def _bare_player(self, seed: int) -> NetworkPlayer:
        search = Search(self.evaluator, self._cache, seed, most_bytes=self._settings.tree_megabytes << 20)
        return _SearchPlayer(self.evaluator, search)

    def clear_cache(self) -> None:
        self._cache.clear()


class _SearchPlayer(NetworkPlayer):
    def __init__(self, evaluator: Evaluator, search: Search) -> None:
        super().__init__(evaluator)
        self._search = search

    def choose(self, position: Position, budget: Budget) -> Choice:
        search = Search(self._evaluator, EvaluationCache(), lanes=1) if budget.repeatable else self._search
        search.move_to(position)
        search.run(budget.visit_limit(_REPEATABLE_VISITS), lambda: budget.spent)
        analysis = search.analysis()
        return Choice(analysis.candidates[0].move, analysis)

    def analyze(self, position: Position, budget: Budget, interval: float) -> Iterator[Analysis]:
        self._search.move_to(position)
        limit = budget.visit_limit(_REPEATABLE_VISITS)
        while True:
            self._search.run(limit, budget.slice(interval))
            yield self._search.analysis()
            if budget.spent or self._search.visits >= limit:
                return
