"""A GTP session whose thinking is done by the daemon's scheduler."""

import asyncio
import copy
import time
from collections.abc import Coroutine
from typing import Any, TypeVar

from gobot.connectors.kgs.games import Games
from gobot.engine.agent import Choice, Focus
from gobot.engine.clock import Clock
from gobot.engine.position import Position
from gobot.engine.rules import rules_named
from gobot.engine.values import Point, check_size
from gobot.gtp.engine import GAME_COMMANDS
from gobot.gtp.session import Session
from gobot.gtp.syntax import Command, Failure
from gobot.gtp.table import CommandTable, Reply
from gobot.gtp.timekeeper import Timekeeper

T = TypeVar("T")
_ADAPTING = ". Unless I am a ranked robot or this is a tournament, I fit my level to you, from our results."
_STARTING = ("kgs-rules", "clear_board")
_PLAYING = ("play", "undo", "genmove", "kgs-genmove_cleanup", "set_free_handicap", "place_free_handicap")


class BridgeSession(Session):
    """Made on the event loop, and then used on one thread, which waits for the loop."""

    def __init__(self, games: Games) -> None:
        scheduler = games.scheduler
        super().__init__(lambda: (scheduler.agent, scheduler.pace), lambda: rules_named("chinese-kgs"))
        self._games, self._loop = games, asyncio.get_running_loop()
        self.greeting = _ADAPTING if games.says_it_adapts else ""
        """It follows the version, which the bridge posts in each game's chat."""
        self._set_aside: tuple[Position, Timekeeper] | None = None
        """The last game, which may only be adjourned, safe from the sizes and clocks that challengers try."""

    def before(self, command: Command) -> None:
        if command.name in (*_PLAYING, "time_left") and self._set_aside:
            self.position, self.time = self._set_aside
        if command.name in _STARTING + _PLAYING:
            self._set_aside = None
        if command.name == "kgs-rules":
            self._wait_for(self._games.start())
        elif command.name in _PLAYING:
            self._wait_for(self._games.enter())

    def after(self) -> None:
        self._wait_for(self._games.show(self.position, dict(self.time.clocks)))

    def new_game(self, width: int, height: int, handicap: tuple[Point, ...] = ()) -> None:
        """Refusing a challenger's size makes the bridge offer the configured one."""
        check_size(width, height)
        self._wait_for(self._games.prepare(width, height))
        super().new_game(width, height, handicap)

    def end_game(self) -> None:
        super().end_game()
        self._set_aside = self._set_aside or (self.position, copy.deepcopy(self.time))
        if not self._wait_for(self._games.end(self.position)):
            self.finished = True

    def dead_stones(self) -> frozenset[Point]:
        return self._wait_for(self._games.dead_stones(self.position))

    def get_ready_for_clock(self) -> None:
        """`new_game` always has."""

    def ponder(self) -> None:
        """The scheduler does, when no other game needs the agent."""

    def _choose(self, position: Position, clock: Clock, began: float, focus: Focus) -> Choice:
        real = self.position.with_to_move(position.to_move)
        return self._wait_for(self._games.choose(real, position, clock.after(time.monotonic() - began)))

    def _wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        async def unless_finished() -> T:
            if self.finished:  # What a dead bridge left unanswered must not touch the next one's game.
                work.close()
                raise Failure("the engine is leaving")
            return await work

        return asyncio.run_coroutine_threadsafe(unless_finished(), self._loop).result()


class _Watched(CommandTable):
    def run(self, session: Session, command: Command) -> Reply:
        assert isinstance(session, BridgeSession)
        session.before(command)
        reply = super().run(session, command)
        if command.name in (*_PLAYING, "time_left"):
            session.after()
        return f"{reply}{session.greeting}" if command.name == "version" else reply


BRIDGE_COMMANDS = _Watched(GAME_COMMANDS)
