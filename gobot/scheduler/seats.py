"""Lets many games on the event loop share one agent, whose thinking happens on threads."""

import asyncio
import contextlib
import math
import threading
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from enum import Enum, auto
from typing import Any, TypeVar

import numpy as np

from gobot.engine.agent import Agent, Analysis, Budget, Choice, Focus, Opponent, Player
from gobot.engine.clock import NO_CLOCK, Clock
from gobot.engine.playouts import random_move
from gobot.engine.position import Position
from gobot.engine.threads import in_background
from gobot.engine.values import RESIGN, IllegalMove, Point
from gobot.errors import GobotError, log_fault
from gobot.scheduler.budgets import SelfTimedAgent, SharedBudget
from gobot.scheduler.errands import off_loop
from gobot.scheduler.lanes import Claim, Lanes
from gobot.scheduler.load import Load, VisitMeter
from gobot.scheduler.pace import Pace
from gobot.scheduler.pondering import Pondering
from gobot.scheduler.ranks import FULL

T = TypeVar("T")
_GUEST_PATIENCE_SECONDS, _GUEST_SECONDS_UNDER_LOAD = 3.0, 0.05
_HUNG_SECONDS = 5.0
"""How long past its budget a player is waited for, if the clock allows."""
_JUDGING_SECONDS = 60.0
_WARM_SEATS = 12
"""How many of each priority keep their search trees between moves."""
_POLL_SECONDS = 0.05
_SECONDS_FOR_ROOM = 30.0
_SELF_TIMED_OVERRUN = 4
"""An engine that is left to the game's clock may take this many times what gobot would."""


class Priority(Enum):
    SERVER = auto()
    """A game whose clock a server keeps."""
    GUEST = auto()
    """A game on the page. It thinks beside the server games and never in their place, and briefly while any waits."""
    BACKGROUND = auto()
    """A review. It comes after the guests."""


