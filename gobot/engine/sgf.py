"""Game records: the main line of an SGF file as a position, and back."""

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pysgf

from gobot.engine.handicap import fixed_handicap
from gobot.engine.position import Position, Setup
from gobot.engine.rules import DEFAULT_KOMI, DEFAULT_RULES, Rules, rules_named
from gobot.engine.values import COLUMN_LETTERS, PASS, Color, Move, Point, Turn, check_size
from gobot.errors import GobotError

MAX_SGF_BYTES = 1 << 20
MAX_VALUES = 20_000
_TOKEN = re.compile(r"\[(?:[^\]\\]|\\.)*+\]?|[()]", re.DOTALL)
_GAME_START = re.compile(r"\(\s*;")
_COLORS = {color.letter: color for color in Color}
_VERTEX = re.compile(r"([A-HJ-Z])(\d\d?)", re.IGNORECASE)
_RULE_WORDS = {"chinese-ogs": "Chinese", "new-zealand": "NZ", "aga": "AGA", "japanese": "Japanese"}


class BadRecord(GobotError):
    """An SGF file that cannot be read as a game of Go."""


@dataclass(frozen=True)
class GameRecord:
    position: Position
    info: Mapping[str, str]
    """The root's properties, such as PB and RE."""


class _MainLine(pysgf.GoGame):  # type: ignore[misc]
    """pysgf recurses into each variation, and copies the rest of the text at each token. So it gets just one line."""

    SGF_PAT = re.compile(r"\(;.*", re.DOTALL)  # pysgf's own looks for the end anew from each opening.

    def __init__(self, contents: str) -> None:
        pieces, start = [], contents.find("(") + 1
        for token in _TOKEN.finditer(contents, start):
            if token[0] in "()":
                pieces.append(contents[start : token.start()])
                start = token.end()
            if token[0] == ")":
                break
        else:
            raise BadRecord("it is not SGF, or is cut short")
        line = "".join(pieces)
        if max(line.count(";"), line.count("[")) > MAX_VALUES:
            raise BadRecord(f"its main line is over the limit of {MAX_VALUES:,} values")
        super().__init__(f"({line})")


def split_collection(text: str) -> list[str]:
    """The games of a file that may hold several. What is left over, cut short, stays with the last."""
    starts, depth = [], 0
    for token in _TOKEN.finditer(text):
        if token[0] == "(" and depth == 0 and _GAME_START.match(text, token.start()):
            starts.append(token.start())
        depth = max(0, depth + (token[0] == "(") - (token[0] == ")"))
    return [text[start:end] for start, end in zip([0, *starts[1:]], [*starts[1:], len(text)], strict=True)]


def read_sgf(
    path: Path, before_move: int | None = None, rules: Rules = DEFAULT_RULES, komi: float = DEFAULT_KOMI
) -> GameRecord:
    """The first game in a file. `rules` and `komi` apply where it names none. Moves are counted from 1."""
    try:
        if not path.is_file():
            raise BadRecord("there is no such file")
        _check_length(path.stat().st_size)
        return _record(lambda: _MainLine.from_file(str(path)), before_move, rules, komi)
    except OSError as error:
        raise BadRecord(str(error.strerror)) from None


def parse_sgf(text: str, rules: Rules = DEFAULT_RULES, komi: float = DEFAULT_KOMI) -> GameRecord:
    _check_length(len(text))
    return _record(lambda: _MainLine.from_string(text), None, rules, komi)


def format_sgf(position: Position, info: Mapping[str, str]) -> str:
    setup, size = position.setup, (position.width, position.height)
    rules = position.rules.name
    properties = {
        "FF": 4,
        "GM": 1,
        "CA": "UTF-8",
        "SZ": str(size[0]) if size[0] == size[1] else "{}:{}".format(*size),
        "KM": f"{position.komi:.10g}",
        "RU": [_RULE_WORDS.get(rules, rules)] if rules else [],
        "HA": [position.handicap] if position.handicap or setup.black else [],
        "AB": [letters(point) for point in setup.black],
        "AW": [letters(point) for point in setup.white],
        "PL": [setup.first.letter] if setup.black or setup.white else [],
        **info,
    }
    node = root = pysgf.GoNode(properties=properties)
    for color, move in position.turns:
        node = pysgf.GoNode(node, {color.letter: "" if move is PASS else letters(move)})
    return f"{root.sgf()}\n"


