"""Chooses the lines to look at next, by PUCT. The constants are KataGo's defaults for match play."""

import math

from gobot.engine.backup import UTILITY_RADIUS, retrace
from gobot.engine.board import BLACK, other
from gobot.engine.jit import Array, Record, inlined, kernel
from gobot.engine.transpositions import child_of
from gobot.engine.tree import (
    AWAITED,
    COLLIDED,
    FINAL,
    MAX_DEPTH,
    NEW,
    REPEATED,
    TRANSPOSED,
    UTILITY,
    UTILITY_SQUARED,
    edge_weight,
)
from gobot.engine.turns import COLOR_SHIFT

_EXPLORATION, _EXPLORATION_GROWTH, _EXPLORATION_BASE = 1.0, 0.45, 500.0
_USUAL_STDEV, _USUAL_STDEV_WEIGHT, _STDEV_INFLUENCE = 0.4, 2.0, 0.85
_UNTRIED_PENALTY, _ROOT_UNTRIED_PENALTY = 0.2, 0.1
_VISITS_PER_DESCENT = 8
"""Limits the descents under way in a young tree, where their virtual losses would push visits onto poor moves."""
_MOST_FREE_VISITS = 64
"""Descents that need no evaluation could go on for ever, and the caller has a clock to look at."""


@kernel
def descend(tree: Record, nodes: Array, tables: Array, keys: Array, leaves: Array, visit_limit: int) -> int:
    """Start a descent for each of `leaves`, or as many as the limits allow, and return how many."""
    root = nodes[tree.root]
    room = min(len(leaves), root.visits // (_VISITS_PER_DESCENT * tree.lanes) + 1)
    count = collisions = 0
    for _ in range(room + _MOST_FREE_VISITS):
        if count == room or collisions > count // 4 + 1:
            break
        if tree.size == len(nodes) or root.visits + root.in_flight >= visit_limit:
            break
        leaf = leaves[count]
        _walk(tree, nodes, tables, keys, leaf)
        if leaf.ending in (NEW, COLLIDED):
            count += 1
            collisions += leaf.ending == COLLIDED
        else:
            retrace(tree, nodes, leaf)
    if collisions < count:
        return count
    for row in range(count):
        retrace(tree, nodes, leaves[row])
    return 0


@inlined
def _walk(tree: Record, nodes: Array, tables: Array, keys: Array, leaf: Record) -> None:
    index, color = tree.root, tree.board[0].to_move
    leaf.depth, leaf.row = 0, -1
    while True:
        node = nodes[index]
        leaf.nodes[leaf.depth] = index
        node.in_flight += 1
        if node.state == AWAITED:
            leaf.ending = COLLIDED if node.in_flight > 1 else NEW
            return
        if node.state == FINAL or leaf.depth == MAX_DEPTH:
            leaf.ending = REPEATED
            return
        penalty = _UNTRIED_PENALTY if leaf.depth else 0.0 if tree.noisy_root else _ROOT_UNTRIED_PENALTY
        edge = _best_edge(nodes, node, 1.0 if color == BLACK else -1.0, penalty)
        leaf.edges[leaf.depth], leaf.turns[leaf.depth] = edge, color << COLOR_SHIFT | node.own[0].moves[edge]
        if edge == node.tried:
            node.children[edge], node.edge_visits[edge] = child_of(tree, nodes, tables, keys, leaf), 0
            node.tried += 1
        index, color = node.children[edge], other(color)
        in_cycle = False
        for depth in range(leaf.depth + 1):
            in_cycle |= leaf.nodes[depth] == index
        if in_cycle or node.edge_visits[edge] < nodes[index].visits:
            leaf.ending = TRANSPOSED
            return
        leaf.depth += 1


@inlined
def _best_edge(nodes: Array, node: Record, sign: float, untried_penalty: float) -> int:
    priors, tried_prior, tried_weight = node.own[0].priors, 0.0, 0.0
    for edge in range(node.tried):
        tried_prior += priors[edge]
        tried_weight += edge_weight(node, edge, nodes[node.children[edge]])
    curiosity = _curiosity(node, tried_weight)
    # Until most of the policy has been tried, the node's own evaluation says more of the rest than its mean does.
    trust = min(1.0, tried_prior * tried_prior)
    expected = trust * node.means[UTILITY] + (1.0 - trust) * node.own_utility
    untried = sign * expected - untried_penalty * math.sqrt(tried_prior)
    best: int = node.tried
    best_score = untried + curiosity * priors[best] if best < node.own[0].edges else -math.inf
    for edge in range(node.tried):
        child = nodes[node.children[edge]]
        weight, utility = edge_weight(node, edge, child), sign * child.means[UTILITY] if child.visits else untried
        # Descents still under way count as losses, which sends the next one elsewhere.
        utility -= (utility + UTILITY_RADIUS) * child.in_flight / (max(weight, 0.25) + child.in_flight)
        score = utility + curiosity * priors[edge] / (1.0 + weight + child.in_flight)
        if score > best_score:
            best, best_score = edge, score
    return min(best, node.own[0].edges - 1)


@inlined
def _curiosity(node: Record, tried_weight: float) -> float:
    """Grows with the search, and with how widely the utilities below the node vary."""
    stdev = _USUAL_STDEV
    if node.weight > 1.0:
        square = node.means[UTILITY] ** 2
        squares = max(square, node.means[UTILITY_SQUARED]) * node.weight
        squares += (square + _USUAL_STDEV**2) * _USUAL_STDEV_WEIGHT
        stdev = math.sqrt(max(0.0, squares / (_USUAL_STDEV_WEIGHT + node.weight - 1.0) - square))
    rate = _EXPLORATION + _EXPLORATION_GROWTH * math.log(1.0 + tried_weight / _EXPLORATION_BASE)
    return rate * math.sqrt(tried_weight + 0.01) * (1.0 + _STDEV_INFLUENCE * (stdev / _USUAL_STDEV - 1.0))
