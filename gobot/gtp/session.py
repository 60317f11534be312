"""What an engine remembers between commands."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from gobot.engine.agent import Agent, Choice, Opponent, Player
from gobot.engine.clock import TimeControl
from gobot.engine.rules import Rules
from gobot.engine.values import Color, Point

if TYPE_CHECKING:
    from gobot.engine.position import Position
    from gobot.scheduler.pace import Pace


class Session:
    """The board and the agent are made on first use, since a handshake needs neither and both are slow to load."""

    def __init__(self, loaded: Callable[[], tuple[Agent, "Pace"]], first_rules: Callable[[], Rules]) -> None:
        self.input_waiting = threading.Event()
        """Set while another line waits to be answered, which ends an analysis."""
        self.finished = False
        self._loaded, self._first_rules = loaded, first_rules
        self._position: Position | None = None
        self._player: Player | None = None
        self.set_time_control(TimeControl())

    @property
    def position(self) -> "Position":
        if self._position is None:
            from gobot.engine.position import Position

            self._position = Position.empty(rules=self._first_rules())
        return self._position

    @position.setter
    def position(self, position: "Position") -> None:
        self._position = position

    def agent(self) -> Agent:
        return self._loaded()[0]

    def new_game(self, width: int, height: int, handicap: tuple[Point, ...] = ()) -> None:
        from gobot.engine.position import Setup

        first = Color.WHITE if handicap else Color.BLACK
        self.position = self.position.start(
            Setup(width, height, self.position.rules, self.position.komi, handicap, first=first)
        )

    def set_time_control(self, control: TimeControl) -> None:
        self.time_control = control
        self.clocks = dict.fromkeys(Color, control.start())

    def player(self) -> Player:
        """Ready for the current board."""
        agent = self.agent()
        agent.prepare(self.position.width, self.position.height)
        self._player = self._player or agent.new_player(Opponent())
        return self._player

    def drop_player(self) -> None:
        if self._player:
            self._player.close()
        self._player = None

    def think(self, color: Color, repeatable: bool = False) -> Choice:
        began = time.monotonic()
        player, position = self.player(), self.position.with_to_move(color)
        budget = self._loaded()[1].budget(position, self.clocks[color].after(time.monotonic() - began))
        choice = player.choose(position, replace(budget, repeatable=repeatable))
        if not repeatable:
            self.clocks[color] = self.clocks[color].after_move(time.monotonic() - began)
        return choice
