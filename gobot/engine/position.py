"""A game so far, as an immutable value over the board kernels."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from gobot.engine import turns as kernels
from gobot.engine.board import BOARD, NOWHERE, STRIDE, WHITE, Board, cell_at
from gobot.engine.jit import Array, Record
from gobot.engine.rules import DEFAULT_KOMI, DEFAULT_RULES, Rules
from gobot.engine.turns import CELL_MASK, COLOR_SHIFT, TERMS
from gobot.engine.values import PASS, Color, IllegalMove, InvalidSetup, Move, Point, Turn, check_size

_BROKEN_RULE = {
    kernels.OCCUPIED: "the point is occupied",
    kernels.SUICIDE: "it is suicide",
    kernels.KO: "it retakes a ko",
    kernels.SUPERKO: "it repeats an earlier position",
}


@dataclass(frozen=True)
class Setup:
    """All that is fixed before the first move."""

    width: int = 19
    height: int = 19
    rules: Rules = DEFAULT_RULES
    komi: float = DEFAULT_KOMI
    black: tuple[Point, ...] = ()
    white: tuple[Point, ...] = ()
    first: Color = Color.BLACK
    handicap: int | None = None
    """None counts the stones that Black has before White's first, as GTP controllers expect."""
    prisoners: tuple[int, int] = (0, 0)
    """Stones already captured by Black, and by White."""
    earlier: "Position | None" = field(default=None, compare=False, repr=False)
    """The game before its stones were edited. It can be written down or taken back, but play ignores it."""

    def packed_stones(self) -> Array:
        return _pack([Turn(Color.BLACK, at) for at in self.black] + [Turn(Color.WHITE, at) for at in self.white])


def cell_of(move: Move) -> int:
    return NOWHERE if move is PASS else cell_at(*move)


