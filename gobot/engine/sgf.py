"""Game records: the main line of an SGF file as a position, and back."""

import codecs
import itertools
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import chardet
import pysgf

from gobot.engine.handicap import fixed_handicap
from gobot.engine.position import Position, Setup, points_where
from gobot.engine.rules import DEFAULT_KOMI, DEFAULT_RULES, Rules, rules_named
from gobot.engine.values import COLUMN_LETTERS, PASS, Color, Move, Point, Turn, check_size
from gobot.errors import GobotError

MAX_SGF_BYTES = 1 << 20
MAX_NESTING = 5_000
MAX_VALUES, MAX_NODE_VALUES = 20_000, 3_000
MAX_SETUPS = 1_000
"""Of nodes that put stones on or take them off, and of rectangles of points in them."""
_LONGEST_NODE_KEPT, _NODES_KEPT = 8, 4096
"""Most nodes are a bare move, and a board has only so many of those."""
_VALUE = r"\[(?:[^\]\\]|\\.)*+\]?"
_TOKEN = re.compile(rf"{_VALUE}|[()]", re.DOTALL)
_PIECE = re.compile(rf"{_VALUE}|[();]|[^\[();]+", re.DOTALL)
_HIDDEN_BRACKET = "\ufdd0"
"""Stands for `[` inside a value, where pysgf would take `\\] [` for the start of another."""
_UNWRITABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f\ud800-\udfff]")
_CHARSET = re.compile(rb"CA\[([\w-]{1,30})\]")
_USUAL_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1251", "gb18030", "big5hkscs", "cp932", "cp949")
_WIDER_ENCODINGS = {"gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949"}
"""Writers declare one and use the other, whose extra characters can end in the byte for `]` or a backslash."""
_ASCII_SAMPLE = rb"(;KM[-6.5]RE[B+R]C[\\\\])"
_SETUP_COLORS = {"AE": None, "AB": Color.BLACK, "AW": Color.WHITE}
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

    @property
    def move_count(self) -> int:
        """Unlike the position's, it includes moves made before stones were set up in mid-game."""
        return sum(stage.move_count for stage in self.position.stages())


class _Node(NamedTuple):
    """What a node does to the game, with points as the file spells them."""

    placed: Sequence[tuple[str, Color | None]]
    mover: str | None
    moves: Sequence[tuple[Color, str]]


class _MainLine(pysgf.GoGame):  # type: ignore[misc]
    """pysgf recurses into each variation, and copies the rest of the text at each token. It gets a node at a time."""

    SGF_PAT = re.compile(r"\(\s*+(?:;|[A-Za-z]++\s*+\[).*", re.DOTALL)

    def __init__(self, contents: str) -> None:
        if not self.SGF_PAT.match(contents):
            raise BadRecord("it is not SGF")
        first, *later = _main_line(contents)
        self.root = _parsed(first)
        self.nodes = [_node_of(self.root)]
        self.nodes += (
            _short_node(text) if len(text) <= _LONGEST_NODE_KEPT else _node_of(_parsed(text)) for text in later
        )


def _parsed(node: str) -> Any:
    return pysgf.GoGame(f"({node})").root


@lru_cache(_NODES_KEPT)
def _short_node(text: str) -> _Node:
    return _node_of(_parsed(text))


def _node_of(parsed: Any) -> _Node:
    properties = parsed.properties
    return _Node(
        [(text, color) for name, color in _SETUP_COLORS.items() if name in properties for text in properties[name]],
        properties["PL"][0] if "PL" in properties else None,
        [(_COLORS[name], text.strip()) for name in properties if name in _COLORS for text in properties[name]],
    )


def _main_line(contents: str) -> list[str]:
    """The text of each node, up to the end of the first variation."""
    nodes: list[str] = []
    pieces: list[str] = []
    depth = values = values_before = 0
    for match in _PIECE.finditer(contents):
        piece = match[0]
        if piece[0] == "[":
            pieces.append("[" + piece[1:].replace("[", _HIDDEN_BRACKET))
            values += 1
        elif piece == "(":
            depth += 1
        elif piece in ";)":
            nodes.append("".join(pieces))
            pieces, values_before = [], values
            if piece == ")":
                return [node for node in nodes if node.strip()] or [""]
        else:  # pysgf reads Black as B, as old files mean it, and so would read b as nothing.
            pieces.append(piece.upper() if piece.islower() else piece)
        if depth > MAX_NESTING:
            raise BadRecord(f"it is nested over the limit of {MAX_NESTING:,} deep")
        if values > MAX_VALUES or len(nodes) > MAX_VALUES:
            raise BadRecord(f"its main line is over the limit of {MAX_VALUES:,} values")
        if values - values_before > MAX_NODE_VALUES:
            raise BadRecord(f"a node is over the limit of {MAX_NODE_VALUES:,} values")
    raise BadRecord("it is cut short")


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
        content = path.read_bytes()
    except OSError as error:
        raise BadRecord(str(error.strerror)) from None
    return parse_sgf(content, rules, komi, before_move)


def parse_sgf(
    source: str | bytes, rules: Rules = DEFAULT_RULES, komi: float = DEFAULT_KOMI, before_move: int | None = None
) -> GameRecord:
    """As `read_sgf`, from a file's bytes or from text."""
    _check_length(len(source))
    text = decode_sgf(source) if isinstance(source, bytes) else source
    try:
        game = _MainLine.from_string(text)
        root = game.root
        if root.get_property("GM", "1").strip() not in ("1", ""):
            raise BadRecord("it records a game other than Go")
        position = _follow(game, _terms(root, rules, komi), math.inf if before_move is None else before_move - 1)
    except pysgf.ParseError as error:
        raise BadRecord(f"it is not valid SGF: {ascii(str(error))[1:-1]}") from None
    except (ValueError, IndexError, TypeError):
        raise BadRecord("it has a malformed size or point") from None
    except GobotError as error:
        raise BadRecord(str(error)) from None
    info = {name: str(values[0]).replace(_HIDDEN_BRACKET, "[") for name, values in root.properties.items() if values}
    return GameRecord(position, info)


