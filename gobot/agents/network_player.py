"""What the agents that use a network have in common."""

from abc import abstractmethod
from functools import lru_cache, partial

import numpy as np
from loguru import logger

from gobot.agents.expecting import Expecting
from gobot.agents.judge import Verdict, bare_stones
from gobot.agents.levels import AtLevel
from gobot.agents.settings import AgentSettings
from gobot.agents.wrappers import with_manners
from gobot.engine.agent import Agent, Budget, Focus, Opponent, Player
from gobot.engine.evaluator import Evaluator
from gobot.engine.jit import Array
from gobot.engine.position import Position
from gobot.engine.values import Point
from gobot.nets.runtime import load_evaluator
from gobot.nets.store import find_model
from gobot.scheduler.ranks import FULL_RANK, level_number

_WARM_UP_VISITS = 4
_VERDICTS_KEPT = 16


class NetworkPlayer(Player):
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._verdict_on = lru_cache(_VERDICTS_KEPT)(partial(Verdict, evaluator))
        """Kept, so that the verdict behind a pass stands even if the network changes its precision."""

    def ownership(self, position: Position) -> Array:
        return self._verdict_on(bare_stones(position)).ownership

    def dead_stones(self, position: Position) -> frozenset[Point]:
        return self._verdict_on(bare_stones(position)).dead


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
        seed = int(self._rng.integers(2**63))
        player: Player = self._bare_player(seed)
        rank = level_number(self._settings.level) if opponent.level is None else opponent.level
        if rank < FULL_RANK:
            player = AtLevel(player, self.evaluator, rank, np.random.default_rng(seed))
        elif opponent.habits:
            player = Expecting(player, opponent.habits)
        return with_manners(player, self._settings, opponent)

    def prepare(self, width: int, height: int) -> None:
        self.evaluator.prepare(width, height)
        if not self._warm:
            player, position = self._bare_player(0), Position.empty(width, height)
            # The second move reuses the tree, which takes a kernel of its own.
            for _ in range(2):
                move = player.choose(position, Budget(visits=_WARM_UP_VISITS, focus=Focus(ownership=True))).move
                position = position.play(move)  # type: ignore[arg-type]  # Only wrappers resign.
            player.ownership(position)
            self.clear_cache()
            self._warm = True
