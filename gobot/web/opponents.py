"""The agents that the page uses. A visitor picks a kind and a level; models and commands are the operator's."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from loguru import logger

from gobot.agents.q_models import read_q_file
from gobot.agents.registry import MODEL_KINDS, NETWORK_KINDS, agent_kinds, check_agent, make_agent
from gobot.agents.settings import AgentSettings
from gobot.engine.agent import Agent, Opponent
from gobot.engine.position import Position
from gobot.engine.threads import in_background
from gobot.engine.values import InvalidSetup
from gobot.errors import GobotError
from gobot.nets.store import BUILTIN, find_model
from gobot.scheduler.budgets import SelfTimedAgent
from gobot.scheduler.pace import Pace
from gobot.scheduler.ranks import FULL
from gobot.scheduler.seats import Priority, Scheduler, Seat
from gobot.web.pictures import board_size
from gobot.web.refusals import Refusal
from gobot.web.settings import WebSettings

ANALYST = "cnn-mcts"
"""Gives hints, counts and reviews, whoever the opponent is."""


class Opponents:
    def __init__(self, scheduler: Scheduler, agent: AgentSettings, web: WebSettings) -> None:
        self._scheduler = scheduler
        self._made: dict[str, asyncio.Future[Agent]] = {}
        self._retiring: set[asyncio.Task[None]] = set()
        self.generation = 0
        """Rises when the agents are replaced, after which a seat should be taken anew."""
        self.configure(agent, web)

    def configure(self, agent: AgentSettings, web: WebSettings) -> None:
        self.web, self.board_sizes = web, sorted(set(web.board_sizes))
        self.first_size = self.board_sizes[0]
        # Q-values play one size, and play as `qlearning` whichever kind was asked for.
        if agent.kind in MODEL_KINDS and (learned := read_q_file(find_model(agent.model))):
            agent = agent.model_copy(update={"kind": "qlearning"})
            self.board_sizes, self.first_size = sorted({*web.board_sizes, learned.side}), learned.side
        self.settings = agent
        self.kinds = [kind for kind in agent_kinds() if kind == agent.kind or self._can_make(kind)]
        self.generation += 1
        self._retire_all()

    async def seat(
        self, kind: str, position: Position, level: float = math.inf, priority: Priority = Priority.GUEST
    ) -> Seat:
        """Waits for the agent to load. The caller must leave the seat."""
        if kind not in self.kinds:
            raise Refusal(409, f"the {kind} agent is no longer on offer")
        width, height = position.width, position.height
        try:
            agent = None if self._is_shared(kind) else await asyncio.shield(self._making(kind))
            await self._scheduler.prepare(width, height, agent)
        except InvalidSetup:
            raise Refusal(409, f"the {kind} agent does not play {board_size(width, height)}") from None
        except GobotError as error:
            # It may name the operator's files or command.
            logger.error("The page cannot use the {} agent: {}", kind, error)
            raise Refusal(503, f"the {kind} agent cannot start: the daemon's log says why") from None
        time = self._scheduler.pace.time.model_copy(update={"ponder": False})
        pace = Pace(time, self.settings.visits, self._seconds)
        return self._scheduler.seat(Opponent(level=level), priority, agent, pace)

    @asynccontextmanager
    async def analyst(self, position: Position, priority: Priority = Priority.GUEST) -> AsyncIterator[Seat]:
        seat = await self.seat(ANALYST, position, priority=priority)
        seat.own_agent = seat.agent  # A reload could bring in an agent that cannot analyse.
        try:
            yield seat
        finally:
            seat.leave()

    async def prepare_first_game(self) -> None:
        """On a fresh machine this compiles the search, which the first visitor should not wait for."""
        if self._is_shared(self.settings.kind):
            with suppress(GobotError):
                await self._scheduler.prepare(self.first_size, self.first_size)

    async def close(self) -> None:
        self._retire_all(only_ready=True)
        await asyncio.gather(*self._retiring)

    @property
    def _seconds(self) -> float:
        return min(self.web.move_seconds, self.settings.seconds or self.web.move_seconds)

    def _is_shared(self, kind: str) -> bool:
        # An engine cannot be interrupted, so a server game would wait for one that a visitor holds.
        return kind == self.settings.kind and not isinstance(self._scheduler.agent, SelfTimedAgent)

    def _settings_for(self, kind: str) -> AgentSettings:
        own = self.settings
        model = own.model if kind == own.kind or {kind, own.kind} <= set(NETWORK_KINDS) else BUILTIN
        changes = {"kind": kind, "model": model, "level": FULL, "engines": 1, "seconds": self._seconds}
        return own.model_copy(update=changes)

    def _can_make(self, kind: str) -> bool:
        try:
            check_agent(self._settings_for(kind))
        except GobotError:
            return False
        return True

    def _making(self, kind: str) -> "asyncio.Future[Agent]":
        work = self._made.get(kind)
        if work is None or (work.done() and work.exception()):
            work = self._made[kind] = asyncio.wrap_future(in_background(make_agent, self._settings_for(kind)))
            work.add_done_callback(lambda done: done.exception())
        return work

    def _retire_all(self, only_ready: bool = False) -> None:
        async def retire(work: "asyncio.Future[Agent]") -> None:
            with suppress(GobotError):
                await self._scheduler.retire(await work)

        for work in self._made.values():
            if work.done() or not only_ready:
                task = asyncio.create_task(retire(work))
                self._retiring.add(task)
                task.add_done_callback(self._retiring.discard)
        self._made = {}
