"""What OGS has said of one game, as a position and a clock."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from gobot.connectors.ogs.messages import ClockMessage, GameData, PlayerTime, TimeControlMessage
from gobot.engine.clock import Clock, TimeControl, TimeSystem
from gobot.engine.position import Position, Setup
from gobot.engine.rules import DEFAULT_RULES, PRESETS, HandicapBonus, Ko, Rules, Scoring, Tax
from gobot.engine.sgf import letters, point_at
from gobot.engine.values import PASS, Color, Move, Point, Turn

_RULES = {
    "aga": PRESETS["aga"],
    "japanese": PRESETS["japanese"],
    "korean": PRESETS["korean"],
    "nz": PRESETS["new-zealand"],
    "ing": replace(DEFAULT_RULES, suicide=True),
}
_LARGEST_EPOCH_SECONDS = 2e9


class Snapshot:
    """Built whole from `gamedata`, and kept up to date by the events that follow it."""

    def __init__(self, data: GameData) -> None:
        self.data, self.phase, self.removed = data, data.phase, frozenset(decode_points(data.removed))
        self.control = time_control(data.time_control)
        self.move_number = 0
        self._clock, self._paused_since = data.clock, _milliseconds(data.clock.paused_since)
        self._paused = bool(data.pause_control)
        stones = data.initial_state
        black, white = (decode_points(stones.black), decode_points(stones.white)) if stones else ((), ())
        first, handicap = Color[data.initial_player.upper()], max(0, data.handicap)
        self.position = Position.start(
            Setup(data.width, data.height, _rules(data), data.komi, black, white, first, handicap)
        )
        for move in data.moves:
            self.add_move(move)

    def color_of(self, player_id: int) -> Color | None:
        players = self.data.players
        return {players.black.id: Color.BLACK, players.white.id: Color.WHITE}.get(player_id)

    @property
    def clock_runs_for(self) -> Color | None:
        return self.color_of(self._clock.current_player)

    def add_move(self, entry: list[Any]) -> None:
        """An entry is [x, y, milliseconds, colour, extras]. With a colour, it edits the board and is no move."""
        col, row = int(entry[0]), int(entry[1])
        if len(entry) > 3 and entry[3] is not None:
            self.position = self.position.edited({Point(col, row): Color(entry[3]) if entry[3] else None})
            return
        position = self.position.replay([Turn(self.position.to_move, PASS if col < 0 else Point(col, row))])
        self.move_number += 1
        placing_handicap = self.data.free_handicap_placement and self.move_number < self.data.handicap
        self.position = position.with_to_move(Color.BLACK) if placing_handicap else position

    def set_clock(self, message: ClockMessage) -> None:
        self._clock = message
        if message.pause:  # Sent only when it changes.
            self._paused, self._paused_since = message.pause.paused, _milliseconds(message.pause.paused_since)

    def clock(self, color: Color, server_now: float) -> Clock:
        """What `color` has left at an instant on the server's clock, in milliseconds."""
        message, control = self._clock, self.control
        if message.start_mode and message.expiration:
            # The game is cancelled if the first move is late, whatever the clocks say.
            wait = (message.expiration - server_now) / 1000
            if 0 < wait < control.start().until_loss:
                return TimeControl.simple(wait).start()
        clock, time = control.start(), message.black_time if color is Color.BLACK else message.white_time
        if isinstance(time, PlayerTime) and control.system is not TimeSystem.SIMPLE:
            clock = replace(
                clock,
                main=time.thinking_time,
                periods=clock.periods if time.periods is None else time.periods,
                period=clock.period if time.block_time is None else time.block_time,
                stones=time.moves_left or clock.stones,
            )
        if message.start_mode or self.clock_runs_for is not color:
            return clock
        until = min(server_now, self._paused_since) if self._paused else server_now
        return clock.after(max(0.0, until - message.last_move) / 1000)


def time_control(message: TimeControlMessage) -> TimeControl:
    return {
        "fischer": TimeControl.fischer(message.initial_time, message.time_increment, message.max_time or math.inf),
        "byoyomi": TimeControl.byoyomi(message.main_time, message.period_time, message.periods),
        "canadian": TimeControl.canadian(message.main_time, message.period_time, message.stones_per_period),
        "simple": TimeControl.simple(message.per_move),
        "absolute": TimeControl.absolute(message.total_time),
        "none": TimeControl(),
    }[message.system]


def encode_move(move: Move) -> str:
    return ".." if move is PASS else letters(move)


def encode_points(points: Iterable[Point]) -> str:
    return "".join(letters(point) for point in sorted(points, key=lambda point: (point.row, point.col)))


def decode_points(text: str) -> tuple[Point, ...]:
    return tuple(point_at(text[index : index + 2]) for index in range(0, len(text), 2))


def _milliseconds(instant: float | None) -> float:
    if instant is None:
        return math.inf
    return instant * 1000 if instant < _LARGEST_EPOCH_SECONDS else instant


def _rules(data: GameData) -> Rules:
    """The named rule set, under whichever flags the game carries."""
    rules = _RULES.get(data.rules.lower(), DEFAULT_RULES)
    if data.allow_superko or (data.allow_superko is None and rules.ko is Ko.SIMPLE):
        rules = replace(rules, ko=Ko.SIMPLE)
    elif data.superko_algorithm or rules.ko is Ko.SIMPLE:
        rules = replace(rules, ko=Ko.SITUATIONAL if data.superko_algorithm == "ssk" else Ko.POSITIONAL)
    if data.allow_self_capture is not None:
        rules = replace(rules, suicide=data.allow_self_capture)
    if data.score_stones is not None:
        rules = replace(rules, scoring=Scoring.AREA if data.score_stones else Scoring.TERRITORY)
    if data.score_territory_in_seki is not None:
        rules = replace(rules, tax=Tax.NONE if data.score_territory_in_seki else Tax.SEKI)
    if data.score_handicap is not None:
        bonus = HandicapBonus.N_MINUS_ONE if data.aga_handicap_scoring else HandicapBonus.N
        rules = replace(rules, handicap_bonus=bonus if data.score_handicap else HandicapBonus.ZERO)
    return rules
