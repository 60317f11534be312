"""Stones, chains and captures.

A board is one record of fixed size, so boards of any shape share the same compiled code. Its cells form a grid with a
border of EDGE all round, and the stones of a chain form a ring through `next_stone`.
"""

from typing import TypeAlias

import numpy as np

from gobot.engine.jit import Record, inlined, kernel, layout
from gobot.engine.values import MAX_SIDE

Board: TypeAlias = Record

EMPTY, BLACK, WHITE, EDGE = 0, 1, 2, 3
STRIDE = MAX_SIDE + 1
CELLS = (MAX_SIDE + 2) * STRIDE + 2
MAX_AREA = MAX_SIDE * MAX_SIDE
NOWHERE = 0
"""A border cell, which stands for a pass and for the absence of a ko."""
SIDES = (-STRIDE, -1, 1, STRIDE)
CORNERS = (-STRIDE - 1, -STRIDE + 1, STRIDE - 1, STRIDE + 1)
RECENT_MOVES = 5

BOARD = layout(
    hash=np.int64,
    width=np.int64,
    height=np.int64,
    area=np.int64,
    empty_count=np.int64,
    ko=np.int64,
    lost=(np.int64, 3),  # stones taken off the board, by their colour
    # What follows, down to the arrays, belongs to gobot.engine.turns.
    to_move=np.int64,
    turn=np.int64,
    passes=np.int64,
    recent=(np.int64, RECENT_MOVES),  # the latest first
    recent_known=np.int64,  # how many of them alternate in colour
    ko_rule=np.int64,
    scoring=np.int64,
    tax=np.int64,
    suicide=np.bool_,
    button=np.bool_,  # still there to be taken
    friendly_pass=np.bool_,
    white_bonus=np.float64,  # komi, handicap compensation and the button
    contacts=(np.int64, CELLS),  # by head
    head=(np.uint16, CELLS),
    next_stone=(np.uint16, CELLS),
    size=(np.uint16, CELLS),  # by head
    empty_slot=(np.uint16, CELLS),
    empties=(np.uint16, MAX_AREA),
    cells=(np.uint16, MAX_AREA),  # the points, row by row from the top left
    color=(np.uint8, CELLS),
    ever_used=(np.uint8, CELLS),
)

# Bit 0 is left clear for the side to move.
ZOBRIST = np.random.default_rng(19).integers(-(2**63), 2**63, (3, CELLS)) & ~1

# A chain's contacts with empty cells are summed in one integer: their count, their cells and the cells' squares.
# All contacts are with one cell, which is atari, exactly when count * squares == sum ** 2.
_SUM_SHIFT, _SQUARES_SHIFT = 11, 31
_COUNT_MASK, _SUM_MASK = (1 << _SUM_SHIFT) - 1, (1 << _SQUARES_SHIFT - _SUM_SHIFT) - 1
_CONTACT = np.array([1 + (cell << _SUM_SHIFT) + (cell * cell << _SQUARES_SHIFT) for cell in range(CELLS)], np.int64)


def cell_at(col: int, row: int) -> int:
    return (row + 1) * STRIDE + col + 1


