"""Keeps another GTP engine in step with a position and a clock, and checks what it answers."""

import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from gobot.engine.agent import Choice
from gobot.engine.clock import Clock, TimeSystem
from gobot.engine.position import Position, Setup
from gobot.engine.rules import Rules, Scoring
from gobot.engine.values import RESIGN, Action, Color, IllegalMove, Move, Point, Turn
from gobot.gtp.client import EngineFailure, GtpClient, Refused
from gobot.gtp.remarks import WINRATE_UNITS, SpokenChoice, analysis_in
from gobot.gtp.rules_json import format_rules
from gobot.gtp.syntax import BadSyntax, format_move, format_moves, parse_move

_REPORT_CENTISECONDS = 50
_REMARK_SECONDS = 0.02
"""Chat comes through another pipe than the move, and may come just after it."""


class EngineCheated(EngineFailure, IllegalMove):
    """The engine's answer is not a legal move."""


class Controller:
    def __init__(self, command: Sequence[str], directory: Path, timeout: float) -> None:
        self.client = GtpClient(command, directory)
        self._position: Position | None = None
        """What the engine has on its board."""
        self._timeout = timeout
        self._time_settings: str | None = None
        self._expects_remarks = True
        try:
            self._commands = set(self._send("list_commands").split())
        except EngineFailure:
            self.client.kill()
            raise

    def has_start_of(self, position: Position) -> bool:
        return self._position is not None and position.turns_since(self._position) is not None

    def plays(self, width: int, height: int) -> bool:
        self._position = None
        try:
            self._resize(width, height)
        except Refused:
            return False
        return True

    def genmove(self, position: Position, clock: Clock, seconds: float, talkative: bool = False) -> Choice:
        """If `talkative`, with whatever analysis and chat the engine offers."""
        color, command = position.to_move, "genmove"
        self._show(position)
        self._tell_clock(clock, color)
        if not position.rules.friendly_pass and "kgs-genmove_cleanup" in self._commands:
            command = "kgs-genmove_cleanup"
        elif talkative:
            command = next((name for name in WINRATE_UNITS if name in self._commands), command)
        self._position, analysing = None, command in WINRATE_UNITS
        self.client.remarks.clear()
        reply = self.client.send(f"{command} {color.letter}{f' {_REPORT_CENTISECONDS}' if analysing else ''}", seconds)
        report, _, word = reply.rpartition("play ") if analysing else ("", "", reply)
        move = self._checked(word.strip(), position)
        if not talkative:
            return Choice(move)
        if self._expects_remarks or self.client.remarks:
            time.sleep(_REMARK_SECONDS)
        self._expects_remarks = self.client.has_remarked
        analysis = analysis_in(report, position, WINRATE_UNITS[command]) if analysing else None
        return SpokenChoice(move, analysis, tuple(self.client.remarks.copy()))

    def _checked(self, word: str, position: Position) -> Move | Literal[Action.RESIGN]:
        if word.lower() == "resign":
            return RESIGN
        try:
            move = parse_move(word, position.height)
            self._position = position.play(move)
        except (BadSyntax, IllegalMove) as error:
            raise EngineCheated(f"{self.client.name} answered genmove with {word[:20]!a}: {error}") from None
        return move

    def dead_stones(self, position: Position) -> frozenset[Point] | None:
        """None if the engine cannot say."""
        if "final_status_list" not in self._commands:
            return None
        self._show(position)
        try:
            named = {parse_move(word, position.height) for word in self._send("final_status_list dead").split()}
        except (Refused, BadSyntax):
            return None
        return frozenset(stone for chain in position.chains() if named.intersection(chain) for stone in chain)

    def _send(self, command: str) -> str:
        return self.client.send(command, self._timeout)

    def _show(self, position: Position) -> None:
        shown = self._position.move_count if self._position and self.has_start_of(position) else None
        self._position = None
        if shown is None:
            self._set_up(position.setup)
        plays = [_play(turn, position.height) for turn in position.turns[shown or 0 :]]
        while (taken := self.client.send_all(plays, self._timeout)) < len(plays):
            # Its rules forbid what the game's allow, such as suicide. It gets the stones instead.
            plays = plays[taken + 1 :]
            self._set_up((position.undo(len(plays)) if plays else position).edited({}).setup)
        self._position = position

    def _resize(self, width: int, height: int) -> None:
        # Not `boardsize W H`: an engine that ignores the second number would play on the wrong board.
        self._send(f"boardsize {width}" if width == height else f"rectangular_boardsize {width} {height}")

    def _set_up(self, setup: Setup) -> None:
        self._resize(setup.width, setup.height)
        self._send("clear_board")
        self._tell_rules(setup.rules)
        self._send(f"komi {setup.komi:.10g}")
        if len(setup.black) > 1 and not setup.white and "set_free_handicap" in self._commands:
            self._send(f"set_free_handicap {format_moves(setup.black, setup.height)}")
            return
        for color, stones in ((Color.BLACK, setup.black), (Color.WHITE, setup.white)):
            for stone in stones:
                self._send(_play(Turn(color, stone), setup.height))

    def _tell_rules(self, rules: Rules) -> None:
        if "kata-set-rules" in self._commands:
            self._send(f"kata-set-rules {format_rules(rules)}")
        elif "kgs-rules" in self._commands:
            name = {"aga": "aga", "new-zealand": "new_zealand"}.get(rules.name or "", "chinese")
            self._send(f"kgs-rules {'japanese' if rules.scoring is Scoring.TERRITORY else name}")

    def _tell_clock(self, clock: Clock, color: Color) -> None:
        if "time_settings" not in self._commands:
            return
        settings, left = self._clock_commands(clock)
        if settings != self._time_settings and (left or self._time_settings):
            self._send(settings)
            self._time_settings = settings
        if left and "time_left" in self._commands:
            self._send(f"time_left {color.letter} {left}")

    def _clock_commands(self, clock: Clock) -> tuple[str, str]:
        """The time settings, and `time_left`'s numbers. What the engine has no word for becomes Canadian time."""
        control, main = clock.control, _whole(clock.main)
        if control.system is TimeSystem.NONE:
            return "time_settings 0 1 0", ""
        if control.system is TimeSystem.FISCHER:
            if "kata-time_settings" in self._commands:
                cap = max(control.main, control.most_main) if math.isfinite(control.most_main) else -1
                return f"kata-time_settings fischer-capped {control.main} {control.increment} {cap} -1", f"{main} 0"
            # The increment comes only after the move, so it is taken out of the bank and offered as overtime.
            period, main = _whole(min(control.increment, clock.main)), _whole(clock.main - control.increment)
            settings = f"time_settings {_whole(control.main)} {_whole(control.increment)} 1"
            return settings, f"{main} 0" if main else f"{period} 1"
        in_overtime = main == 0 and clock.periods > 0
        if control.system is TimeSystem.BYOYOMI and "kgs-time_settings" in self._commands:
            settings = f"kgs-time_settings byoyomi {_whole(control.main)} {_whole(control.period)} {control.periods}"
            return settings, f"{_whole(clock.period)} {clock.periods}" if in_overtime else f"{main} 0"
        period = max(1, _whole(control.period)) if control.periods else 0
        settings = f"time_settings {_whole(control.main)} {period} {control.stones if period else 0}"
        return settings, f"{_whole(clock.period)} {clock.stones}" if in_overtime else f"{main} 0"


def _play(turn: Turn, height: int) -> str:
    return f"play {turn.color.letter} {format_move(turn.move, height)}"


def _whole(seconds: float) -> int:
    return max(0, math.floor(seconds))
