"""Light playouts: uniformly random games in which nobody fills an own eye."""

import numpy as np

from gobot.engine.board import (
    BLACK,
    BOARD,
    CELLS,
    EMPTY,
    NOWHERE,
    WHITE,
    Board,
    is_eye,
    is_suicide,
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

PLAYOUT = layout(
    board=(BOARD, 1),
    random=np.uint64,
    first_player=(np.uint8, CELLS),  # the colour that played on each cell first
)


@inlined
def is_sensible(board: Board, cell: int, color: int) -> bool:
    """Whether an empty cell is no own eye, simple ko or suicide."""
    return neighbours_of_color(board, cell, EMPTY) > 0 or not (
        is_eye(board, cell, color) or cell == board.ko or is_suicide(board, cell, color)
    )


@inlined
def _random_cell(playout: Record, board: Board, color: int) -> int:
    count = board.empty_count
    slot = random_below(playout, count)
    for _ in range(count):
        cell: int = widen(board.empties[slot])
        if is_sensible(board, cell, color):
            return cell
        slot = slot + 1 if slot + 1 < count else 0
    return NOWHERE


@kernel
def play_out(playout: Record) -> int:
    """Finish the game on the playout's board. Returns Black's area less White's."""
    board = playout.board[0]
    color, passes = board.to_move, 0
    for _ in range(_MOVES_PER_POINT * board.area):
        cell = _random_cell(playout, board, color)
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
        play_out(playout)
        for index in range(board.area):
            totals[index] += final_owner(board, board.cells[index])


def playout_ownership(position: Position, games: int = 1000) -> Array:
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
