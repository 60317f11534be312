"""The words of the game: colours, points and moves."""

from enum import Enum, IntEnum
from typing import Literal, NamedTuple, TypeAlias

from gobot.errors import GobotError

MIN_SIDE = 2
MAX_SIDE = 25
USUAL_SIDES = (9, 13, 19)
COLUMN_LETTERS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"


class Color(IntEnum):
    BLACK = 1
    WHITE = 2

    @property
    def opponent(self) -> "Color":
        return Color.WHITE if self is Color.BLACK else Color.BLACK

    @property
    def letter(self) -> str:
        return self.name[0]

    @property
    def sign(self) -> int:
        """Multiplies a value that favours Black into one that favours this colour."""
        return 1 if self is Color.BLACK else -1


class Point(NamedTuple):
    """Counted from zero at the top left."""

    col: int
    row: int

    def vertex(self, height: int) -> str:
        """The name that players and GTP use, such as D4."""
        return f"{COLUMN_LETTERS[self.col]}{height - self.row}"


class Action(Enum):
    PASS = "pass"
    RESIGN = "resign"


PASS: Literal[Action.PASS] = Action.PASS
RESIGN: Literal[Action.RESIGN] = Action.RESIGN
Move: TypeAlias = Point | Literal[Action.PASS]


class Turn(NamedTuple):
    color: Color
    move: Move


class IllegalMove(GobotError):
    """A move that the rules forbid. The message says which rule."""


class InvalidSetup(GobotError):
    """A board size or a set of starting stones that cannot be played."""


def check_size(width: int, height: int) -> None:
    if not (MIN_SIDE <= width <= MAX_SIDE and MIN_SIDE <= height <= MAX_SIDE):
        raise InvalidSetup(f"a {width}x{height} board is not supported: sides run from {MIN_SIDE} to {MAX_SIDE}")