class Scheduler:
    """Call it only on the event loop."""

    def __init__(self, agent: Agent, pace: Pace) -> None:
        self.agent, self.pace = agent, pace
        self.level = FULL
        """The agent's own setting, from which a connector works out each game's."""
        self._servers, self._guests = Lanes(agent.games_at_once or 1), Lanes(1)
        self._seats: set[Seat] = set()
        self._expected: dict[object, tuple[str, float]] = {}
        """Each game with no seat yet: its opponent, and the seconds that it can afford for a move."""
        self._prepared: dict[tuple[Agent, int, int], asyncio.Future[None]] = {}
        self._users: Counter[Agent] = Counter()
        self._meter = VisitMeter()
        self._warm: dict[Priority, dict[Seat, None]] = {priority: {} for priority in Priority}
        self._pondering = Pondering(lambda: not self._users.total())

    def seat(
        self,
        opponent: Opponent,
        priority: Priority = Priority.SERVER,
        agent: Agent | None = None,
        pace: Pace | None = None,
    ) -> "Seat":
        """Without `agent` or `pace`, the seat uses the scheduler's own, and follows a reload."""
        seat = Seat(self, opponent, priority, agent, pace)
        self._seats.add(seat)
        return seat

    async def prepare(self, width: int, height: int, agent: Agent | None = None) -> None:
        """Do a board size's slow work, once. It goes on if the caller stops waiting. Raises InvalidSetup."""
        key = (agent or self.agent, width, height)
        work = self._prepared.get(key)
        if work is None or (work.done() and work.exception()):
            work = self._prepared[key] = asyncio.wrap_future(in_background(key[0].prepare, width, height))
            work.add_done_callback(lambda done: done.exception())
        if not work.done():
            await asyncio.shield(work)

    @contextlib.asynccontextmanager
    async def room_for(self, opponent: str, position: Position, clock: Clock) -> AsyncIterator[bool]:
        """Hold it from before a server game is agreed until it has begun.

        It waits out searches that cannot be interrupted, says whether they ended in time, and keeps later ones short.
        """
        key, deadline = object(), time.monotonic() + _SECONDS_FOR_ROOM
        self._expected[key] = opponent, self.pace.affordable_seconds(position, clock)
        try:
            while (busy := self._servers.seconds_blocked > clock.until_period_ends / 2) and time.monotonic() < deadline:
                await asyncio.sleep(_POLL_SECONDS)
            yield not busy
        finally:
            self._expected.pop(key, None)

    def note_beginning(self, opponent: str) -> None:
        """So that a game's first move is not cut short by the room that was kept for it."""
        self._expected = {key: game for key, game in self._expected.items() if game[0] != opponent}

    def switch(self, agent: Agent, pace: Pace, level: str = FULL) -> None:
        """Every move from now on is this agent's. The caller retires the one before."""
        self.agent, self.pace, self.level = agent, pace, level
        self._servers.count = agent.games_at_once or 1

    async def retire(self, agent: Agent) -> None:
        """Close an agent, once the moves that it is thinking about are made."""
        self._pondering.interrupt()
        await self._pondering.until_stopped()
        while True:
            for seat in self._seats:
                seat.dismiss(agent)
            if not self._users[agent]:
                break
            await asyncio.sleep(_POLL_SECONDS)
        del self._users[agent]
        self._prepared = {key: work for key, work in self._prepared.items() if key[0] is not agent}
        try:
            await off_loop(agent.close)
        except Exception as error:
            _log_failure("Closing an agent failed", error)

    @property
    def load(self) -> Load:
        return Load(
            seats=len(self._seats),
            thinking=len(self._servers.running) + len(self._guests.running),
            waiting=len(self._servers.waiting) + len(self._guests.waiting),
            visits=self._meter.total,
            visits_per_second=self._meter.per_second,
        )

    def _keep_warm(self, seat: "Seat") -> None:
        warm = self._warm[seat._priority]
        warm.pop(seat, None)
        warm[seat] = None
        if len(warm) > _WARM_SEATS:
            next(iter(warm)).rest()

    def _longest_wait(self, but: "Seat") -> float:
        """How long the hastiest other server game could wait for a lane, if it may have to."""
        others = [seat._affordable for seat in self._seats if seat is not but and seat._priority is Priority.SERVER]
        others += [seconds for _, seconds in self._expected.values()]
        return min(others) / 2 if len(others) >= self._servers.count else math.inf


