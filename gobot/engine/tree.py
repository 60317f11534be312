"""The search tree as a flat array of nodes: PUCT selection, backing up, and making room.

A node's means are recomputed from its own evaluation and its children's means, weighted by the visits along each edge.
All of them favour Black. Node 0 is the root, and a child always comes after its parent.
"""

import math

import numpy as np

from gobot.engine.board import BLACK, other
from gobot.engine.jit import Array, Record, inlined, kernel, layout
from gobot.engine.turns import COLOR_SHIFT

MAX_EDGES = 48
"""A node keeps its likeliest moves and the pass. PUCT would need millions of visits to reach the others."""
MAX_DEPTH = 200
VALUE, VALUE_SQUARED, SCORE, SCORE_SQUARED, LEAD, UTILITY = range(6)
_STATS = 6
AWAITED, OPEN, FINAL = range(3)

_EXPLORATION, _EXPLORATION_GROWTH, _EXPLORATION_BASE = 1.0, 0.45, 500.0
_UNTRIED_PENALTY, _ROOT_UNTRIED_PENALTY = 0.2, 0.1
_STATIC_SCORE_WEIGHT, _DYNAMIC_SCORE_WEIGHT, _CENTER_SHARE = 0.1, 0.3, 0.8
_VIRTUAL_LOSS = 1.0 + _STATIC_SCORE_WEIGHT + _DYNAMIC_SCORE_WEIGHT

# An evaluation as the tree and the cache keep it.
VERDICT = layout(
    key=np.int64,
    stats=(np.float32, _STATS),
    edges=np.int32,
    priors=(np.float32, MAX_EDGES),  # descending
    moves=(np.uint16, MAX_EDGES),
)
NODE = layout(
    visits=np.int64,
    own_visits=np.int64,
    means=(np.float64, _STATS),
    state=np.int32,
    in_flight=np.int32,
    tried=np.int32,  # edges are first taken in order, so these come first
    own=(VERDICT, 1),
    children=(np.int32, MAX_EDGES),
    edge_visits=(np.int32, MAX_EDGES),
)
TREE = layout(size=np.int64, to_move=np.int64, side=np.float64, score_center=np.float64)

# One descent, from the root to the node that it wants evaluated.
LEAF = layout(
    depth=np.int64,
    symmetry=np.int64,
    row=np.int64,  # in the network's batch, or -1 once the verdict is known
    final=np.bool_,
    collided=np.bool_,  # another descent is already waiting for the same node
    verdict=(VERDICT, 1),
    nodes=(np.int32, MAX_DEPTH + 1),
    edges=(np.int32, MAX_DEPTH),
    turns=(np.int16, MAX_DEPTH),
)


@kernel
def descend(trees: Array, nodes: Array, leaves: Array, visit_limit: int) -> int:
    """Start a descent for each of `leaves`, or as many as the limits allow, and return how many."""
    tree, root = trees[0], nodes[0]
    count = collisions = 0
    for _ in range(len(leaves)):
        if tree.size == len(nodes) or root.visits + root.in_flight >= visit_limit or collisions > count // 4 + 1:
            break
        leaf = leaves[count]
        _walk(tree, nodes, leaf)
        if leaf.row >= 0 or leaf.collided:
            count += 1
            collisions += leaf.collided
        else:
            nodes[leaf.nodes[leaf.depth]].own_visits += 1
            _retrace(nodes, leaf)
    return count


@inlined
def _walk(tree: Record, nodes: Array, leaf: Record) -> None:
    index, color = 0, tree.to_move
    leaf.depth = 0
    if tree.size == 0:
        _new_node(tree, nodes)
    while True:
        node = nodes[index]
        leaf.nodes[leaf.depth] = index
        leaf.collided = node.state == AWAITED and node.in_flight > 0
        leaf.row = 0 if node.state == AWAITED and not leaf.collided else -1
        node.in_flight += 1
        if node.state != OPEN or leaf.depth == MAX_DEPTH:
            return
        edge = _best_edge(nodes, node, 1.0 if color == BLACK else -1.0, index == 0)
        if edge == node.tried:
            node.children[edge], node.edge_visits[edge] = _new_node(tree, nodes), 0
            node.tried += 1
        leaf.edges[leaf.depth], leaf.turns[leaf.depth] = edge, color << COLOR_SHIFT | node.own[0].moves[edge]
        leaf.depth += 1
        index, color = node.children[edge], other(color)


@inlined
def _new_node(tree: Record, nodes: Array) -> int:
    index: int = tree.size
    node = nodes[index]
    node.state = AWAITED
    node.visits = node.own_visits = node.in_flight = node.tried = 0
    tree.size += 1
    return index


