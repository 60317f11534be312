"""Positions in the form that the page draws. A point is its index, row by row from the top left; None is the pass."""

from typing import Any

import numpy as np

from gobot.engine.jit import Array
from gobot.engine.position import Position, points_where
from gobot.engine.rules import PRESETS, Rules
from gobot.engine.scoring import Count
from gobot.engine.values import PASS, Color, IllegalMove, Move, Point

Json = dict[str, Any]
RULE_LABELS = {
    "chinese-ogs": "Chinese",
    "japanese": "Japanese",
    "aga": "AGA",
    "new-zealand": "New Zealand",
    "tromp-taylor": "Tromp-Taylor",
    "stone-scoring": "Stone scoring",
}
_LETTERS = np.frombuffer(b".XO", np.uint8)


def named(color: Color) -> str:
    return color.name.lower()


def index_of(move: Move, position: Position) -> int | None:
    return None if move is PASS else move.row * position.width + move.col


def move_of(index: int | None, position: Position) -> Move:
    return PASS if index is None else point_of(index, position)


def point_of(index: int, position: Position) -> Point:
    row, col = divmod(index, position.width)
    return Point(col, row)


def as_letters(grid: Array) -> str:
    """X for 1, O for 2, and a dot for 0."""
    return _LETTERS[grid].tobytes().decode()


def picture(position: Position) -> Json:
    return {"width": position.width, "height": position.height, "stones": as_letters(position.grid)}


def last_turn(position: Position) -> Json | None:
    if not position.move_count:
        return None
    color, move = position.turns[-1]
    return {"color": named(color), "at": index_of(move, position)}


def prisoners(position: Position) -> Json:
    return {named(color): position.prisoners(color) for color in Color}


def captured_by(move: Move, before: Position, after: Position) -> list[int]:
    """The stones that a move takes off the board. In a suicide its own is among them."""
    if move is PASS or after.empty_count < before.empty_count:
        return []
    occupied = before.grid != 0
    occupied[move.row, move.col] = True
    return np.flatnonzero(occupied & (after.grid == 0)).tolist()


def prospects(position: Position) -> Json:
    """What each empty point would capture, or why it is forbidden. With this the page needs no rules of its own."""
    legal, forbidden = {}, {}
    for point in points_where(position.grid == 0):
        try:
            legal[index_of(point, position)] = captured_by(point, position, position.play(point))
        except IllegalMove as error:
            forbidden[index_of(point, position)] = str(error)
    return {"legal": legal, "forbidden": forbidden}


def territory(position: Position, counted: Count) -> str:
    """Who owns each point that is empty or holds a dead stone."""
    owners = counted.owners % 3
    return as_letters(np.where(owners == position.grid, 0, owners))


def describe_terms(position: Position) -> str:
    handicap = [f"{position.handicap} stones"] if position.handicap else []
    return " · ".join(
        [board_size(position.width, position.height), _label(position.rules), *handicap, f"komi {position.komi:g}"]
    )


def board_size(width: int, height: int) -> str:
    return f"{width}\N{MULTIPLICATION SIGN}{height}"


def _label(rules: Rules) -> str:
    labels = (label for name, label in RULE_LABELS.items() if PRESETS[name] == rules)
    return next(labels, (rules.name or f"{rules.scoring.name} scoring").capitalize())
