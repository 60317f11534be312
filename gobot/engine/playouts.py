"""Light playouts: uniformly random games in which nobody fills an own eye.

Those that judge a finished game also keep out of self-atari, so that a seki stands.
"""

import numpy as np

from gobot.engine.board import (
    BLACK,
    BOARD,
    CELLS,
    EMPTY,
    NOWHERE,
    SIDES,
    WHITE,
    Board,
    in_atari,
    is_eye,
    is_suicide,
    liberties,
    neighbours_of_color,
    other,
    place,
)
from gobot.engine.chance import random_below
from gobot.engine.jit import Array, Record, inlined, kernel, layout, new_record, widen
from gobot.engine.position import Position
from gobot.engine.values import PASS, Move

_MOVES_PER_POINT = 3
"""Playouts obey only simple ko, so this bounds the rare endless one."""
_LARGEST_KILLING_SHAPE = 6

PLAYOUT = layout(
    board=(BOARD, 1),
    random=np.uint64,
    trial=(BOARD, 1),
    vital=(np.int64, 3),  # by colour: where to play once the stones that it gave up inside an eye are taken
    first_player=(np.uint8, CELLS),  # the colour that played on each cell first
)


@inlined
def is_sensible(board: Board, cell: int, color: int) -> bool:
    """Whether an empty cell is no own eye, simple ko or suicide."""
    return neighbours_of_color(board, cell, EMPTY) > 0 or not (
        is_eye(board, cell, color) or cell == board.ko or is_suicide(board, cell, color)
    )


@kernel
def _throws_stones_away(playout: Record, board: Board, cell: int, color: int) -> bool:
    """Whether a move puts own stones into atari, other than to capture or to fill an enemy's last eye and kill."""
    if neighbours_of_color(board, cell, EMPTY) > 1 or not neighbours_of_color(board, cell, color):
        return False
    for step in SIDES:
        near = cell + step
        if board.color[near] == other(color) and in_atari(board, near):
            return False
        if board.color[near] == color and liberties(board, near)[0] > 2:
            return False
    playout.trial[0] = board
    trial = playout.trial[0]
    place(trial, cell, color)
    if not in_atari(trial, cell):
        return False
    vital = _vital_point(trial, cell)
    if vital != NOWHERE:
        playout.vital[color] = vital
    return vital == NOWHERE


@inlined
def _vital_point(board: Board, stone: int) -> int:
    """Of a chain in a killing shape, with every enemy chain around it in atari. NOWHERE for any other."""
    color, size = board.color[stone], board.size[board.head[stone]]
    if size > _LARGEST_KILLING_SHAPE:
        return NOWHERE
    links = most_links = centre = 0
    for _ in range(size):
        for step in SIDES:
            if board.color[stone + step] == other(color) and not in_atari(board, stone + step):
                return NOWHERE
        own = neighbours_of_color(board, stone, color)
        links += own
        if own > most_links:
            most_links, centre = own, stone
        stone = board.next_stone[stone]
    # The centre of such a shape touches every other point, but for the far corner of a square.
    has_square = links >= 2 * size
    return centre if most_links + has_square >= size - 1 else NOWHERE


@inlined
def _random_cell(playout: Record, board: Board, color: int, keeps_seki: bool) -> int:
    vital: int = playout.vital[color]
    if keeps_seki and board.color[vital] == EMPTY and is_sensible(board, vital, color):
        playout.vital[color] = NOWHERE
        return vital
    count = board.empty_count
    slot = random_below(playout, count)
    for _ in range(count):
        cell: int = widen(board.empties[slot])
        if is_sensible(board, cell, color) and not (keeps_seki and _throws_stones_away(playout, board, cell, color)):
            return cell
        slot = slot + 1 if slot + 1 < count else 0
    return NOWHERE


@kernel
def play_out(playout: Record) -> int:
    """Finish the game on the playout's board. Returns Black's area less White's."""
    return _finish(playout, False)


@inlined
def _finish(playout: Record, keeps_seki: bool) -> int:
    """Inlined, so that a search pays nothing for what only judging needs."""
    board = playout.board[0]
    color, passes = board.to_move, 0
    for _ in range(_MOVES_PER_POINT * board.area):
        cell = _random_cell(playout, board, color, keeps_seki)
        if cell == NOWHERE:
            board.ko = NOWHERE
            passes += 1
            if passes == 2:
                break
        else:
            passes = 0
            place(board, cell, color)
            first = playout.first_player[cell]
            playout.first_player[cell] = first if first else color
        color = other(color)
    balance = 0
    for row_cell in range(board.cells[0], board.cells[board.area - 1] + 1):
        balance += (board.color[row_cell] == BLACK) - (board.color[row_cell] == WHITE)
    for eye in board.empties[: board.empty_count]:
        balance += _eye_owner(board, eye)
    return balance


@inlined
def _eye_owner(board: Board, cell: int) -> int:
    return (neighbours_of_color(board, cell, WHITE) == 0) - (neighbours_of_color(board, cell, BLACK) == 0)


@inlined
def final_owner(board: Board, cell: int) -> int:
    """After a playout: +1 for Black, -1 for White."""
    return _eye_owner(board, cell) if board.color[cell] == EMPTY else 1 if board.color[cell] == BLACK else -1


@kernel
def _sum_ownership(playout: Record, start: Board, games: int, totals: Array) -> None:
    board = playout.board[0]
    for game in range(games):
        playout.board[0] = start
        board.to_move, board.ko = BLACK + game % 2, NOWHERE
        playout.vital[BLACK] = playout.vital[WHITE] = NOWHERE
        _finish(playout, True)
        for index in range(board.area):
            totals[index] += final_owner(board, board.cells[index])


def playout_ownership(position: Position, games: int = 500) -> Array:
    """Who ends up with each point in random games, from +1 for Black to -1 for White."""
    totals = np.zeros(position.width * position.height)
    _sum_ownership(new_record(PLAYOUT), position.board, games, totals)
    return (totals / games).reshape(position.height, position.width)


@kernel
def _mark_eyes(board: Board, eyes: Array) -> None:
    for index in range(board.area):
        eyes[index] = is_eye(board, board.cells[index], board.to_move)


def sensible_grid(position: Position) -> Array:
    """Where the side to move can play legally without filling an own eye."""
    eyes = np.empty(position.width * position.height, np.bool_)
    _mark_eyes(position.board, eyes)
    sensible: Array = position.legal_grid() & ~eyes.reshape(position.height, position.width)
    return sensible


def random_move(position: Position, rng: np.random.Generator) -> Move:
    indices = np.flatnonzero(sensible_grid(position))
    return position.move_at_index(int(rng.choice(indices))) if len(indices) else PASS