@inlined
def _best_edge(nodes: Array, node: Record, sign: float, is_root: bool) -> int:
    priors, descents = node.own[0].priors, node.visits + node.in_flight - 2
    growth = _EXPLORATION_GROWTH * math.log(1.0 + descents / _EXPLORATION_BASE)
    curiosity = (_EXPLORATION + growth) * math.sqrt(descents + 0.01)
    tried_prior = 0.0
    for edge in range(node.tried):
        tried_prior += priors[edge]
    penalty = _ROOT_UNTRIED_PENALTY if is_root else _UNTRIED_PENALTY
    untried = sign * node.means[UTILITY] - penalty * math.sqrt(tried_prior)
    best: int = node.tried
    best_score = untried + curiosity * priors[best] if best < node.own[0].edges else -math.inf
    for edge in range(node.tried):
        child, visits = nodes[node.children[edge]], node.edge_visits[edge]
        utility = sign * child.means[UTILITY] if visits else untried
        # Descents still under way count as losses, which sends the next one elsewhere.
        utility -= (utility + _VIRTUAL_LOSS) * child.in_flight / (max(visits, 0.25) + child.in_flight)
        score = utility + curiosity * priors[edge] / (1 + visits + child.in_flight)
        if score > best_score:
            best, best_score = edge, score
    return min(best, node.own[0].edges - 1)


@kernel
def back_up(trees: Array, nodes: Array, leaves: Array) -> None:
    """Finish the descents, now that each leaf has its verdict."""
    for leaf in leaves:
        if not leaf.collided:
            node = nodes[leaf.nodes[leaf.depth]]
            node.own[0] = leaf.verdict[0]
            node.state, node.own_visits = FINAL if leaf.final else OPEN, 1
            if leaf.depth == 0:
                trees[0].score_center = _CENTER_SHARE * node.own[0].stats[SCORE]
            _appraise(trees[0], node.own[0].stats)
        _retrace(nodes, leaf)


@kernel
def _retrace(nodes: Array, leaf: Record) -> None:
    for depth in range(leaf.depth, -1, -1):
        node = nodes[leaf.nodes[depth]]
        node.in_flight -= 1
        if not leaf.collided:
            if depth < leaf.depth:
                node.edge_visits[leaf.edges[depth]] += 1
            _recompute(nodes, node)


@kernel
def _recompute(nodes: Array, node: Record) -> None:
    node.visits = node.own_visits
    for stat in range(_STATS):
        node.means[stat] = node.own[0].stats[stat] * node.own_visits
    for edge in range(node.tried):
        visits = node.edge_visits[edge]
        if visits:
            node.visits += visits
            for stat in range(_STATS):
                node.means[stat] += nodes[node.children[edge]].means[stat] * visits
    for stat in range(_STATS):
        node.means[stat] /= node.visits


@kernel
def _appraise(tree: Record, stats: Array) -> None:
    """Utility is the chance of winning, plus a little for each point, most for points near the expected score."""
    variance = max(0.0, stats[SCORE_SQUARED] - stats[SCORE] ** 2)
    static = math.atan(stats[SCORE] / math.sqrt((2.0 * tree.side) ** 2 + variance))
    dynamic = math.atan((stats[SCORE] - tree.score_center) / math.sqrt((0.75 * tree.side) ** 2 + variance))
    stats[UTILITY] = stats[VALUE] + (_STATIC_SCORE_WEIGHT * static + _DYNAMIC_SCORE_WEIGHT * dynamic) * 2 / math.pi


@kernel
def keep_subtree(trees: Array, nodes: Array, root: int, least_visits: int, new_index: Array) -> None:
    """Make `root` node 0 and drop what is not below it. No descent may be under way.

    A node with under `least_visits` loses its children, and keeps what they taught it as a weightier own evaluation.
    """
    tree, size = trees[0], 0
    for index in range(tree.size):
        new_index[index] = -1
    new_index[root] = 0
    for index in range(root, tree.size):
        if new_index[index] >= 0:
            new_index[index], node = size, nodes[index]
            size += 1
            if node.visits < least_visits and index != root:
                node.tried, node.own_visits = 0, node.visits
                for stat in range(_STATS):
                    node.own[0].stats[stat] = node.means[stat]
            for child in node.children[: node.tried]:
                new_index[child] = 0
    for index in range(root, tree.size):
        if new_index[index] >= 0:
            node = nodes[index]
            for edge in range(node.tried):
                node.children[edge] = new_index[node.children[edge]]
            nodes[new_index[index]] = node
    tree.size, tree.score_center = size, _CENTER_SHARE * nodes[0].means[SCORE]
    for index in range(size - 1, -1, -1):
        _appraise(tree, nodes[index].own[0].stats)
        _recompute(nodes, nodes[index])