def decode_sgf(content: bytes) -> str:
    _check_length(len(content))
    return content.decode(_encoding_of(content), "ignore")


def format_sgf(
    position: Position, info: Mapping[str, str], notes: Mapping[int, Mapping[str, str]] | None = None
) -> str:
    """`info` is for the root, and `notes` for the moves that they number from 1. Every value stays plain text."""
    stages, size = position.stages(), (position.width, position.height)
    setup = stages[0].setup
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
        **_as_text(info),
    }
    node = root = pysgf.GoNode(properties=properties)
    numbers = itertools.count(1)
    for stage in stages:
        if earlier := stage.setup.earlier:
            node = pysgf.GoNode(node, _edits(earlier, stage.undo(stage.move_count) if stage.move_count else stage))
        for color, move in stage.turns:
            note = _as_text((notes or {}).get(next(numbers), {}))
            node = pysgf.GoNode(node, {color.letter: "" if move is PASS else letters(move), **note})
    return f"{root.sgf()}\n"


def _edits(before: Position, after: Position) -> dict[str, list[str]]:
    changed = points_where(before.grid != after.grid)
    edits = {
        name: [letters(point) for point in changed if after.color_at(point) is color]
        for name, color in _SETUP_COLORS.items()
    }
    return edits | {"PL": [after.to_move.letter]}


def _as_text(properties: Mapping[str, str]) -> dict[str, str]:
    """pysgf escapes what SGF gives a meaning to. This takes out what UTF-8 or a reader in C cannot carry."""
    return {name: _UNWRITABLE.sub(" ", str(text)) for name, text in properties.items()}


def letters(point: Point) -> str:
    return chr(ord("a") + point.col) + chr(ord("a") + point.row)


def point_at(letters: str) -> Point:
    col, row = (ord(letter) - ord("a") for letter in letters)
    return Point(col, row)


def _encoding_of(content: bytes) -> str:
    """pysgf would take Latin-1 for GBK, in which an accented letter can swallow a `]`, and the moves after it."""
    if declared := _CHARSET.search(content):
        with suppress(UnicodeDecodeError):  # An editor converts a file and leaves its declaration.
            if not content.decode().isascii():
                return "utf-8"
        with suppress(LookupError, ValueError):  # The declaration was legible as ASCII, so its codec must keep ASCII.
            name = codecs.lookup(declared[1].decode()).name
            if _ASCII_SAMPLE.decode(name, "ignore") == _ASCII_SAMPLE.decode():
                return _WIDER_ENCODINGS.get(name, name)
    return chardet.detect(content, max_bytes=MAX_SGF_BYTES, include_encodings=_USUAL_ENCODINGS)["encoding"] or "utf-8"


def _check_length(length: int) -> None:
    if length > MAX_SGF_BYTES:
        raise BadRecord(f"it is over the limit of {MAX_SGF_BYTES >> 20} MiB")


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


def _follow(game: _MainLine, terms: Setup, most_moves: float) -> Position:
    position, count, handicap = Position.start(terms), 0, game.root.handicap
    turns: list[Turn] = []
    named_mover, setups = None, 0
    for placed, mover, moves in game.nodes:
        if placed:
            setups += 1 + sum(":" in text for text, _ in placed)
            if setups > MAX_SETUPS:
                raise BadRecord(f"it is over the limit of {MAX_SETUPS:,} setups")
            changes = {point: color for text, color in placed for point in _points(text, terms)}
            position, turns = _edited(position.replay(turns), changes), []
        if mover is not None:
            named_mover = _COLORS.get(mover.strip().upper()[:1])
        for color, text in moves:
            if count == 0 and color is Color.WHITE and handicap > 1 and not position.setup.black:
                stones = fixed_handicap(handicap, terms.width, terms.height)
                position = Position.start(replace(terms, black=stones, first=color))
            if count >= most_moves:
                return position.replay(turns).with_to_move(color)
            turns.append(Turn(color, _move(text, terms.width, terms.height)))
            count, named_mover = count + 1, None
    position = position.replay(turns)
    return position.with_to_move(named_mover or position.to_move)


def _edited(position: Position, changes: Mapping[Point, Color | None]) -> Position:
    edited = position.edited(changes)
    if edited.handicap and not position.move_count:
        return Position.start(replace(edited.setup, first=Color.WHITE))
    return edited


def _points(text: str, terms: Setup) -> list[Point]:
    """One point, or the rectangle between two."""
    ends = (_move(part.strip(), terms.width, terms.height) for part in text.split(":", 1))
    corners = [move for move in ends if move is not PASS]
    if not all(0 <= col < terms.width and 0 <= row < terms.height for col, row in corners):
        raise BadRecord("a stone is set up off the board")
    if not corners:
        return []
    cols, rows = (range(min(values), max(values) + 1) for values in zip(*corners, strict=True))
    return [Point(col, row) for col in cols for row in rows]


@lru_cache(_NODES_KEPT)
def _move(text: str, width: int, height: int) -> Move:
    text = text.lower()
    if text in ("", "pass") or (text == "tt" and max(width, height) <= 19):
        return PASS
    if vertex := _VERTEX.fullmatch(text):
        return Point(COLUMN_LETTERS.index(vertex[1].upper()), height - int(vertex[2]))
    return point_at(text)
