"""What OGS has said of one game, as a position and a clock."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from gobot.connectors.ogs.clocks import GameClock, speed_of, time_control
from gobot.connectors.ogs.messages import GameData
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
_POINTS = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) points?")
_ENDINGS = {"resignation": "R", "timeout": "T"}


class Snapshot:
    """Built whole from `gamedata`, and kept up to date by the events that follow it."""

    def __init__(self, data: GameData) -> None:
        self.players = {Color.BLACK: data.players.black, Color.WHITE: data.players.white}
        self.colors = {player.id: color for color, player in self.players.items()}
        self.phase, self.removed = data.phase, frozenset(decode_points(data.removed))
        self.speed, self.ranked = speed_of(data.time_control), data.ranked
        self.clock = GameClock(time_control(data.time_control), data.clock, data.pause_control, self.colors)
        self.result = _result(data, self.colors.get(data.winner or 0)) if data.phase == "finished" else ""
        self.move_number = 0
        self._free_stones = data.handicap if data.free_handicap_placement and data.handicap > 1 else 0
        stones = data.initial_state
        black, white = (decode_points(stones.black), decode_points(stones.white)) if stones else ((), ())
        first, handicap = Color[data.initial_player.upper()], max(0, data.handicap)
        self.position = Position.start(
            Setup(data.width, data.height, _rules(data), data.komi, black, white, first, handicap)
        )
        self.add_moves(data.moves)

    @property
    def handicap_to_place(self) -> int:
        return max(0, self._free_stones - self.move_number)

    def shows_the_board_of(self, other: "Snapshot") -> bool:
        return self.move_number == other.move_number and other.position.turns_since(self.position) is not None

    def agrees_with(self, other: "Snapshot") -> bool:
        ours, theirs = ((each.phase, each.removed, each.clock.pauses) for each in (self, other))
        return ours == theirs and self.shows_the_board_of(other)

    def has_move(self, number: int, entry: list[Any]) -> bool:
        back = self.move_number - number
        return back < self.position.move_count and self.position.turns[-1 - back].move == _move(entry)

    def add_moves(self, entries: list[list[Any]]) -> None:
        """An entry is [x, y, milliseconds, colour, extras]. With a colour, it edits the board and is no move."""
        position, number, color = self.position, self.move_number, self.position.to_move
        turns: list[Turn] = []
        for entry in entries:
            if is_edit(entry):
                change = {Point(int(entry[0]), int(entry[1])): Color(entry[3]) if entry[3] else None}
                position, turns = position.replay(turns).with_to_move(color).edited(change), []
            else:
                turns.append(Turn(color, _move(entry)))
                number += 1
                color = Color.BLACK if number < self._free_stones else color.opponent
        self.position, self.move_number = position.replay(turns).with_to_move(color), number


def is_edit(entry: list[Any]) -> bool:
    return len(entry) > 3 and entry[3] is not None


def _move(entry: list[Any]) -> Move:
    return PASS if entry[0] < 0 else Point(int(entry[0]), int(entry[1]))


def _result(data: GameData, winner: Color | None) -> str:
    """As SGF writes it."""
    outcome = data.outcome.lower()
    points = _POINTS.fullmatch(outcome)
    if points and not float(points[1]):
        return "0"
    if outcome == "cancellation" or winner is None:
        return "Void"
    return f"{winner.letter}+{points[1] if points else _ENDINGS.get(outcome, 'F')}"


def encode_move(move: Move) -> str:
    return ".." if move is PASS else letters(move)


def encode_points(points: Iterable[Point]) -> str:
    return "".join(letters(point) for point in sorted(points, key=lambda point: (point.row, point.col)))


def decode_points(text: str) -> tuple[Point, ...]:
    return tuple(point_at(text[index : index + 2]) for index in range(0, len(text), 2))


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
