"""Reads ladders. The definition is the one that KataGo's networks were trained on: any ko counts for the defender."""

import numpy as np

from gobot.engine.board import (
    BOARD,
    CELLS,
    EDGE,
    EMPTY,
    NOWHERE,
    SIDES,
    STRIDE,
    Board,
    in_atari,
    is_stone,
    is_suicide,
    last_liberty,
    liberties,
    neighbours_of_color,
    other,
    place,
)
from gobot.engine.jit import Record, inlined, kernel, layout, widen

CAUGHT, STARTS_CAPTURE = 1, 2
_MAX_FORKS = 48
_MAX_OPTIONS = 24
_MAX_MOVES_READ = 25_000

# Only forks are kept on the stack. A plain ladder has none, and is read to its end on the one working board.
LADDER_READER = layout(
    marks=(np.uint8, CELLS),  # the result
    boards=(BOARD, _MAX_FORKS + 1),  # the working board, then one for each fork
    options=(np.int64, (_MAX_FORKS + 1, _MAX_OPTIONS)),
    options_left=(np.int64, _MAX_FORKS + 1),
    defending=(np.uint8, _MAX_FORKS + 1),
)


@kernel
def mark_ladders(board: Board, reader: Record) -> None:
    """Mark chains that are CAUGHT, and each move of the side to move that STARTS_CAPTURE of one with two liberties."""
    for cell in range(CELLS):
        reader.marks[cell] = 0
    for index in range(board.area):
        head = widen(board.cells[index])
        if board.head[head] != head:
            continue
        count, first, second = liberties(board, head)
        attacker = other(board.color[head])
        caught = False
        if count == 1:
            reader.boards[0] = board
            caught = _cannot_escape(reader, head)
        elif count == 2:
            for atari in (first, second):
                if _can_play(board, atari, attacker):
                    reader.boards[0] = board
                    _place(reader.boards[0], atari, attacker)
                    if _cannot_escape(reader, head):
                        caught = True
                        if attacker == board.to_move:
                            reader.marks[atari] = STARTS_CAPTURE
        if caught:
            stone = head
            for _ in range(board.size[head]):
                reader.marks[stone] = CAUGHT
                stone = board.next_stone[stone]


@kernel
def _place(board: Board, cell: int, color: int) -> None:
    place(board, cell, color)


@kernel
def _can_play(board: Board, cell: int, color: int) -> bool:
    return cell != board.ko and not is_suicide(board, cell, color)


@kernel
def _cannot_escape(reader: Record, stone: int) -> bool:
    """Whether the chain on the working board is captured though its owner moves first."""
    board = reader.boards[0]
    board.ko = NOWHERE
    defender = widen(board.color[stone])
    defending, forks = True, 0
    for _ in range(_MAX_MOVES_READ):
        if forks == _MAX_FORKS:
            break
        options = reader.options[forks + 1]
        count, caught = _escapes(board, stone, options) if defending else _ataris(board, stone, options)
        if count > 1:
            forks += 1
            reader.boards[forks] = board
            reader.options_left[forks], reader.defending[forks] = count - 1, defending
        if count > 0:
            move = options[count - 1]
        else:
            while forks > 0 and reader.defending[forks] != caught:
                forks -= 1
            if forks == 0:
                return caught
            reader.boards[0] = reader.boards[forks]
            reader.options_left[forks] -= 1
            move, defending = reader.options[forks, reader.options_left[forks]], reader.defending[forks] != 0
            if reader.options_left[forks] == 0:
                forks -= 1
        _place(board, move, defender if defending else other(defender))
        defending = not defending
    return False


@kernel
def _escapes(board: Board, stone: int, options: Record) -> tuple[int, bool]:
    """List the defender's tries, the likeliest last. With none, the flag says whether the chain is caught."""
    if board.ko != NOWHERE or not in_atari(board, stone):
        return 0, False
    defender, count = widen(board.color[stone]), 0
    if _can_play(board, last_liberty(board, stone), defender):
        options[0], count = last_liberty(board, stone), 1
    return _add_captures(board, stone, options, count), True


@kernel
def _add_captures(board: Board, stone: int, options: Record, count: int) -> int:
    attacker = other(board.color[stone])
    for _ in range(board.size[board.head[stone]]):
        for step in SIDES:
            if board.color[stone + step] == attacker and in_atari(board, stone + step):
                capture, listed = last_liberty(board, stone + step), False
                for index in range(count):
                    listed |= options[index] == capture
                if not listed and count < _MAX_OPTIONS:
                    options[count] = capture
                    count += 1
        stone = board.next_stone[stone]
    return count


@kernel
def _ataris(board: Board, stone: int, options: Record) -> tuple[int, bool]:
    """List the attacker's tries, the likeliest last. With none, the flag says whether the chain is caught."""
    count, narrow, wide = liberties(board, stone)
    if count != 2:
        return 0, count < 2
    if _dies_in_double_ko(board, stone, narrow, wide, options):
        return 0, True
    if neighbours_of_color(board, narrow, EMPTY) > neighbours_of_color(board, wide, EMPTY):
        narrow, wide = wide, narrow
    apart = abs(narrow - wide) != 1 and abs(narrow - wide) != STRIDE
    count = 0
    for atari, way_out in ((narrow, wide), (wide, narrow)):
        runs_free = apart and neighbours_of_color(board, way_out, EMPTY) >= 3
        if not runs_free and _can_play(board, atari, other(board.color[stone])):
            options[count] = atari
            count += 1
    return count, False


@inlined
def _dies_in_double_ko(board: Board, stone: int, first: int, second: int, spare: Record) -> bool:
    return (
        _is_futile_ko_mouth(board, stone, first, second)
        and _is_futile_ko_mouth(board, stone, second, first)
        and _add_captures(board, stone, spare, widen(0)) == 0
    )


@kernel
def _is_futile_ko_mouth(board: Board, stone: int, mouth: int, other_mouth: int) -> bool:
    """Whether the attacker can take a ko at `mouth`, and connecting there leaves the defender two liberties at most."""
    takeable, gained = 0, NOWHERE
    for step in SIDES:
        near = mouth + step
        if board.color[near] == EDGE:
            continue
        if not is_stone(board.color[near]) or board.color[near] != board.color[stone]:
            return False
        if in_atari(board, near):
            takeable += board.size[board.head[near]]
        for _ in range(board.size[board.head[near]]):
            for onward in SIDES:
                liberty = near + onward
                if board.color[liberty] == EMPTY and liberty != mouth and liberty != other_mouth:
                    if gained != NOWHERE and gained != liberty:
                        return False
                    gained = liberty
            near = board.next_stone[near]
    return takeable == 1
