"""Any GTP engine. A bounded pool of its processes serves all games."""

import threading
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from loguru import logger

from gobot.agents.settings import AgentSettings
from gobot.engine.agent import Agent, Budget, Choice, Opponent, Player
from gobot.engine.clock import Clock, TimeControl, TimeSystem
from gobot.engine.playouts import random_move
from gobot.engine.position import Position
from gobot.engine.threads import usable_cores
from gobot.engine.values import Point
from gobot.gtp.client import EngineFailure, EngineHung, Interrupted
from gobot.gtp.controller import Controller

T = TypeVar("T")
_POLL_SECONDS = 0.02
_SLOWEST_CLOCK_SECONDS = 2 * 3600


class ExternalAgent(Agent):
    def __init__(self, settings: AgentSettings) -> None:
        self._settings = settings
        self._free_slots = threading.Semaphore(settings.engines or usable_cores())
        self._lock = threading.Lock()
        self._idle = [self._start()]
        self._busy: set[Controller] = set()
        self._closed = False

    def new_player(self, opponent: Opponent) -> Player:
        return _ExternalPlayer(self, self._settings)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            idle, busy, self._idle = self._idle, list(self._busy), []
        for engine in idle:
            engine.client.close()
        for engine in busy:
            engine.client.kill()

    def ask(self, position: Position, question: Callable[[Controller], T], budget: Budget) -> T:
        """Put a question to a free engine. One that fails is killed, and a new one is asked."""
        while not self._free_slots.acquire(timeout=_POLL_SECONDS):
            if budget.stop.is_set():
                raise Interrupted("no engine was free")
            if _patience(budget) <= 0:
                raise EngineHung("no engine was free in time; raise agent.engines")
        try:
            for _ in range(self._settings.retries):
                try:
                    return self._ask_once(position, question)
                except EngineFailure as failure:
                    if isinstance(failure, Interrupted) or _patience(budget) <= 0 or self._closed:
                        raise
                    logger.warning("{}. Restarting it.", failure)
            return self._ask_once(position, question)
        finally:
            self._free_slots.release()

    def _ask_once(self, position: Position, question: Callable[[Controller], T]) -> T:
        engine = self._take_idle(position) or self._start()
        with self._lock:
            self._busy.add(engine)
        try:
            answer = question(engine)
        except BaseException:
            engine.client.kill()
            raise
        finally:
            with self._lock:
                self._busy.remove(engine)
        with self._lock:
            self._idle.append(engine)
        return answer

    def _take_idle(self, position: Position) -> Controller | None:
        """For choice, the engine that has this game on its board."""
        with self._lock:
            if not self._idle:
                return None
            engine = max(
                self._idle, key=lambda e: e.position is not None and position.turns_since(e.position) is not None
            )
            self._idle.remove(engine)
            return engine

    def _start(self) -> Controller:
        return Controller(self._settings.command, self._settings.directory, self._settings.timeout_seconds)


def _patience(budget: Budget) -> float:
    """How much longer an answer is worth waiting for."""
    return budget.clock.until_loss - budget.hurry_seconds - budget.elapsed


class _ExternalPlayer(Player):
    def __init__(self, agent: ExternalAgent, settings: AgentSettings) -> None:
        self._agent, self._settings = agent, settings

    def choose(self, position: Position, budget: Budget) -> Choice:
        def genmove(engine: Controller) -> Choice:
            clock = self._clock(budget)
            seconds = min(_patience(budget), self._settings.timeout_seconds + clock.period)
            return Choice(engine.genmove(position, clock, seconds, budget.stop))

        try:
            return self._agent.ask(position, genmove, budget)
        except Interrupted:
            # GTP has no way to ask for the best move so far.
            return Choice(random_move(position, np.random.default_rng(0)))

    def dead_stones(self, position: Position) -> frozenset[Point]:
        dead = self._agent.ask(position, lambda engine: engine.dead_stones(position), Budget())
        return super().dead_stones(position) if dead is None else dead

    def _clock(self, budget: Budget) -> Clock:
        """The game's clock, unless the user's limit is tighter, or the game is too slow to leave to the engine."""
        clock = budget.clock.after(budget.elapsed)
        timed = clock.control.system is not TimeSystem.NONE
        if self._settings.seconds or (timed and clock.until_loss > _SLOWEST_CLOCK_SECONDS):
            return TimeControl.simple(max(1.0, budget.seconds)).start()
        return clock
