"""Plays one game between two agents, and decides it."""

import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, TypeVar

from gobot.engine.agent import Agent, Opponent, Player
from gobot.engine.clock import TimeControl
from gobot.engine.position import Position
from gobot.engine.rules import Scoring
from gobot.engine.scoring import count
from gobot.engine.threads import in_background
from gobot.engine.values import PASS, RESIGN, Color, IllegalMove, Point
from gobot.gtp.client import EngineHung
from gobot.scheduler.pace import Pace

T = TypeVar("T")
_MOST_MOVES_PER_POINT = 4
_POLL_SECONDS = 0.1


class Ending(StrEnum):
    COUNT = "count"
    RESIGNATION = "resignation"
    MOVE_LIMIT = "move limit"
    TIME = "time"
    CRASH = "crash"
    HANG = "hang"
    ILLEGAL_MOVE = "illegal move"


FAULTS = (Ending.CRASH, Ending.HANG, Ending.ILLEGAL_MOVE)


@dataclass(frozen=True)
class Side:
    name: str
    agent: Callable[[], Agent]
    pace: Pace
    hang_seconds: float
    """How far past its budget a player may go."""


@dataclass(frozen=True)
class Verdict:
    position: Position
    result: str
    """As SGF writes it."""
    ending: Ending
    detail: str = ""


class Abandoned(Exception):
    """The match was interrupted."""


class _Forfeit(Exception):
    def __init__(self, loser: Color, ending: Ending, detail: str = "") -> None:
        self.loser, self.ending, self.detail = loser, ending, detail


class Referee:
    """Dead stones are agreed as on KGS: if the two lists differ, play goes on, and then every stone counts as alive."""

    def __init__(
        self, sides: Mapping[Color, Side], start: Position, control: TimeControl, abort: threading.Event
    ) -> None:
        self._sides, self._position, self._abort = sides, start, abort
        self._clocks = dict.fromkeys(Color, control.start())
        self._players: dict[Color, Player] = {}

    def play(self) -> Verdict:
        try:
            for color in Color:
                self._players[color] = self._ask(color, in_background(self._sit_down, color), float("inf"))
            return self._play_and_count()
        except _Forfeit as forfeit:
            how = {Ending.RESIGNATION: "R", Ending.TIME: "T"}.get(forfeit.ending, "F")
            return Verdict(self._position, f"{forfeit.loser.opponent.letter}+{how}", forfeit.ending, forfeit.detail)
        finally:
            for player in self._players.values():
                in_background(player.close)

    def _sit_down(self, color: Color) -> Player:
        agent = self._sides[color].agent()
        agent.prepare(self._position.width, self._position.height)
        return agent.new_player(Opponent(self._sides[color.opponent].name))

    def _play_and_count(self) -> Verdict:
        rules, detail = self._position.rules, ""
        dead: frozenset[Point] = frozenset()
        finished = self._play_to_passes()
        if finished and rules.friendly_pass:
            dead, whites = (self._dead_stones(color) for color in Color)
            if dead != whites:
                # By area, so that capturing inside one's own territory costs nothing.
                self._position = self._position.with_terms(replace(rules, friendly_pass=False, scoring=Scoring.AREA))
                dead, detail, finished = frozenset(), "dead stones were played out", self._play_to_passes()
        result = str(count(self._position, dead))
        return Verdict(
            self._position.with_terms(rules), result, Ending.COUNT if finished else Ending.MOVE_LIMIT, detail
        )

    def _play_to_passes(self) -> bool:
        """Returns False if the limit on moves came first."""
        start = self._position.move_count
        while self._position.move_count < _MOST_MOVES_PER_POINT * self._position.width * self._position.height + start:
            self._take_turn()
            if self._position.is_over and self._position.move_count >= start + 2:
                return True
        return False

    def _take_turn(self) -> None:
        position, color = self._position, self._position.to_move
        side, clock = self._sides[color], self._clocks[color]
        budget = side.pace.budget(position, clock)
        try:
            thought = in_background(self._players[color].choose, position, budget)
            choice = self._ask(color, thought, min(clock.until_loss, budget.seconds + side.hang_seconds))
        except _Forfeit as forfeit:
            if forfeit.ending is not Ending.HANG or budget.elapsed < budget.clock.until_loss:
                raise
            raise _Forfeit(color, Ending.TIME) from None
        finally:
            budget.stop.set()
        if budget.elapsed > clock.until_loss:
            raise _Forfeit(color, Ending.TIME)
        self._clocks[color] = clock.after_move(budget.elapsed)
        move: Any = getattr(choice, "move", None)
        if move is RESIGN:
            raise _Forfeit(color, Ending.RESIGNATION)
        try:
            if move is not PASS and not isinstance(move, Point):
                raise IllegalMove(f"{choice!r:.80} holds no move")
            self._position = position.play(move)
        except IllegalMove as error:
            raise _Forfeit(color, Ending.ILLEGAL_MOVE, str(error)) from None

    def _dead_stones(self, color: Color) -> frozenset[Point]:
        judgement = in_background(self._players[color].dead_stones, self._position)
        return self._ask(color, judgement, self._sides[color].hang_seconds)

    def _ask(self, color: Color, answer: "Future[T]", seconds: float) -> T:
        deadline, done = time.monotonic() + seconds, threading.Event()
        answer.add_done_callback(lambda _: done.set())
        while not (done.wait(min(_POLL_SECONDS, deadline - time.monotonic())) or self._abort.is_set()):
            if time.monotonic() >= deadline:
                raise _Forfeit(color, Ending.HANG, f"no answer in {seconds:.3g} s")
        if self._abort.is_set():
            raise Abandoned
        try:
            return answer.result()
        except EngineHung as error:
            raise _Forfeit(color, Ending.HANG, str(error)) from None
        except IllegalMove as error:
            raise _Forfeit(color, Ending.ILLEGAL_MOVE, str(error)) from None
        except Exception as error:
            raise _Forfeit(color, Ending.CRASH, str(error) or repr(error)) from None
