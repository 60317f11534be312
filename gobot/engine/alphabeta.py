"""Minimax to a given depth, with alpha-beta pruning and a transposition table as options.

The recursion is an explicit stack, so that a search can pause after any number of nodes. Values are the mover's, in
sixteenths of a point of area, without komi. A value is `proven` if no line behind it was cut short by the depth.

Under superko a value can depend on how its position was reached. It cannot if every position searched below has more
stones than any position before it, since none of them can then be a repetition. Only such values enter the table,
and they are reused only where the same holds. Best moves are shared freely, since they only order the search.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gobot.engine.agent import Lead
from gobot.engine.areas import SURVEY, survey_pass_alive, survey_plain
from gobot.engine.board import (
    BLACK,
    BOARD,
    EDGE,
    EMPTY,
    MAX_AREA,
    NOWHERE,
    SIDES,
    WHITE,
    Board,
    in_atari,
    is_eye,
    is_stone,
    is_suicide,
    neighbours_of_color,
    other,
)
from gobot.engine.chance import mixed
from gobot.engine.jit import Array, Record, inlined, kernel, layout, widen
from gobot.engine.position import Position, move_at
from gobot.engine.turns import LEGAL, SUPERKO, advance, legality, position_key
from gobot.engine.values import Move

MAX_DEPTH = 200
_POINT = 16
_INFINITY = 1 << 20
_TABLE_ENTRIES = 1 << 18
_POINTS_PER_SLICE = 200_000
_LARGEST_SOLVABLE_AREA = 25
_UNUSABLE, _EXACT, _AT_LEAST, _AT_MOST = range(4)

_ENTRY = layout(key=np.int64, value=np.int16, move=np.int16, fewest=np.int16, depth=np.uint8, bound=np.uint8)
_PROVEN_DEPTH = 255
_FRAME = layout(
    board=(BOARD, 1),
    most_before=np.int64,  # stones in any earlier position
    fewest=np.int64,  # stones in any position searched below
    first_alpha=np.int64,
    alpha=np.int64,
    beta=np.int64,
    value=np.int64,
    best=np.int64,
    proven=np.bool_,
    tried=np.int64,
    count=np.int64,
    moves=(np.int64, MAX_AREA + 1),  # each is its priority above its cell
)
_SEARCH = layout(depth=np.int64, ply=np.int64, nodes=np.int64, pruning=np.bool_, use_table=np.bool_, survey=(SURVEY, 1))
_PRIORITY_SHIFT = 10
_CELL_MASK = (1 << _PRIORITY_SHIFT) - 1


@dataclass(frozen=True)
class Outcome:
    move: Move
    lead: Lead
    """By area, with komi."""
    proven: bool


class Minimax:
    def __init__(self, position: Position, pruning: bool = True, table: bool = True) -> None:
        self._position = position
        self._searches, self._frames = np.zeros(1, _SEARCH), np.zeros(MAX_DEPTH + 1, _FRAME)
        self._searches["pruning"], self._searches["use_table"] = pruning, table
        self._table = np.zeros(_TABLE_ENTRIES if table else 1, _ENTRY)
        self._keys = np.concatenate([position.keys, np.empty(MAX_DEPTH + 1, np.int64)])
        # No earlier position can have had more stones than are on the board now and have ever been captured.
        self._most_before = position.width * position.height - position.empty_count + int(position.board["lost"].sum())

    @property
    def nodes(self) -> int:
        return int(self._searches["nodes"][0])

    def search(self, depth: int, node_limit: int, should_stop: Callable[[], bool]) -> Outcome | None:
        """The result at `depth`, or None if stopped first."""
        position = self._position
        _begin(self._searches, self._frames, self._table, self._keys, position.boards, depth, self._most_before)
        longest = _POINTS_PER_SLICE // (position.width * position.height)
        while not _resume(self._searches, self._frames, self._table, self._keys, min(longest, node_limit - self.nodes)):
            if self.nodes >= node_limit or should_stop():
                return None
        root = self._frames[0]
        lead = position.to_move.sign * int(root["value"]) / _POINT - float(position.board["white_bonus"])
        return Outcome(move_at(root["best"]), Lead(lead), bool(root["proven"]))


@kernel
def _begin(searches: Array, frames: Array, table: Array, keys: Array, roots: Array, depth: int, most: int) -> None:
    search, root = searches[0], frames[0]
    search.depth, search.ply = depth, 0
    root.board[0] = roots[0]
    root.most_before = most
    root.alpha, root.beta = -_POINT * roots[0].area, _POINT * roots[0].area
    _open(search, root, table, keys)


@kernel
def _resume(searches: Array, frames: Array, table: Array, keys: Array, nodes: int) -> bool:
    """Visit up to `nodes` more nodes, and return whether the root is finished."""
    search = searches[0]
    stop_at = search.nodes + nodes
    while True:
        frame = frames[search.ply]
        if frame.tried < frame.count:
            if search.nodes >= stop_at:
                return False
            _descend(search, frame, frames[search.ply + 1], table, keys)
            continue
        if frame.count and search.use_table:
            _store(frame, table, search.depth - search.ply)
        if search.ply == 0:
            return True
        search.ply -= 1
        _absorb(search, frames[search.ply], frame)


@inlined
def _stones(board: Board) -> int:
    stones: int = board.area - board.empty_count
    return stones


@inlined
def _descend(search: Record, frame: Record, child: Record, table: Array, keys: Array) -> None:
    moves, best = frame.moves, frame.tried
    for index in range(frame.tried + 1, frame.count):
        if moves[index] > moves[best]:
            best = index
    moves[frame.tried], moves[best] = moves[best], moves[frame.tried]
    child.board[0] = frame.board[0]
    advance(child.board[0], keys, moves[frame.tried] & _CELL_MASK)
    child.most_before = max(frame.most_before, _stones(frame.board[0]))
    child.alpha, child.beta = -frame.beta, -frame.alpha
    search.ply += 1
    search.nodes += 1
    _open(search, child, table, keys)


@kernel
def _open(search: Record, frame: Record, table: Array, keys: Array) -> None:
    """Give the frame its moves, or else its value and none."""
    board, depth_left = frame.board[0], search.depth - search.ply
    sign = 1 if board.to_move == BLACK else -1
    frame.tried = frame.count = 0
    frame.first_alpha, frame.fewest, frame.proven = frame.alpha, MAX_AREA, True
    if search.ply and _is_decided(board, search.survey[0]):
        frame.value = 0
        for cell in board.cells[: board.area]:
            frame.value += (
                sign * _POINT * ((search.survey[0].owner[cell] == BLACK) - (search.survey[0].owner[cell] == WHITE))
            )
        return
    if depth_left == 0:
        frame.value, frame.proven = sign * _guess(board), False
        return
    entry = table[_table_key(board) % len(table)]
    known = search.use_table and entry.key == _table_key(board)
    if known and search.ply and _answers(entry, frame, depth_left):
        frame.value, frame.fewest, frame.proven = entry.value, entry.fewest, entry.depth == _PROVEN_DEPTH
        return
    frame.value = -_INFINITY
    _list_moves(frame, board, keys, widen(entry.move) if known else -1)


@inlined
def _is_decided(board: Board, survey: Record) -> bool:
    if board.passes >= 2:
        survey_plain(board, survey)
        return True
    return board.area <= _LARGEST_SOLVABLE_AREA and survey_pass_alive(board, survey) == board.area


@inlined
def _answers(entry: Record, frame: Record, depth_left: int) -> bool:
    if entry.bound == _UNUSABLE or entry.fewest <= frame.most_before:
        return False
    if entry.depth != depth_left and entry.depth != _PROVEN_DEPTH:
        return False
    enough: bool = entry.value >= frame.beta if entry.bound == _AT_LEAST else entry.value <= frame.alpha
    return entry.bound == _EXACT or enough


@inlined
def _table_key(board: Board) -> int:
    return mixed(position_key(board), (board.ko * 4 + min(board.passes, 1) * 2 + board.button) << 1)


@inlined
def _store(frame: Record, table: Array, depth_left: int) -> None:
    key = _table_key(frame.board[0])
    entry = table[key % len(table)]
    entry.key, entry.value, entry.move, entry.fewest = key, frame.value, frame.best, frame.fewest
    entry.depth = _PROVEN_DEPTH if frame.proven else depth_left
    if frame.fewest <= frame.most_before:
        entry.bound = _UNUSABLE
    else:
        entry.bound = (
            _AT_LEAST if frame.value >= frame.beta else _AT_MOST if frame.value <= frame.first_alpha else _EXACT
        )


@inlined
def _absorb(search: Record, frame: Record, child: Record) -> None:
    move = frame.moves[frame.tried] & _CELL_MASK
    frame.tried += 1
    frame.fewest = min(frame.fewest, child.fewest, MAX_AREA if move == NOWHERE else _stones(child.board[0]))
    frame.proven &= child.proven
    if -child.value > frame.value:
        frame.value, frame.best = -child.value, move
    if search.pruning:
        frame.alpha = max(frame.alpha, frame.value)
        if frame.alpha >= frame.beta:
            frame.tried, frame.proven = frame.count, child.proven


@inlined
def _list_moves(frame: Record, board: Board, keys: Array, remembered: int) -> None:
    # Passing back is tried first, since it ends the game and so settles a bound at once.
    frame.moves[0] = (2000 if board.passes else 1000 if remembered == NOWHERE else 10) << _PRIORITY_SHIFT | NOWHERE
    frame.count = 1
    for empty in board.empties[: board.empty_count]:
        cell = widen(empty)
        verdict = legality(board, keys, cell)
        if verdict == SUPERKO:
            frame.fewest = 0
        elif verdict == LEGAL:
            priority = 1000 if cell == remembered else _promise(board, cell)
            frame.moves[frame.count] = priority << _PRIORITY_SHIFT | cell
            frame.count += 1


@inlined
def _promise(board: Board, cell: int) -> int:
    color = board.to_move
    if is_eye(board, cell, color) or is_suicide(board, cell, color):
        return 0
    promise = 12 + 2 * neighbours_of_color(board, cell, EMPTY) - 2 * neighbours_of_color(board, cell, EDGE)
    for step in SIDES:
        if is_stone(board.color[cell + step]) and in_atari(board, cell + step):
            promise += 20 if board.color[cell + step] == other(color) else 10
    return promise


@inlined
def _guess(board: Board) -> int:
    """Black's advantage in stones and the points beside them. It stays short of what a finished game can reach."""
    total = 0
    for cell in board.cells[: board.area]:
        color = board.color[cell]
        if color == EMPTY:
            black, white = neighbours_of_color(board, cell, BLACK), neighbours_of_color(board, cell, WHITE)
            worth = _POINT // 2 if neighbours_of_color(board, cell, EMPTY) else _POINT - 1
            total += worth * ((white == 0) - (black == 0))
        else:
            worth = _POINT - 2
            if in_atari(board, cell):
                worth = worth // 2 if color == board.to_move else -worth // 2
            total += worth if color == BLACK else -worth
    return total
