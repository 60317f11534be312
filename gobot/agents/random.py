"""Any legal move that does not fill an own eye."""

import numpy as np

from gobot.agents.settings import AgentSettings
from gobot.engine.agent import Agent, Budget, Choice, Opponent, Player
from gobot.engine.playouts import random_move
from gobot.engine.position import Position


class RandomAgent(Agent):
    games_at_once = None

    def __init__(self, settings: AgentSettings) -> None:
        self._rng = np.random.default_rng(settings.seed)

    def new_player(self, opponent: Opponent) -> Player:
        return _RandomPlayer(np.random.default_rng(self._rng.integers(2**63)))


class _RandomPlayer(Player):
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng

    def choose(self, position: Position, budget: Budget) -> Choice:
        return Choice(random_move(position, np.random.default_rng(0) if budget.repeatable else self._rng))
