"""A network's inputs: the 22 planes and 19 global values of KataGo's input version 7.

Planes 7, 8, 20 and 21 and globals 12 and 13 describe KataGo's own clean-up phases, and stay zero.
"""

import numpy as np

from gobot.engine.areas import SURVEY, disown_unsettled, survey_pass_alive
from gobot.engine.board import (
    BLACK,
    BOARD,
    CELLS,
    EMPTY,
    MAX_AREA,
    NOWHERE,
    WHITE,
    Board,
    liberties,
    other,
)
from gobot.engine.chance import mixed
from gobot.engine.jit import Array, Record, inlined, kernel, layout, widen
from gobot.engine.ladders import CAUGHT, LADDER_READER, STARTS_CAPTURE, mark_ladders
from gobot.engine.rules import Scoring, Tax
from gobot.engine.turns import KO, LEGAL, SIMPLE_KO, SITUATIONAL_KO, SUPERKO, give_turn, legality, take_turn

PLANES = 22
GLOBALS = 19
SYMMETRIES = 8
LADDER_HISTORY = 2
"""The planes look this many moves back, so encoding starts from a board at least that old."""

AREA_SCORING = int(Scoring.AREA)
NO_TAX, GROUP_TAX = int(Tax.NONE), int(Tax.ALL)

_ON_BOARD, OWN, ENEMY, _ONE_LIBERTY, _KO_BAN, _LAST_MOVE = 0, 1, 2, 3, 6, 9
_LADDERED, _LADDER_START, _OWN_AREA, _ENEMY_AREA = 14, 17, 18, 19
_KOMI, _SUPERKO, _KO_KIND, _SUICIDE, _TERRITORY, _SEKI_TAX, _GROUP_TAX = range(5, 12)
PASS_ENDS, _UNEVEN, _ADVANTAGE, _BUTTON, _KOMI_PARITY = range(14, 19)
_KOMI_UNIT = _KOMI_REACH = 20.0

ENCODER = layout(
    assumes_suicide=np.bool_,  # these two are set by the caller
    white_advantage=np.float32,  # how many times White's strength is to be imagined doubled
    board=(BOARD, 1),  # the position described
    bits=(np.int32, CELLS),  # one for each plane
    values=(np.float32, GLOBALS),
    legal=(np.uint8, MAX_AREA + 1),  # by point, then the pass
    reader=(LADDER_READER, 1),
    survey=(SURVEY, 1),
)


@kernel
def describe(encoder: Record, base: Board, keys: Array, turns: Array, to_move: int, resume: bool) -> bool:
    """Play packed `turns` from `base`, and fill the encoder with the position that they reach.

    Returns whether that ends the game. If so, `resume` describes it as though nobody had passed.
    """
    encoder.board[0] = base
    board, reader = encoder.board[0], encoder.reader[0]
    for cell in range(CELLS):
        encoder.bits[cell] = 0
    for played in range(len(turns) + 1):
        age = len(turns) - played
        if age == 0:
            give_turn(board, to_move)
        if age <= LADDER_HISTORY:
            mark_ladders(board, reader)
            for cell in range(CELLS):
                encoder.bits[cell] |= (reader.marks[cell] == CAUGHT) << _LADDERED + age
        if age > 0:
            take_turn(board, keys, turns[played])
    over: bool = board.passes >= 2
    if over and resume:
        board.passes = board.recent_known = 0
    _describe_points(encoder, board, keys)
    _describe_terms(encoder.values, board)
    if encoder.white_advantage:
        encoder.values[_UNEVEN] = 1.0
        encoder.values[_ADVANTAGE] = encoder.white_advantage * (0.5 if board.to_move == WHITE else -0.5)
    _describe_history(encoder, board)
    return over


@kernel
def _describe_points(encoder: Record, board: Board, keys: Array) -> None:
    bits, survey, mover = encoder.bits, encoder.survey[0], board.to_move
    if board.scoring == AREA_SCORING:
        suicide, board.suicide = board.suicide, board.suicide or encoder.assumes_suicide
        survey_pass_alive(board, survey)
        board.suicide = suicide
        if board.tax != NO_TAX:
            disown_unsettled(board, survey)
    for index in range(board.area):
        cell = widen(board.cells[index])
        verdict = legality(board, keys, cell)
        encoder.legal[index] = verdict == LEGAL
        bits[cell] |= 1 << _ON_BOARD | ((verdict == KO) | (verdict == SUPERKO)) << _KO_BAN
        bits[cell] |= (encoder.reader[0].marks[cell] == STARTS_CAPTURE) << _LADDER_START
        if board.scoring == AREA_SCORING and survey.owner[cell] != EMPTY:
            bits[cell] |= 1 << (_OWN_AREA if survey.owner[cell] == mover else _ENEMY_AREA)
        if board.head[cell] == cell:
            count = liberties(board, cell)[0]
            chain_bits = 1 << (OWN if board.color[cell] == mover else ENEMY)
            if count <= 3:
                chain_bits |= 1 << _ONE_LIBERTY + count - 1
            for _ in range(board.size[cell]):
                bits[cell] |= chain_bits
                cell = widen(board.next_stone[cell])
    encoder.legal[board.area] = True


