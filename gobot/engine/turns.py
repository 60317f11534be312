"""Taking turns: whose move it is, passes, and which moves the rule set allows.

A game's `keys` hold one entry for each position so far, up to `board.turn`: the stones' hash, with the side to move
in bit 0. A turn is packed into one small integer, with its colour above its cell.
"""

import numpy as np

from gobot.engine.board import (
    EMPTY,
    NOWHERE,
    RECENT_MOVES,
    WHITE,
    Board,
    add_stone,
    clear,
    hash_after,
    is_suicide,
    neighbours_of_color,
    other,
    place,
)
from gobot.engine.jit import Array, Record, inlined, kernel, layout, widen
from gobot.engine.rules import Ko

LEGAL, OCCUPIED, SUICIDE, KO, SUPERKO = range(5)
COLOR_SHIFT = 10
CELL_MASK = (1 << COLOR_SHIFT) - 1
SIMPLE_KO, SITUATIONAL_KO = int(Ko.SIMPLE), int(Ko.SITUATIONAL)

TERMS = layout(
    white_bonus=np.float64,
    width=np.uint8,
    height=np.uint8,
    first=np.uint8,
    ko_rule=np.uint8,
    scoring=np.uint8,
    tax=np.uint8,
    suicide=np.bool_,
    button=np.bool_,
    friendly_pass=np.bool_,
)


@inlined
def position_key(board: Board) -> int:
    key: int = board.hash | board.to_move - 1
    return key


@kernel
def start(board: Board, keys: Array, terms: Record, stones: Array) -> bool:
    """Begin a game. Returns whether every chain of the packed `stones` has a liberty."""
    clear(board, widen(terms.width), widen(terms.height))
    board.ko_rule, board.scoring, board.tax = terms.ko_rule, terms.scoring, terms.tax
    board.suicide, board.button, board.friendly_pass = terms.suicide, terms.button, terms.friendly_pass
    board.to_move, board.white_bonus = terms.first, terms.white_bonus
    for stone in stones:
        add_stone(board, stone & CELL_MASK, stone >> COLOR_SHIFT)
    board.turn = board.passes = board.recent_known = 0
    keys[0] = position_key(board)
    breathing = True
    for stone in stones:
        breathing &= board.contacts[board.head[stone & CELL_MASK]] != 0
    return breathing


@inlined
def give_turn(board: Board, color: int) -> None:
    """Let `color` move next. Out of turn, that lifts the ko and makes the recent moves meaningless."""
    if board.to_move != color:
        board.to_move = color
        board.ko = NOWHERE
        board.passes = board.recent_known = 0


@kernel
def advance(board: Board, keys: Array, cell: int) -> None:
    """Make a move for the side to move, without asking whether it is legal."""
    if board.passes >= 2:
        board.recent_known = 1
    if cell != NOWHERE:
        place(board, cell, board.to_move)
        board.passes = 0
    else:
        board.ko = NOWHERE
        if board.button:
            board.button = False
            board.white_bonus += 0.5 if board.to_move == WHITE else -0.5
        else:
            board.passes += 1
    for age in range(RECENT_MOVES - 1, 0, -1):
        board.recent[age] = board.recent[age - 1]
    board.recent[0] = cell
    board.recent_known = min(board.recent_known + 1, RECENT_MOVES)
    board.to_move = other(board.to_move)
    board.turn += 1
    keys[board.turn] = position_key(board)


@inlined
def take_turn(board: Board, keys: Array, turn: int) -> None:
    give_turn(board, turn >> COLOR_SHIFT)
    advance(board, keys, turn & CELL_MASK)


@kernel
def legality(board: Board, keys: Array, cell: int) -> int:
    """LEGAL, or the rule that keeps the side to move from playing on `cell`."""
    if cell == NOWHERE:
        return LEGAL
    if board.color[cell] != EMPTY:
        return OCCUPIED
    if cell == board.ko:
        return KO
    color = board.to_move
    suicide = is_suicide(board, cell, color)
    if suicide and not (board.suicide and neighbours_of_color(board, cell, color)):
        return SUICIDE
    # A stone that stays where none has ever stood makes a new position.
    if board.ko_rule == SIMPLE_KO or not (suicide or board.ever_used[cell]):
        return LEGAL
    key = hash_after(board, cell, color) | other(color) - 1
    compared = -1 if board.ko_rule == SITUATIONAL_KO else ~1
    repeats = 0
    for turn in range(board.turn + 1):
        repeats += (keys[turn] ^ key) & compared == 0
    return SUPERKO if repeats else LEGAL


@kernel
def replay(board: Board, keys: Array, turns: Array, next_color: int) -> int:
    """Play packed turns as a record gives them, then hand the move to `next_color`.

    Records hold moves that broke a ko or suicide rule, so those pass. Returns how many turns were played, which is
    fewer than all where one lands on a stone or is the suicide of a lone stone.
    """
    for index in range(len(turns)):
        cell, color = turns[index] & CELL_MASK, turns[index] >> COLOR_SHIFT
        if cell != NOWHERE and (
            board.color[cell] != EMPTY
            or (is_suicide(board, cell, color) and not neighbours_of_color(board, cell, color))
        ):
            return index
        take_turn(board, keys, turns[index])
    give_turn(board, next_color)
    return len(turns)


@kernel
def mark_legal(board: Board, keys: Array, legal: Array) -> None:
    for index in range(board.area):
        legal[index] = legality(board, keys, board.cells[index]) == LEGAL
