"""Finds the node that a move leads to, which other orders of moves may have reached already."""

from gobot.engine.board import BLACK, CELLS, EMPTY, NOWHERE, SIDES, STRIDE, WHITE, Board, in_atari, is_stone
from gobot.engine.chance import mixed
from gobot.engine.jit import Array, Record, inlined, kernel, widen
from gobot.engine.planes import AREA_SCORING
from gobot.engine.tree import AWAITED, PATTERN, POSITION
from gobot.engine.turns import CELL_MASK, advance, position_key

_LONGEST_CYCLE = 11
"""A position that could come back within this many moves is shared only by lines with the same recent past."""
_PATTERN_REACH = 2


@kernel
def child_of(tree: Record, nodes: Array, tables: Array, keys: Array, leaf: Record) -> int:
    """The node after the last of the leaf's turns, added to the graph if it is new."""
    tree.scratch_board[0] = tree.board[0]
    board = tree.scratch_board[0]
    for depth in range(leaf.depth):
        advance(board, keys, widen(leaf.turns[depth] & CELL_MASK))
    cell = widen(leaf.turns[leaf.depth] & CELL_MASK)
    pattern = _pattern_key(board, cell)
    advance(board, keys, cell)
    key = _situation_key(board)
    if leaf.depth < tree.restricted_depth or _may_repeat_soon(board, cell, tree.scratch_cells):
        key = mixed(key, mixed(nodes[leaf.nodes[leaf.depth]].keys[POSITION], widen(1)))
    known: int = tables[POSITION, _slot(nodes, tables, POSITION, key)]
    if known >= 0:
        return widen(known)
    index = new_node(tree, nodes)
    nodes[index].keys[POSITION], nodes[index].keys[PATTERN] = key, pattern
    enter(nodes, tables, index)
    return index


@inlined
def new_node(tree: Record, nodes: Array) -> int:
    index: int = tree.size
    node = nodes[index]
    node.state, node.weight, node.bias_holder = AWAITED, 0.0, -1
    node.visits = node.own_visits = node.in_flight = node.tried = node.keys[POSITION] = node.keys[PATTERN] = 0
    tree.size += 1
    return index


@kernel
def enter(nodes: Array, tables: Array, index: int) -> None:
    """Put a node in both tables. It has yet to add anything to its pattern's bias."""
    node = nodes[index]
    node.bias_given[0] = node.bias_given[1] = node.bias_pooled[0] = node.bias_pooled[1] = 0.0
    tables[POSITION, _slot(nodes, tables, POSITION, node.keys[POSITION])] = index
    if node.keys[PATTERN]:
        slot = _slot(nodes, tables, PATTERN, node.keys[PATTERN])
        if tables[PATTERN, slot] < 0:
            tables[PATTERN, slot] = index
        node.bias_holder = tables[PATTERN, slot]


@inlined
def _slot(nodes: Array, tables: Array, kind: int, key: int) -> int:
    slot: int = key % tables.shape[1]
    while tables[kind, slot] >= 0 and nodes[tables[kind, slot]].keys[kind] != key:
        slot = (slot + 1) % tables.shape[1]
    return slot


@inlined
def _situation_key(board: Board) -> int:
    prisoners = 0 if board.scoring == AREA_SCORING else board.lost[BLACK] - board.lost[WHITE]
    key = mixed(position_key(board), board.ko + CELLS * (board.passes + 4 * prisoners))
    return mixed(key, int(2.0 * board.white_bonus))


@inlined
def _may_repeat_soon(board: Board, cell: int, found: Array) -> bool:
    """A cycle takes at least as many moves as the chain just played and the empty space that it touches."""
    if cell == NOWHERE:
        return True
    found[0], count, done = cell, 1, 0
    while done < count:
        for step in SIDES:
            near = found[done] + step
            fresh = board.color[near] == EMPTY or board.color[near] == board.color[found[done]]
            for earlier in range(count):
                fresh &= found[earlier] != near
            if fresh:
                if count == _LONGEST_CYCLE:
                    return False
                found[count] = near
                count += 1
        done += 1
    return True


@inlined
def _pattern_key(board: Board, cell: int) -> int:
    """The move, the one before it, and the stones around. 0 where there is no such pattern."""
    if cell == NOWHERE or not board.recent_known:
        return 0
    key = mixed(cell + CELLS * (board.recent[0] + CELLS * board.ko), board.to_move << 40)
    row, col = cell // STRIDE - 1, cell % STRIDE - 1
    for near_row in range(max(row - _PATTERN_REACH, 0), min(row + _PATTERN_REACH + 1, board.height)):
        for near_col in range(max(col - _PATTERN_REACH, 0), min(col + _PATTERN_REACH + 1, board.width)):
            near = widen(board.cells[near_row * board.width + near_col])
            key = mixed(key, board.color[near] + 4 * (is_stone(board.color[near]) and in_atari(board, near)))
    return key
