"""Graph search guided by a network."""

import math
from collections.abc import Iterator
from dataclasses import replace

from gobot.agents.handicap import Boldness
from gobot.agents.network_player import NetworkAgent, NetworkPlayer
from gobot.agents.patience import has_thought_enough
from gobot.agents.settings import AgentSettings
from gobot.engine.agent import Analysis, Budget, Choice
from gobot.engine.cache import EvaluationCache
from gobot.engine.evaluator import Evaluator
from gobot.engine.position import Position
from gobot.engine.search import Search
from gobot.engine.tree import MOST_VISITS

_REPEATABLE_VISITS = 400
_LOOKS_PER_MOVE, _SECONDS_BETWEEN_LOOKS = 8, (0.02, 0.25)


class SearchAgent(NetworkAgent):
    def __init__(self, settings: AgentSettings) -> None:
        super().__init__(settings)
        self._cache = EvaluationCache()
        self.games_at_once = self.evaluator.games_at_once

    def _bare_player(self, seed: int) -> NetworkPlayer:
        search = Search(self.evaluator, self._cache, seed, most_bytes=self._settings.tree_megabytes << 20)
        return _SearchPlayer(self.evaluator, search)

    def clear_cache(self) -> None:
        self._cache.clear()


class _SearchPlayer(NetworkPlayer):
    def __init__(self, evaluator: Evaluator, search: Search) -> None:
        super().__init__(evaluator)
        self._search, self._boldness, self._advantage = search, Boldness(), 0.0

    def choose(self, position: Position, budget: Budget) -> Choice:
        search = Search(self._evaluator, EvaluationCache(), lanes=1) if budget.repeatable else self._search
        bold = self._evaluator.traits.knows_advantage and not budget.repeatable
        self._advantage = self._boldness.white_advantage(position) if bold else 0.0
        focus, usual = budget.focus, None if budget.repeatable else budget.usual_seconds
        # Two candidates are asked for so that a lone one means a lone legal move.
        wanted = replace(focus, least_candidates=max(2, focus.least_candidates)) if usual is not None else focus
        search.move_to(position, wanted, self._advantage, folds=True)
        report_due = focus.interval
        shortest, longest = _SECONDS_BETWEEN_LOOKS
        look = math.inf if usual is None else min(max(usual / _LOOKS_PER_MOVE, shortest), longest)
        for analysis in _slices(search, budget, min(look, focus.interval)):
            if focus.watcher and budget.elapsed >= report_due:
                report_due = budget.elapsed + focus.interval
                focus.watcher(analysis)
            if usual is not None and has_thought_enough(analysis, budget, usual):
                break
        if bold and position.handicap:
            self._boldness.learn(analysis.estimate.winrate)
        return Choice(analysis.candidates[0].move, analysis)

    def analyze(self, position: Position, budget: Budget, interval: float) -> Iterator[Analysis]:
        self._search.move_to(position, budget.focus, self._advantage if budget.pondering else 0.0)
        yield from _slices(self._search, budget, interval)

    def rest(self) -> None:
        self._search.forget()


def _slices(search: Search, budget: Budget, seconds: float) -> Iterator[Analysis]:
    limit = min(budget.visit_limit(_REPEATABLE_VISITS), MOST_VISITS)
    while True:
        search.run(limit, budget.slice(seconds))
        yield search.analysis()
        if budget.spent or search.visits >= limit:
            return
