"""Any GTP engine. A bounded pool of its processes serves all games."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

import numpy as np
from loguru import logger

from gobot.agents.settings import AgentSettings
from gobot.engine.agent import Budget, Choice, Opponent, Player
from gobot.engine.clock import Clock, TimeControl, TimeSystem
from gobot.engine.playouts import random_move
from gobot.engine.position import Position
from gobot.engine.threads import in_background, usable_cores
from gobot.engine.values import InvalidSetup, Point
from gobot.gtp.client import EngineFailure, EngineHung
from gobot.gtp.controller import Controller
from gobot.scheduler.budgets import SelfTimedAgent, SharedBudget

T = TypeVar("T")
_POLL_SECONDS = 0.02
_SLOWEST_CLOCK_SECONDS = 2 * 3600
_SHORTEST_HANG_SECONDS = 5.0


class ExternalAgent(SelfTimedAgent):
    def __init__(self, settings: AgentSettings) -> None:
        self._settings = settings
        self.games_at_once = settings.engines or usable_cores()
        self._free_slots = threading.Semaphore(self.games_at_once)
        self._lock = threading.Lock()
        self._idle = [self._start()]
        self._busy: set[Controller] = set()
        self._starting: Future[None] | None = None
        self._playable: dict[tuple[int, int], bool] = {}
        self._closed = False

    def new_player(self, opponent: Opponent) -> Player:
        return _ExternalPlayer(self, self._settings)

    def prepare(self, width: int, height: int) -> None:
        if (width, height) not in self._playable:
            empty = Position.empty(width, height)
            self._playable[width, height] = self.ask(empty, lambda engine: engine.plays(width, height), Budget())
        if not self._playable[width, height]:
            raise InvalidSetup(f"{self._settings.command[0]} does not play {width}x{height}")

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
            if self._too_late(budget):
                raise EngineHung("no engine was free in time; raise agent.engines")
        try:
            for _ in range(self._settings.retries):
                try:
                    return self._ask_once(position, question, budget)
                except EngineFailure as failure:
                    if self._too_late(budget):
                        raise
                    logger.warning("{}. Restarting it.", failure)
            return self._ask_once(position, question, budget)
        finally:
            self._free_slots.release()

    def _too_late(self, budget: Budget) -> bool:
        return self._closed or budget.stop.is_set() or budget.elapsed >= budget.clock.until_loss

    def _ask_once(self, position: Position, question: Callable[[Controller], T], budget: Budget) -> T:
        engine = self._await_engine(position, budget)
        if self._too_late(budget):
            self._put_back(engine)
            raise EngineHung(f"{engine.client.name} was not ready in time")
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
        self._put_back(engine)
        return answer

    def _await_engine(self, position: Position, budget: Budget) -> Controller:
        """A large engine is slow to start, so one that comes free meanwhile is taken."""
        while not (engine := self._take_idle(position)):
            with self._lock:
                if self._idle:
                    continue
                if not self._closed and (self._starting is None or self._starting.done()):
                    self._starting = in_background(lambda: self._put_back(self._start()))
                starting = self._starting
            if not starting or self._too_late(budget):
                raise EngineHung(f"{self._settings.command[0]} did not start in time")
            if wait([starting], _POLL_SECONDS).done:
                starting.result()
        return engine

    def _take_idle(self, position: Position) -> Controller | None:
        """For choice, the engine that has this game on its board."""
        with self._lock:
            for dead in [each for each in self._idle if not each.client.alive]:
                logger.warning("{} has exited. Restarting it.", dead.client.name)
                dead.client.kill()
                self._idle.remove(dead)
            if not self._idle:
                return None
            engine = max(self._idle, key=lambda each: each.has_start_of(position))
            self._idle.remove(engine)
            return engine

    def _put_back(self, engine: Controller) -> None:
        with self._lock:
            if not self._closed:
                self._idle.append(engine)
                return
        engine.client.close()

    def _start(self) -> Controller:
        return Controller(self._settings.command, self._settings.directory, self._settings.timeout_seconds)


class _ExternalPlayer(Player):
    def __init__(self, agent: ExternalAgent, settings: AgentSettings) -> None:
        self._agent, self._settings = agent, settings

    def choose(self, position: Position, budget: Budget) -> Choice:
        def genmove(engine: Controller) -> Choice:
            clock = self._clock(budget)
            return engine.genmove(position, clock, self._patience(budget, clock), isinstance(budget, SharedBudget))

        # GTP cannot interrupt a search. A stopped one runs on unheeded, which is cheaper than a new engine.
        answer = in_background(self._agent.ask, position, genmove, budget)
        while not budget.stop.is_set():
            if wait([answer], _POLL_SECONDS).done:
                return answer.result()
        return Choice(random_move(position, np.random.default_rng(0)))

    def dead_stones(self, position: Position) -> frozenset[Point]:
        dead = self._agent.ask(position, lambda engine: engine.dead_stones(position), Budget())
        return super().dead_stones(position) if dead is None else dead

    def _clock(self, budget: Budget) -> Clock:
        """The game's clock, unless the user sets a limit, others wait, or the game is too slow to leave to it."""
        clock = budget.clock.after(budget.elapsed)
        timed = clock.control.system is not TimeSystem.NONE
        rationed = isinstance(budget, SharedBudget) and budget.rationed
        if self._settings.seconds or rationed or (timed and clock.until_loss > _SLOWEST_CLOCK_SECONDS):
            seconds = min(budget.seconds - budget.elapsed, budget.usual_seconds or budget.seconds)
            return TimeControl.simple(max(1.0, round(seconds, 1))).start()
        return clock

    def _patience(self, budget: Budget, told: Clock) -> float:
        """Half the main time is kept back, for the engine that replaces a hung one."""
        main = budget.clock.main / 2 + told.control.increment if budget.clock.main else self._settings.timeout_seconds
        beyond_period = min(self._settings.timeout_seconds, max(_SHORTEST_HANG_SECONDS, main))
        return min(told.period + beyond_period, budget.clock.until_loss - budget.elapsed)