def letters(point: Point) -> str:
    return chr(ord("a") + point.col) + chr(ord("a") + point.row)


def point_at(letters: str) -> Point:
    col, row = (ord(letter) - ord("a") for letter in letters)
    return Point(col, row)


def _check_length(length: int) -> None:
    if length > MAX_SGF_BYTES:
        raise BadRecord(f"it is over the limit of {MAX_SGF_BYTES >> 20} MiB")


def _record(parse: Callable[[], Any], before_move: int | None, rules: Rules, komi: float) -> GameRecord:
    try:
        root = parse().root
        if root.get_property("GM", "1").strip() not in ("1", ""):
            raise BadRecord("it records a game other than Go")
        position = _follow(root, _terms(root, rules, komi), math.inf if before_move is None else before_move - 1)
    except pysgf.ParseError as error:
        raise BadRecord(f"it is not valid SGF: {ascii(str(error))[1:-1]}") from None
    except (ValueError, IndexError, TypeError):
        raise BadRecord("it has a malformed size, point or encoding") from None
    except GobotError as error:
        raise BadRecord(str(error)) from None
    return GameRecord(position, {name: str(values[0]) for name, values in root.properties.items() if values})


def _terms(root: Any, rules: Rules, komi: float) -> Setup:
    width, height = root.board_size
    check_size(width, height)
    if stated := str(root.get_property("KM", "")).strip():
        try:
            komi = float(stated.replace(",", "."))
        except ValueError:
            raise BadRecord(f"its komi, {stated[:20]!a}, is not a number") from None
    with suppress(GobotError):
        named = rules_named(root.get_property("RU", ""))
        # Servers write Chinese for games that they play with superko.
        rules = DEFAULT_RULES if named.name == "chinese" else named
    handicap = root.handicap if root.handicap > 1 else 0
    return Setup(width, height, rules, komi, handicap=handicap if "HA" in root.properties else None)


def _follow(root: Any, terms: Setup, most_moves: float) -> Position:
    position, moves = Position.start(terms), 0
    turns: list[Turn] = []
    named_mover = None
    for node in root.nodes_in_tree:
        properties = node.properties
        if "AB" in properties or "AW" in properties or "AE" in properties:
            position, turns = _edited(position.replay(turns), node, root), []
        if "PL" in properties:
            named_mover = _COLORS.get(properties["PL"][0].strip().upper()[:1])
        for letter in (name for name in properties if name in _COLORS):
            color = _COLORS[letter]
            if moves == 0 and color is Color.WHITE and root.handicap > 1 and not position.setup.black:
                stones = fixed_handicap(root.handicap, terms.width, terms.height)
                position = Position.start(replace(terms, black=stones, first=color))
            if moves >= most_moves:
                return position.replay(turns).with_to_move(color)
            turns.append(Turn(color, _move(properties[letter][0], terms)))
            moves, named_mover = moves + 1, None
    position = position.replay(turns)
    return position.with_to_move(named_mover or position.to_move)


def _edited(position: Position, node: Any, root: Any) -> Position:
    node.parent = (
        None if node is root else root
    )  # To find the board's size, pysgf would recurse through every node above.
    changes = {
        Point(placed.coords[0], position.height - 1 - placed.coords[1]): _COLORS.get(placed.player)
        for placed in node.clear_placements + node.placements
        if placed.coords
    }
    edited = position.edited(changes)
    if edited.handicap and not position.move_count:
        return Position.start(replace(edited.setup, first=Color.WHITE))
    return edited


def _move(text: str, terms: Setup) -> Move:
    text = text.strip()
    if text.lower() in ("", "pass") or (text == "tt" and max(terms.width, terms.height) <= 19):
        return PASS
    if vertex := _VERTEX.fullmatch(text):
        return Point(COLUMN_LETTERS.index(vertex[1].upper()), terms.height - int(vertex[2]))
    return point_at(text)