class Seat:
    """One game's use of an agent, for one thing at a time. Cancelling a call stops its search."""

    def __init__(
        self, scheduler: Scheduler, opponent: Opponent, priority: Priority, agent: Agent | None, pace: Pace | None
    ) -> None:
        self.opponent, self.own_agent, self.own_pace = opponent, agent, pace
        """Each may be changed between moves."""
        self._scheduler, self._priority = scheduler, priority
        self._affordable = math.inf
        self._idle: tuple[Agent, Opponent, Player] | None = None
        """Absent while it thinks, so that a player which was given up on is never used again."""

    @property
    def agent(self) -> Agent:
        return self.own_agent or self._scheduler.agent

    @property
    def pace(self) -> Pace:
        return self.own_pace or self._scheduler.pace

    def note_clock(self, position: Position, clock: Clock) -> None:
        """So that no other game keeps the agent for longer than this one could wait."""
        self._affordable = self.pace.affordable_seconds(position, clock)

    async def choose(self, position: Position, clock: Clock = NO_CLOCK) -> Choice:
        """A legal move in time, whatever the agent does."""
        budget = self.pace.budget(position, clock)
        if self._priority is Priority.SERVER:
            self.note_clock(position, clock)
            due = budget.started + self._affordable
        else:
            due = budget.started + max(budget.seconds, _GUEST_PATIENCE_SECONDS)
        # Halfway into the lag: a random move is worth it only when the flag is the likelier loss.
        last_moment = (budget.clock.until_loss + clock.until_loss) / 2
        try:
            async with asyncio.timeout(last_moment if 0 < last_moment < math.inf else None):
                try:
                    return await self._search(position, budget, due)
                except Exception as error:
                    if isinstance(self.agent, SelfTimedAgent):  # It has had its retries.
                        raise
                    _log_failure("The agent failed, so it is asked again", error)
                    return await self._search(position, replace(budget, stop=threading.Event()), due)
        except Exception as error:
            _log_failure("The agent failed, so a random move goes out", error)
        return Choice(random_move(position, np.random.default_rng()))

    async def dead_stones(self, position: Position) -> frozenset[Point]:
        """By the player that made this game's moves. Raises TimeoutError, or whatever the agent does."""
        budget = Budget(_JUDGING_SECONDS)
        claim = Claim(0.0, budget.started + _GUEST_PATIENCE_SECONDS)
        return await self._run(lambda player, _: player.dead_stones(position), position, budget, claim)

    async def analyze(
        self, position: Position, seconds: float, visits: int | None = None, focus: Focus | None = None
    ) -> Analysis | None:
        """None from an agent that cannot analyse."""
        began = 0.0

        def last_report(player: Player, budget: Budget) -> Analysis | None:
            nonlocal began
            began = budget.started
            reports = deque(player.analyze(position, budget, math.inf), maxlen=1)
            return reports[0] if reports else None

        budget = Budget(seconds, visits, focus=focus or Focus())
        analysis = await self.run(last_report, position, budget)
        self._scheduler._meter.count(began, analysis)
        return analysis

    async def run(self, job: Callable[[Player, Budget], T], position: Position, budget: Budget) -> T:
        """Call `job` on a thread when its turn comes, with what there is of `budget`, which needs finite seconds."""
        patience = math.inf if self._priority is Priority.BACKGROUND else max(budget.seconds, _GUEST_PATIENCE_SECONDS)
        return await self._run(job, position, budget, Claim(budget.seconds, budget.started + patience))

    def ponder(self, position: Position) -> None:
        """With `time.ponder`, think about `position` while nothing else wants the agent."""

        def think(player: Player, budget: Budget) -> None:
            deque(player.analyze(position, budget, math.inf), maxlen=0)

        async def ponder(budget: Budget) -> None:
            try:
                await self._use(self.agent, think, replace(budget, visits=self.pace.visits))
            except Exception as error:
                _log_failure("Pondering failed", error)

        pondering = self._scheduler._pondering
        if self.pace.time.ponder and (self._idle or pondering.runs_for(self)) and not position.is_over:
            pondering.wish(self, ponder)

    def rest(self) -> None:
        """The next move is far off, so free what memory can be freed."""
        self._scheduler._warm[self._priority].pop(self, None)
        try:
            if self._idle:
                self._idle[2].rest()
        except Exception as error:
            _log_failure("Freeing a search failed", error)

    def dismiss(self, agent: Agent) -> None:
        """Let go of the player, if it is one of `agent`'s."""
        if self._idle and self._idle[0] is agent:
            _close(agent, self._idle[2])
            self._idle = None

    def leave(self) -> None:
        self._scheduler._seats.discard(self)
        self._scheduler._warm[self._priority].pop(self, None)
        self._scheduler._pondering.withdraw(self)
        if self._idle:
            self.dismiss(self._idle[0])

    async def _search(self, position: Position, budget: Budget, due: float) -> Choice:
        def choose(player: Player, granted: Budget) -> Choice:
            choice = player.choose(position, granted)
            if choice.move is not RESIGN and not position.is_legal(choice.move):
                raise IllegalMove(f"the agent chose an illegal move, {choice.move}")
            return choice

        left = budget.seconds
        while True:
            claim = Claim(min(left, budget.usual_seconds or left), due)
            choice = await self._run(choose, position, replace(budget, seconds=left), claim)
            self._scheduler._meter.count(claim.started, choice.analysis)
            thought = time.monotonic() - claim.started
            cut_short = claim.displaced and thought < claim.wanted / 2 and not claim.keeps_lane
            if not (cut_short and choice.analysis):
                return choice
            left -= thought

    async def _run(self, job: Callable[[Player, Budget], T], position: Position, budget: Budget, claim: Claim) -> T:
        scheduler, agent = self._scheduler, self.agent
        scheduler._pondering.withdraw(self)
        scheduler._users[agent] += 1
        try:
            scheduler._pondering.interrupt()
            await scheduler._pondering.until_stopped(self)
            await scheduler.prepare(position.width, position.height, agent)
            if agent.games_at_once is None:
                return await self._use(agent, job, budget)
            claim.keeps_lane = isinstance(agent, SelfTimedAgent)
            async with (scheduler._servers if self._priority is Priority.SERVER else scheduler._guests).hold(claim):
                granted = self._granted(budget, claim)
                claim.expected = granted.seconds if granted.rationed else _SELF_TIMED_OVERRUN * claim.wanted
                patience = None if claim.keeps_lane else 2 * granted.seconds + _HUNG_SECONDS
                async with asyncio.timeout(patience):
                    return await self._use(agent, job, granted)
        finally:
            scheduler._users[agent] -= 1
            scheduler._pondering.resume()

    def _granted(self, budget: Budget, claim: Claim) -> SharedBudget:
        """What is left of a budget when its turn comes. Waiting has used the clock, but is no thinking time."""
        waited, share = budget.elapsed, claim.share
        if self._priority is not Priority.SERVER and self._scheduler._servers.waiting:
            share = min(share, _GUEST_SECONDS_UNDER_LOAD)
        if claim.keeps_lane and (wait := self._scheduler._longest_wait(self)) < budget.clock.until_loss:
            share = min(share, wait)
        until_due = max(0.0, claim.due - time.monotonic())
        seconds = min(budget.seconds, max(budget.seconds - waited, until_due))
        usual = None if budget.usual_seconds is None else min(budget.usual_seconds, until_due)
        changes: dict[str, Any] = {
            "seconds": min(seconds, share) if claim.wanted else budget.seconds,
            "usual_seconds": usual,
            "clock": budget.clock.after(waited),
            "started": time.monotonic(),
            "stop": threading.Event(),
        }
        rationed = share < math.inf or self.pace.seconds is not None
        return SharedBudget(**vars(budget) | changes, hurry=claim.hurry, rationed=rationed)

    async def _use(self, agent: Agent, job: Callable[[Player, Budget], T], budget: Budget) -> T:
        opponent = self.opponent
        if self._idle and self._idle[:2] != (agent, opponent):
            self.dismiss(self._idle[0])
        idle, self._idle = self._idle, None

        def work() -> tuple[Player, T]:
            player = idle[2] if idle else agent.new_player(opponent)
            try:
                return player, job(player, budget)
            except BaseException:
                player.close()
                raise

        if agent.games_at_once is None:
            player, result = work()
        else:
            thread = in_background(work)
            try:
                player, result = await asyncio.wrap_future(thread)
            except asyncio.CancelledError:
                budget.stop.set()
                thread.add_done_callback(lambda done: None if done.exception() else _close(agent, done.result()[0]))
                raise
        if self._idle or self not in self._scheduler._seats:
            _close(agent, player)
        else:
            self._idle = (agent, opponent, player)
            if agent.games_at_once:
                self._scheduler._keep_warm(self)
        return result


def _close(agent: Agent, player: Player) -> None:
    if agent.games_at_once is None:
        with contextlib.suppress(Exception):
            player.close()
    else:
        in_background(player.close)


def _log_failure(what: str, error: Exception) -> None:
    if isinstance(error, TimeoutError):
        error = GobotError("it did not answer in time")
    log_fault(what, error)
