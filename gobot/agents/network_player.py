"""What the agents that use a network have in common."""

from abc import abstractmethod

import numpy as np
from loguru import logger

from gobot.agents.judge import Verdict, bare_stones
from gobot.agents.settings import AgentSettings
from gobot.agents.wrappers import with_manners
from gobot.engine.agent import Agent, Budget, Opponent, Player
from gobot.engine.evaluator import Evaluator
from gobot.engine.jit import Array
from gobot.engine.position import Position
from gobot.engine.values import Point
from gobot.nets.runtime import load_evaluator
from gobot.nets.store import find_model

_WARM_UP_VISITS = 4


class NetworkPlayer(Player):
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._last_verdict: Verdict | None = None

    def ownership(self, position: Position) -> Array:
        return self._verdict(position).ownership

    def dead_stones(self, position: Position) -> frozenset[Point]:
        return self._verdict(position).dead

    def _verdict(self, position: Position) -> Verdict:
        stones = bare_stones(position)
        if self._last_verdict is None or self._last_verdict.stones != stones:
            self._last_verdict = Verdict(self._evaluator, stones)
        return self._last_verdict


class NetworkAgent(Agent):
    evaluator: Evaluator

    def __init__(self, settings: AgentSettings) -> None:
        self._settings = settings
        self._rng = np.random.default_rng(settings.seed)
        self._warm = False
        self.evaluator = load_evaluator(
            find_model(settings.model), settings.device, settings.precision, settings.threads
        )
        logger.debug("Running {} with {}.", settings.model, self.evaluator.description)

    @abstractmethod
    def _bare_player(self, seed: int) -> NetworkPlayer: ...

    def new_player(self, opponent: Opponent) -> Player:
        return with_manners(self._bare_player(int(self._rng.integers(2**63))), self._settings, opponent)

    def prepare(self, width: int, height: int) -> None:
        self.evaluator.prepare(width, height)
        if not self._warm:
            player, position = self._bare_player(0), Position.empty(width, height)
            # The second move reuses the tree, which takes a kernel of its own.
            for _ in range(2):
                move = player.choose(position, Budget(visits=_WARM_UP_VISITS)).move
                position = position.play(move)  # type: ignore[arg-type]  # Only wrappers resign.
            player.ownership(position)
            self.clear_cache()
            self._warm = True