@inlined
def point_index(board: Board, cell: int) -> int:
    """Where a cell comes in `board.cells`. A pass comes after them all."""
    index: int = board.area if cell == NOWHERE else (cell // STRIDE - 1) * board.width + cell % STRIDE - 1
    return index


@inlined
def other(color: int) -> int:
    return BLACK + WHITE - color


@inlined
def is_stone(color: int) -> bool:
    return BLACK <= color <= WHITE


@kernel
def clear(board: Board, width: int, height: int) -> None:
    board.width, board.height, board.area = width, height, width * height
    board.hash = board.empty_count = 0
    board.ko = NOWHERE
    for color in range(3):
        board.lost[color] = 0
    for cell in range(CELLS):
        board.color[cell] = EDGE
        board.head[cell] = NOWHERE
        board.ever_used[cell] = False
    for index in range(board.area):
        cell = (index // width + 1) * STRIDE + index % width + 1
        board.cells[index] = cell
        _vacate(board, cell)


@inlined
def _vacate(board: Board, cell: int) -> None:
    board.color[cell] = EMPTY
    board.head[cell] = NOWHERE
    board.empty_slot[cell] = board.empty_count
    board.empties[board.empty_count] = cell
    board.empty_count += 1


@inlined
def in_atari(board: Board, stone: int) -> bool:
    contacts: int = board.contacts[board.head[stone]]
    total = contacts >> _SUM_SHIFT & _SUM_MASK
    return (contacts & _COUNT_MASK) * (contacts >> _SQUARES_SHIFT) == total * total


@inlined
def last_liberty(board: Board, stone: int) -> int:
    """Of a chain in atari."""
    contacts: int = board.contacts[board.head[stone]]
    return (contacts >> _SUM_SHIFT & _SUM_MASK) // (contacts & _COUNT_MASK)


@kernel
def liberties(board: Board, stone: int) -> tuple[int, int, int]:
    """How many liberties the chain has, counted up to four, and the first two of them."""
    count = first = second = third = 0
    cell = stone
    while True:
        for step in SIDES:
            near = cell + step
            if board.color[near] == EMPTY and near != first and near != second and near != third:
                count += 1
                if count == 1:
                    first = near
                elif count == 2:
                    second = near
                elif count == 3:
                    third = near
                else:
                    return count, first, second
        cell = board.next_stone[cell]
        if cell == stone:
            return count, first, second


@inlined
def neighbours_of_color(board: Board, cell: int, color: int) -> int:
    colors = board.color
    count: int = (
        (colors[cell - STRIDE] == color)
        + (colors[cell - 1] == color)
        + (colors[cell + 1] == color)
        + (colors[cell + STRIDE] == color)
    )
    return count


@inlined
def is_suicide(board: Board, cell: int, color: int) -> bool:
    if neighbours_of_color(board, cell, EMPTY):
        return False
    for step in SIDES:
        near = board.color[cell + step]
        if near != EDGE and (near == color) != in_atari(board, cell + step):
            return False
    return True


@inlined
def is_eye(board: Board, cell: int, color: int) -> bool:
    """Whether an empty cell is walled in by `color`, with too few enemy diagonals to make the eye false."""
    edges = neighbours_of_color(board, cell, EDGE)
    if edges + neighbours_of_color(board, cell, color) < 4:
        return False
    flaws = min(edges, 1)
    for step in CORNERS:
        flaws += board.color[cell + step] == other(color)
    return flaws < 2


@inlined
def add_stone(board: Board, cell: int, color: int) -> None:
    """Put a stone down and join it to its neighbours, capturing nothing."""
    board.empty_count -= 1
    moved, slot = board.empties[board.empty_count], board.empty_slot[cell]
    board.empties[slot], board.empty_slot[moved] = moved, slot
    board.color[cell] = color
    board.ever_used[cell] = True
    board.hash ^= ZOBRIST[color, cell]
    board.head[cell] = board.next_stone[cell] = cell
    board.size[cell] = 1
    contacts = 0
    for step in SIDES:
        near = cell + step
        contacts += _CONTACT[near] * (board.color[near] == EMPTY)
        # Empty and border cells have the head NOWHERE, whose sum is never read. That saves a branch.
        board.contacts[board.head[near]] -= _CONTACT[cell]
    board.contacts[NOWHERE] = 0
    board.contacts[cell] = contacts
    for step in SIDES:
        near = cell + step
        if board.color[near] == color and board.head[near] != board.head[cell]:
            _join(board, board.head[near], board.head[cell])


@inlined
def _join(board: Board, kept: int, absorbed: int) -> None:
    if board.size[kept] < board.size[absorbed]:
        kept, absorbed = absorbed, kept
    board.size[kept] += board.size[absorbed]
    board.contacts[kept] += board.contacts[absorbed]
    cell = absorbed
    for _ in range(board.size[absorbed]):
        board.head[cell] = kept
        cell = board.next_stone[cell]
    board.next_stone[kept], board.next_stone[absorbed] = board.next_stone[absorbed], board.next_stone[kept]


@kernel
def remove_chain(board: Board, stone: int) -> int:
    """Take a chain off the board as prisoners, and return its size."""
    color = board.color[stone]
    size: int = board.size[board.head[stone]]
    for _ in range(size):
        board.hash ^= ZOBRIST[color, stone]
        _vacate(board, stone)
        for step in SIDES:
            board.contacts[board.head[stone + step]] += _CONTACT[stone]
        board.contacts[NOWHERE] = 0
        stone = board.next_stone[stone]
    board.lost[color] += size
    return size


@inlined
def place(board: Board, cell: int, color: int) -> None:
    """Play a stone on an empty cell, with its captures or its suicide, and note any ko that it makes."""
    add_stone(board, cell, color)
    captured, ko = 0, NOWHERE
    for step in SIDES:
        near = cell + step
        if (board.color[near] == other(color)) & (board.contacts[board.head[near]] == 0):
            captured += remove_chain(board, near)
            ko = near
    head = board.head[cell]
    board.ko = ko if captured == 1 and board.size[head] == 1 and in_atari(board, cell) else NOWHERE
    if board.contacts[head] == 0:
        remove_chain(board, cell)


@kernel
def hash_after(board: Board, cell: int, color: int) -> int:
    """The hash that `place` would leave."""
    suicide = is_suicide(board, cell, color)
    doomed = color if suicide else other(color)
    result: int = board.hash if suicide else board.hash ^ ZOBRIST[color, cell]
    for side in range(4):
        stone = cell + SIDES[side]
        if board.color[stone] != doomed or not in_atari(board, stone):
            continue
        counted = False
        for earlier in range(side):
            counted |= board.head[cell + SIDES[earlier]] == board.head[stone]
        if not counted:
            for _ in range(board.size[board.head[stone]]):
                result ^= ZOBRIST[doomed, stone]
                stone = board.next_stone[stone]
    return result
