"""GTP's lines and values, as text in and text out."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gobot.engine.agent import Choice
from gobot.engine.values import COLUMN_LETTERS, PASS, RESIGN, Color, Move, Point, Turn
from gobot.errors import GobotError

_CONTROL_CHARACTERS = dict.fromkeys([*range(9), *range(11, 32), 127]) | {ord("\t"): " "}
_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")
_FLOAT = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_VERTEX = re.compile(r"([A-HJ-Za-hj-z])([0-9]{1,2})")
_COLORS = {"b": Color.BLACK, "black": Color.BLACK, "w": Color.WHITE, "white": Color.WHITE}


class Failure(GobotError):
    """A command's `?` reply."""


class BadSyntax(Failure):
    def __init__(self, detail: str) -> None:
        super().__init__(f"syntax error: {detail}")


@dataclass(frozen=True)
class Command:
    id: str
    """As it was sent, or empty."""
    name: str
    arguments: tuple[str, ...]


def parse_command(line: str) -> Command | None:
    """None for a line that gets no reply."""
    words = [word for word in line.translate(_CONTROL_CHARACTERS).partition("#")[0].rstrip("\n").split(" ") if word]
    if not words:
        return None
    identifier = words.pop(0) if words[0].isascii() and words[0].isdigit() else ""
    return Command(identifier, words[0] if words else "", tuple(words[1:]))


def format_reply(identifier: str, text: str, success: bool = True) -> str:
    # An empty line would end the reply early.
    first, *rest = text.split("\n")
    body = "\n".join([first, *filter(None, rest)])
    return f"{'=' if success else '?'}{identifier} {body}\n\n"


def is_int(word: str) -> bool:
    return bool(_INTEGER.fullmatch(word))


def parse_int(word: str) -> int:
    if not is_int(word):
        raise BadSyntax(f"{_quoted(word)} is not an integer")
    return int(word)


def parse_count(word: str) -> int:
    if (count := parse_int(word)) < 0:
        raise BadSyntax(f"{_quoted(word)} is negative")
    return count


def parse_float(word: str) -> float:
    if not (_FLOAT.fullmatch(word) and math.isfinite(float(word))):
        raise BadSyntax(f"{_quoted(word)} is not a number")
    return float(word)


def parse_seconds(word: str) -> float:
    if (seconds := parse_float(word)) < 0:
        raise BadSyntax("times cannot be negative")
    return seconds


def parse_bool(word: str) -> bool:
    if word.lower() not in ("true", "false"):
        raise BadSyntax(f"{_quoted(word)} is not true or false")
    return word.lower() == "true"


def parse_color(word: str) -> Color:
    if not is_color(word):
        raise BadSyntax(f"{_quoted(word)} is not a colour")
    return _COLORS[word.lower()]


def is_color(word: str) -> bool:
    return word.lower() in _COLORS


def parse_move(word: str, height: int) -> Move:
    """The point may be off the board."""
    if word.lower() == "pass":
        return PASS
    vertex = _VERTEX.fullmatch(word)
    if not vertex:
        raise BadSyntax(f"{_quoted(word)} is not a vertex")
    return Point(COLUMN_LETTERS.index(vertex[1].upper()), height - int(vertex[2]))


def parse_turns(words: Sequence[str], height: int) -> list[Turn]:
    if len(words) % 2:
        raise BadSyntax("expected pairs of a colour and a vertex")
    pairs = zip(words[::2], words[1::2], strict=True)
    return [Turn(parse_color(color), parse_move(vertex, height)) for color, vertex in pairs]


def format_choice(choice: Choice, height: int) -> str:
    return "resign" if choice.move is RESIGN else format_move(choice.move, height)


def format_move(move: Move, height: int) -> str:
    return "pass" if move is PASS else move.vertex(height)


def format_moves(moves: Iterable[Move], height: int) -> str:
    return " ".join(format_move(move, height) for move in moves)


def _quoted(word: str) -> str:
    return ascii(word[:20])
