"""Looks ahead at every move, one ply deeper each time, until the budget is spent or the game is solved."""

from collections.abc import Iterator

from gobot.agents.settings import AgentSettings
from gobot.engine.agent import Agent, Analysis, Budget, Candidate, Choice, Estimate, Opponent, Player, Winrate
from gobot.engine.alphabeta import MAX_DEPTH, Minimax
from gobot.engine.position import Position

_REPEATABLE_NODES = 200_000


class MinimaxAgent(Agent):
    def __init__(self, settings: AgentSettings) -> None:
        self._player = _MinimaxPlayer(settings)
        self._player.choose(Position.empty(2), Budget(visits=1))

    def new_player(self, opponent: Opponent) -> Player:
        return self._player


class _MinimaxPlayer(Player):
    def __init__(self, settings: AgentSettings) -> None:
        self._settings = settings

    def choose(self, position: Position, budget: Budget) -> Choice:
        *_, analysis = self.analyze(position, budget, 0.0)
        return Choice(analysis.candidates[0].move, analysis)

    def analyze(self, position: Position, budget: Budget, interval: float) -> Iterator[Analysis]:
        """Reports after each depth. The first is finished whatever the budget, so that there is a move."""
        search = Minimax(position, self._settings.pruning, self._settings.table)
        for depth in range(1, (self._settings.depth or MAX_DEPTH) + 1):
            if depth == 1:
                outcome = search.search(depth, 2**62, lambda: False)
            else:
                outcome = search.search(depth, budget.visit_limit(_REPEATABLE_NODES), lambda: budget.spent)
            if outcome is None:
                return
            # It knows who wins only once it has solved the game.
            leader = outcome.lead.leader if outcome.proven else None
            estimate = Estimate(search.nodes, Winrate(0.5 + leader.sign / 2 if leader else 0.5), outcome.lead)
            yield Analysis(estimate, (Candidate(outcome.move, 1.0, estimate, (outcome.move,)),))
            if outcome.proven or budget.spent:
                return
