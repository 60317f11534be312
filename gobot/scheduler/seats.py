"""Lets games on the event loop use one agent, whose thinking happens on threads."""

import asyncio
import math

import numpy as np
from loguru import logger

from gobot.engine.agent import Agent, Choice, Opponent, Player
from gobot.engine.clock import Clock
from gobot.engine.playouts import random_move
from gobot.engine.position import Position
from gobot.engine.threads import in_background
from gobot.engine.values import RESIGN, IllegalMove, Point
from gobot.errors import GobotError
from gobot.scheduler.pace import Pace


class Scheduler:
    def __init__(self, agent: Agent, pace: Pace) -> None:
        self.agent, self.pace = agent, pace

    async def prepare(self, width: int, height: int) -> None:
        """Do a board size's slow work before any clock runs. Raises InvalidSetup if the size cannot be played."""
        await asyncio.wrap_future(in_background(self.agent.prepare, width, height))

    def seat(self, opponent: Opponent) -> "Seat":
        return Seat(self, opponent)


class Seat:
    """One game's use of the agent."""

    def __init__(self, scheduler: Scheduler, opponent: Opponent) -> None:
        self._agent, self._pace, self._opponent = scheduler.agent, scheduler.pace, opponent
        self._idle: Player | None = None
        """Absent while it thinks, so a player that was given up on is never used again."""

    async def choose(self, position: Position, clock: Clock) -> Choice:
        """A legal move in time, whatever the agent does. Cancelling the call stops the search."""
        budget = self._pace.budget(position, clock)
        player, self._idle = self._idle, None

        def think() -> tuple[Player, Choice]:
            self._agent.prepare(position.width, position.height)
            thinker = player or self._agent.new_player(self._opponent)
            try:
                choice = thinker.choose(position, budget)
                if choice.move is not RESIGN and not position.is_legal(choice.move):
                    raise IllegalMove(f"the agent chose an illegal move, {choice.move}")
            except Exception:
                thinker.close()
                raise
            if budget.stop.is_set():
                thinker.close()
            return thinker, choice

        # Halfway into the lag: a random move is worth it only when the flag is the likelier loss.
        last_moment = (budget.clock.until_loss + clock.until_loss) / 2
        try:
            async with asyncio.timeout(last_moment if 0 < last_moment < math.inf else None):
                self._idle, choice = await asyncio.wrap_future(in_background(think))
                return choice
        except TimeoutError:
            logger.error("The agent is out of time, so a random move goes out.")
        except Exception as error:
            unexpected = None if isinstance(error, GobotError) else error
            logger.opt(exception=unexpected).error("The agent failed, so a random move goes out: {}", error)
        finally:
            budget.stop.set()
        return Choice(random_move(position, np.random.default_rng()))

    async def dead_stones(self, position: Position) -> frozenset[Point]:
        def judge() -> frozenset[Point]:
            player = self._agent.new_player(self._opponent)
            try:
                return player.dead_stones(position)
            finally:
                player.close()

        return await asyncio.wrap_future(in_background(judge))

    def leave(self) -> None:
        if self._idle:
            in_background(self._idle.close)
        self._idle = None