@kernel
def _describe_terms(values: Array, board: Board) -> None:
    for index in range(GLOBALS):
        values[index] = 0.0
    komi = board.white_bonus
    if board.scoring != AREA_SCORING:
        # Territory scoring is area scoring in which each stone played costs a point.
        komi += board.lost[BLACK] - board.lost[WHITE]
        for cell in board.cells[: board.area]:
            komi += (board.color[cell] == BLACK) - (board.color[cell] == WHITE)
    reach = board.area + _KOMI_REACH
    komi = min(max(komi if board.to_move == WHITE else -komi, -reach), reach)
    values[_KOMI] = komi / _KOMI_UNIT
    if board.ko_rule != SIMPLE_KO:
        values[_SUPERKO] = 1.0
        values[_KO_KIND] = -0.5 if board.ko_rule == SITUATIONAL_KO else 0.5
    values[_SUICIDE] = board.suicide
    values[_TERRITORY] = board.scoring != AREA_SCORING
    values[_SEKI_TAX] = board.tax != NO_TAX
    values[_GROUP_TAX] = board.tax == GROUP_TAX
    values[_BUTTON] = board.button
    if board.scoring == AREA_SCORING:
        # A triangle wave that rises through zero at each komi that allows a draw.
        phase = (komi - board.area + 0.5) % 2.0
        values[_KOMI_PARITY] = 0.5 - abs(phase - 1.0)


@kernel
def _describe_history(encoder: Record, board: Board) -> None:
    known, pass_ends = board.recent_known, board.passes > 0
    # A network takes the second pass to mean counting every stone as alive. Where it does not, hide the first.
    if board.passes == 1 and board.friendly_pass and board.scoring == AREA_SCORING:
        known, pass_ends = 0, False
    elif board.passes >= 2:
        known = min(known, 1)
    encoder.values[PASS_ENDS] = pass_ends
    for age in range(known):
        if board.recent[age] == NOWHERE:
            encoder.values[age] = 1.0
        else:
            encoder.bits[board.recent[age]] |= 1 << _LAST_MOVE + age
    for plane in range(_LADDERED + known + 1, _LADDERED + LADDER_HISTORY + 1):
        for cell in range(CELLS):
            bits = encoder.bits[cell]
            encoder.bits[cell] = bits & ~(1 << plane) | (bits >> plane - 1 & 1) << plane


@inlined
def turned(index: int, width: int, height: int, symmetry: int) -> int:
    """Where a point lands under a symmetry, numbered as KataGo does. A pass stays, and only squares transpose."""
    row, col = divmod(index, width)
    if row == height:
        return index
    if symmetry & 1:
        row = height - 1 - row
    if symmetry & 2:
        col = width - 1 - col
    return col * width + row if symmetry & 4 and width == height else row * width + col


@kernel
def write_inputs(encoder: Record, symmetry: int, planes: Array, values: Array) -> None:
    """Lay the description out as one row of a batch: planes [row, col, plane] and global values."""
    board = encoder.board[0]
    for index in range(board.area):
        bits = encoder.bits[board.cells[index]]
        row, col = divmod(turned(index, board.width, board.height, symmetry), board.width)
        point = planes[row, col]
        for plane in range(PLANES):
            point[plane] = bits >> plane & 1
    for index in range(GLOBALS):
        values[index] = encoder.values[index]


@kernel
def evaluation_key(encoder: Record) -> int:
    """A hash of the description, less the order of recent moves, so that transpositions share an evaluation."""
    board = encoder.board[0]
    key = mixed(board.hash, (board.width * 32 + board.height) * 4 + other(board.to_move))
    for cell in board.empties[: board.empty_count]:
        key ^= mixed(widen(1), widen(cell) << 8) * (encoder.bits[cell] >> _KO_BAN & 1)
    for index in range(_KOMI, GLOBALS):
        key = mixed(key, int(encoder.values[index] * 1_000_000.0) + index)
    return key
