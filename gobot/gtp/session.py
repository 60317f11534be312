"""What an engine remembers between commands."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from gobot.engine.agent import Agent, Budget, Choice, Focus, Opponent, Player
from gobot.engine.clock import Clock, TimeSystem
from gobot.engine.rules import Rules
from gobot.engine.threads import in_background
from gobot.engine.values import RESIGN, Color, IllegalMove, InvalidSetup, Point
from gobot.errors import GobotError, log_fault
from gobot.gtp.gfx import live_view
from gobot.gtp.timekeeper import Timekeeper

if TYPE_CHECKING:
    from gobot.engine.position import Position
    from gobot.scheduler.pace import Pace

_POLL_SECONDS = 0.02
_MOST_PONDERING_SECONDS = 120.0


class Session:
    """The board and the agent are made on first use, since a handshake needs neither and both are slow to load."""

    def __init__(self, loaded: Callable[[], tuple[Agent, "Pace"]], first_rules: Callable[[], Rules]) -> None:
        self.input_waiting = threading.Event()
        """Set while another line waits to be answered, which ends an analysis."""
        self.interrupted = threading.Event()
        """Set when the controller wants the running command's answer now."""
        self.finished = False
        self.time = Timekeeper()
        self.live_graphics = False
        self.pondered: Position | None = None
        """The position after the engine's own move, while there is a point in thinking about it."""
        self._loaded, self._first_rules = loaded, first_rules
        self._position: Position | None = None
        self._pace: Pace | None = None
        self._player: Player | None = None
        self._prepared: set[tuple[int, int]] = set()
        self._preparing = threading.Lock()

    @property
    def position(self) -> "Position":
        if self._position is None:
            from gobot.engine.position import Position

            self._position = Position.empty(rules=self._first_rules())
        return self._position

    @position.setter
    def position(self, position: "Position") -> None:
        self._position, self.pondered = position, None

    @property
    def pace(self) -> "Pace":
        return self._pace or self._loaded()[1]

    @pace.setter
    def pace(self, pace: "Pace") -> None:
        self._pace = pace

    def agent(self) -> Agent:
        return self._loaded()[0]

    def new_game(self, width: int, height: int, handicap: tuple[Point, ...] = ()) -> None:
        from gobot.engine.position import Setup

        first = Color.WHITE if handicap else Color.BLACK
        self.position = self.position.start(
            Setup(width, height, self.position.rules, self.position.komi, handicap, first=first)
        )
        self.time.set_control(self.time.control)
        self.get_ready_for_clock()

    def end_game(self) -> None:
        """The board stays, since the game may only be adjourned."""
        self.pondered = None
        self.time.pause()

    def get_ready_for_clock(self) -> None:
        """Loading and compiling must not fall on the first move of a timed game."""
        if self.time.control.system is not TimeSystem.NONE:
            with suppress(GobotError):
                self._prepare(self.position.width, self.position.height)

    def ready_before_input(self) -> bool:
        """Wait until the agent can think about this board, unless another line comes first."""
        size = self.position.width, self.position.height
        if size not in self._prepared:
            preparing = in_background(self._prepare, *size)
            while not wait([preparing], _POLL_SECONDS).done:
                if self.input_waiting.is_set():
                    return False
            preparing.result()
        return True

    def player(self) -> Player:
        """Ready for the current board. One serves every game, since some controllers clear the board for each move."""
        self._prepare(self.position.width, self.position.height)
        self._player = self._player or self.agent().new_player(Opponent())
        return self._player

    def drop_player(self) -> None:
        if self._player:
            self._player.close()
        self._player = None

    def play_own_move(self, color: Color, focus: Focus | None = None, rules: Rules | None = None) -> Choice:
        """Think on the clock, under `rules` if given, and play the move."""
        began, position = self.time.turn_began(), self.position.with_to_move(color)
        imagined = position.with_terms(rules=rules) if rules else position
        choice = self._choose(imagined, self.time.clocks[color], began, focus or self.watching(position))
        lag = self.pace.lag_seconds(position, self.time.clocks[color].control)
        self.time.charge(color, time.monotonic() - began + lag)
        if choice.move is not RESIGN:
            self.position = position.play(choice.move)
            self.pondered = None if rules or self.position.is_over else self.position
        return choice

    def watching(self, position: "Position") -> Focus:
        """For a search whose command shows nothing until it ends."""
        return live_view(position) if self.live_graphics else Focus()

    def dead_stones(self) -> frozenset[Point]:
        return self.player().dead_stones(self.position)

    def ponder(self) -> None:
        """Think on the opponent's time, until a line arrives."""
        if self.pondered is None or self.input_waiting.is_set() or not self.pace.time.ponder:
            return
        budget = Budget(_MOST_PONDERING_SECONDS, self.pace.visits, stop=self.input_waiting, pondering=True)
        try:
            for _ in self.player().analyze(self.pondered, budget, math.inf):
                pass
        except Exception as error:
            log_fault("Pondering failed", error)
            self.drop_player()

    def _prepare(self, width: int, height: int) -> None:
        if (width, height) not in self._prepared:
            with self._preparing:
                self.agent().prepare(width, height)
            self._prepared.add((width, height))

    def _choose(self, position: "Position", clock: Clock, began: float, focus: Focus) -> Choice:
        """A legal move whatever the agent does, since a controller takes an error for a lost game."""
        try:
            player = self.player()
            budget = self.pace.budget(position, clock.after(time.monotonic() - began))
            choice = player.choose(position, replace(budget, stop=self.interrupted, focus=focus))
            if choice.move is not RESIGN and not position.is_legal(choice.move):
                raise IllegalMove(f"it chose an illegal move, {choice.move}")
        except InvalidSetup:
            raise
        except Exception as error:
            import numpy as np

            from gobot.engine.playouts import random_move

            log_fault("The agent failed, so a random move goes out", error)
            self.drop_player()
            return Choice(random_move(position, np.random.default_rng()))
        return choice