def move_at(cell: int) -> Move:
    return PASS if cell == NOWHERE else Point(int(cell) % STRIDE - 1, int(cell) // STRIDE - 1)


class Position:
    """Size, rules, komi, stones and history. Every change returns a new position, so threads can share one."""

    def __init__(self, setup: Setup, boards: Array, keys: Array, packed_turns: Array) -> None:
        """Use `Position.start`."""
        self.setup = setup
        self.boards = boards
        """An array of one board, which is how NumPy copies it. Like `keys`, it is for kernels to read."""
        self.keys = keys
        self.packed_turns = packed_turns

    @classmethod
    def start(cls, setup: Setup) -> "Position":
        check_size(setup.width, setup.height)
        if not math.isfinite(setup.komi):
            raise InvalidSetup(f"komi must be a number, not {setup.komi}")
        points = setup.black + setup.white
        if len(set(points)) < len(points):
            raise InvalidSetup("a point is set up twice")
        if not all(0 <= col < setup.width and 0 <= row < setup.height for col, row in points):
            raise InvalidSetup("a stone is set up off the board")
        position = cls(setup, np.zeros(1, BOARD), np.zeros(1, np.int64), _pack([]))
        if not kernels.start(position.board, position.keys, position.terms(), setup.packed_stones()):
            raise InvalidSetup("a chain is set up with no liberty")
        position.board["lost"][[Color.WHITE, Color.BLACK]] = setup.prisoners
        return position

    @classmethod
    def empty(
        cls, width: int = 19, height: int | None = None, rules: Rules = DEFAULT_RULES, komi: float = DEFAULT_KOMI
    ) -> "Position":
        return cls.start(Setup(width, width if height is None else height, rules, komi))

    @cached_property
    def board(self) -> Board:
        return self.boards[0]

    @property
    def width(self) -> int:
        return self.setup.width

    @property
    def height(self) -> int:
        return self.setup.height

    @property
    def rules(self) -> Rules:
        return self.setup.rules

    @property
    def komi(self) -> float:
        return self.setup.komi

    @property
    def to_move(self) -> Color:
        return Color(int(self.board["to_move"]))

    @property
    def move_count(self) -> int:
        return len(self.packed_turns)

    @property
    def passes(self) -> int:
        """How many passes in a row the game ends with."""
        return int(self.board["passes"])

    @property
    def is_over(self) -> bool:
        return self.passes >= 2

    @property
    def empty_count(self) -> int:
        return int(self.board["empty_count"])

    @cached_property
    def turns(self) -> tuple[Turn, ...]:
        return tuple(Turn(Color(turn >> COLOR_SHIFT), move_at(turn & CELL_MASK)) for turn in self.packed_turns.tolist())

    @cached_property
    def handicap(self) -> int:
        if self.setup.handicap is not None:
            return self.setup.handicap
        if self.setup.white:
            return 0
        whites = (self.packed_turns >> COLOR_SHIFT == WHITE).nonzero()[0][:2].tolist()
        if len(whites) == 2 and whites[1] == whites[0] + 1:  # A position is being set up, one colour at a time.
            return 0
        opening = self.packed_turns[: whites[0] if whites else None]
        stones = len(self.setup.black) + int(np.count_nonzero(opening & CELL_MASK != NOWHERE))
        return stones if stones > 1 else 0

    @cached_property
    def grid(self) -> Array:
        """Indexed [row, col]: 0 where empty, else the stone's Color."""
        cells = self.board["cells"][: self.width * self.height]
        grid: Array = self.board["color"][cells].reshape(self.height, self.width)
        grid.flags.writeable = False
        return grid

    def terms(self) -> Record:
        """The setup, less its stones, as the kernel that starts a game takes it."""
        setup, rules = self.setup, self.rules
        fields = (setup.komi + rules.compensation(self.handicap), setup.width, setup.height, setup.first, rules.ko)
        return np.array([(*fields, rules.scoring, rules.tax, rules.suicide, rules.button, rules.friendly_pass)], TERMS)[
            0
        ]

    def stones(self, color: Color) -> list[Point]:
        return points_where(self.grid == color)

    def chains(self) -> list[list[Point]]:
        by_head: dict[int, list[Point]] = {}
        for point in points_where(self.grid != 0):
            by_head.setdefault(self.board["head"][cell_of(point)], []).append(point)
        return list(by_head.values())

    def move_at_index(self, index: int) -> Move:
        """Points are numbered row by row from the top left, and the pass comes last, as in a network's policy."""
        row, col = divmod(index, self.width)
        return PASS if row == self.height else Point(col, row)

    def color_at(self, point: Point) -> Color | None:
        stone = int(self.grid[point.row, point.col])
        return Color(stone) if stone else None

    def prisoners(self, captor: Color) -> int:
        return int(self.board["lost"][captor.opponent])

    def contains(self, move: Move) -> bool:
        return move is PASS or (0 <= move.col < self.width and 0 <= move.row < self.height)

    def is_legal(self, move: Move) -> bool:
        return self._objection(move) is None

    def legal_grid(self) -> Array:
        legal = np.empty(self.width * self.height, np.bool_)
        kernels.mark_legal(self.board, self.keys, legal)
        return legal.reshape(self.height, self.width)

    def legal_points(self) -> list[Point]:
        return points_where(self.legal_grid())

    def play(self, move: Move) -> "Position":
        """The position after the side to move plays. Raises IllegalMove."""
        if objection := self._objection(move):
            raise IllegalMove(f"{self._describe(Turn(self.to_move, move))} is illegal: {objection}")
        return self.replay([Turn(self.to_move, move)])

    def replay(self, turns: Iterable[Turn]) -> "Position":
        """Follow a record, in which a colour may move twice and a ko or suicide rule may be broken.

        Raises IllegalMove for a move off the board, on a stone, or for the suicide of a lone stone.
        """
        turns = list(turns)
        for turn in turns:
            if not self.contains(turn.move):
                raise IllegalMove(f"{self._describe(turn)} is illegal: it is off the board")
        return self.replay_packed(_pack(turns), turns[-1].color.opponent) if turns else self

    def replay_packed(self, packed: Array, to_move: Color) -> "Position":
        boards = copy_boards(self.boards)
        keys = np.concatenate([self.keys, np.empty(len(packed), np.int64)])
        played = kernels.replay(boards[0], keys, packed, int(to_move))
        if played < len(packed):
            cell = packed[played] & CELL_MASK
            objection = _BROKEN_RULE[kernels.OCCUPIED if boards[0]["color"][cell] else kernels.SUICIDE]
            turn = Turn(Color(packed[played] >> COLOR_SHIFT), move_at(cell))
            raise IllegalMove(f"move {self.move_count + played + 1}, {self._describe(turn)}, is illegal: {objection}")
        after = Position(self.setup, boards, keys, np.concatenate([self.packed_turns, packed]))
        if after.handicap != self.handicap:
            boards[0]["white_bonus"] += self.rules.compensation(after.handicap) - self.rules.compensation(self.handicap)
        return after

    def with_to_move(self, color: Color) -> "Position":
        return self if color is self.to_move else self.replay_packed(_pack([]), color)

    def undo(self, count: int = 1) -> "Position":
        """The position `count` moves ago, with the colour that moved then to move."""
        if not 0 < count <= self.move_count:
            raise IllegalMove(f"cannot take back {count} of {self.move_count} moves")
        mover = Color(int(self.packed_turns[-count]) >> COLOR_SHIFT)
        return Position.start(self.setup).replay_packed(self.packed_turns[:-count], mover)

    def with_terms(self, rules: Rules | None = None, komi: float | None = None) -> "Position":
        """The same moves under other rules or komi."""
        setup = replace(self.setup, rules=rules or self.rules, komi=self.komi if komi is None else komi)
        return Position.start(setup).replay_packed(self.packed_turns, self.to_move)

    def edited(self, changes: Mapping[Point, Color | None]) -> "Position":
        """Put stones on or take them off, outside play. The history starts again from the result."""
        stones = {point: color for color in Color for point in self.stones(color)} | dict(changes)
        black, white = (tuple(sorted(point for point in stones if stones[point] is color)) for color in Color)
        handicap = self.handicap if self.move_count else self.setup.handicap
        prisoners = (self.prisoners(Color.BLACK), self.prisoners(Color.WHITE))
        setup = replace(
            self.setup, black=black, white=white, first=self.to_move, handicap=handicap, prisoners=prisoners
        )
        return Position.start(replace(setup, earlier=self) if self.move_count else setup)

    def stages(self) -> list["Position"]:
        """The game just before each edit, and then this position. Most games have only that."""
        stages = [self]
        while earlier := stages[-1].setup.earlier:
            stages.append(earlier)
        return stages[::-1]

    def turns_since(self, earlier: "Position") -> Array | None:
        """The packed turns that lead from `earlier` to here, or None if this game did not go through it."""
        shared = earlier.move_count
        if self.setup == earlier.setup and np.array_equal(self.packed_turns[:shared], earlier.packed_turns):
            return self.packed_turns[shared:]
        return None

    def _objection(self, move: Move) -> str | None:
        if not self.contains(move):
            return "it is off the board"
        return _BROKEN_RULE.get(kernels.legality(self.board, self.keys, cell_of(move)))

    def _describe(self, turn: Turn) -> str:
        move = turn.move
        where = "pass" if move is PASS else move.vertex(self.height) if self.contains(move) else str(tuple(move))
        return f"{turn.color.name.title()} {where}"

    def __str__(self) -> str:
        return "\n".join(" ".join(".XO"[stone] for stone in row) for row in self.grid)


def copy_boards(boards: Array) -> Array:
    # As bytes, because NumPy copies a structured array one field at a time.
    return boards.view(np.uint8).copy().view(BOARD)


def points_where(mask: Array) -> list[Point]:
    return [Point(col, row) for row, col in np.argwhere(mask).tolist()]


def _pack(turns: list[Turn]) -> Array:
    return np.array([color << COLOR_SHIFT | cell_of(move) for color, move in turns], np.int16)
