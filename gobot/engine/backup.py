"""Works out each node's means from its own evaluation and its children's. The constants are KataGo's defaults."""

import math

from gobot.engine.board import BLACK
from gobot.engine.jit import Array, Record, inlined, kernel
from gobot.engine.tree import (
    COLLIDED,
    FINAL,
    NEW,
    OPEN,
    OWN_STATS,
    REPEATED,
    SCORE,
    SCORE_SQUARED,
    STATS,
    TRANSPOSED,
    UTILITY,
    UTILITY_SQUARED,
    VALUE,
    edge_weight,
)

_STATIC_WEIGHT, _STATIC_SCALE = 0.1, 2.0
_DYNAMIC_WEIGHT, _DYNAMIC_SCALE, _CENTER_SHARE = 0.3, 0.75, 0.8
UTILITY_RADIUS = 1.0 + _STATIC_WEIGHT + _DYNAMIC_WEIGHT
_USUAL_ERROR, _MOST_WEIGHT = 0.25, 8.0
_BIAS_SHARE, _BIAS_WEIGHT_POWER = 0.45, 0.85
_OVEREXPLORED, _OVEREXPLORED_GAP = 2.0, 0.15


@kernel
def retrace(tree: Record, nodes: Array, leaf: Record) -> None:
    """Finish a descent. One that ended at a new node must have its verdict by now."""
    last = nodes[leaf.nodes[leaf.depth]]
    if leaf.ending == NEW:
        take_verdict(tree, last, leaf)
    elif leaf.ending == REPEATED:
        last.own_visits += 1
    for depth in range(leaf.depth, -1, -1):
        node = nodes[leaf.nodes[depth]]
        node.in_flight -= 1
        if leaf.ending != COLLIDED:
            if depth < leaf.depth or leaf.ending == TRANSPOSED:
                node.edge_visits[leaf.edges[depth]] += 1
            recompute(tree, nodes, node, depth)


@inlined
def take_verdict(tree: Record, node: Record, leaf: Record) -> None:
    node.own[0] = leaf.verdict[0]
    verdict = node.own[0]
    node.state, node.own_visits, node.own_weight = FINAL if leaf.final else OPEN, 1, 1.0
    appraise(tree, node)
    if tree.knows_errors:
        score = verdict.stats[SCORE]
        slope = _score_utility(tree, score + 0.5, 0.0) - _score_utility(tree, score - 0.5, 0.0)
        error = verdict.value_error + slope * verdict.score_error
        node.own_weight = _USUAL_ERROR / (error + _USUAL_ERROR / _MOST_WEIGHT)


@inlined
def center_on(tree: Record, score: float) -> None:
    reach = _DYNAMIC_SCALE * tree.side
    tree.score_center = min(max(_CENTER_SHARE * score, score - reach), score + reach)


@inlined
def appraise(tree: Record, node: Record) -> None:
    """Utility is the chance of winning, plus a little for each point, most for points near the expected score."""
    stats = node.own[0].stats
    variance = max(0.0, stats[SCORE_SQUARED] - stats[SCORE] ** 2)
    node.own_utility = stats[VALUE] + _score_utility(tree, stats[SCORE], variance)


@inlined
def _score_utility(tree: Record, score: float, variance: float) -> float:
    static = math.atan(score / math.sqrt((_STATIC_SCALE * tree.side) ** 2 + variance))
    dynamic = math.atan((score - tree.score_center) / math.sqrt((_DYNAMIC_SCALE * tree.side) ** 2 + variance))
    return (_STATIC_WEIGHT * static + _DYNAMIC_WEIGHT * dynamic) * 2 / math.pi


@kernel
def recompute(tree: Record, nodes: Array, node: Record, depth: int) -> None:
    weights, means = tree.scratch_weights, node.means
    sign = 1.0 if (tree.board[0].to_move == BLACK) == (depth % 2 == 0) else -1.0
    searched, counted = _weigh_children(nodes, node, sign, weights)
    own_weight = node.own_weight * node.own_visits
    node.visits, node.weight_squares = node.own_visits, own_weight * node.own_weight
    for stat in range(STATS):
        means[stat] = 0.0
    for edge in range(node.tried):
        node.visits += node.edge_visits[edge]
        if weights[edge] > 0.0:
            child = nodes[node.children[edge]]
            node.weight_squares += child.weight_squares * (weights[edge] / child.weight) ** 2
            for stat in range(STATS):
                means[stat] += child.means[stat] * weights[edge]
    utility = node.own_utility
    if node.bias_holder >= 0 and node.state == OPEN:
        error = means[UTILITY] / counted - utility if counted else 0.0
        utility += _pooled_bias(nodes[node.bias_holder].bias_pooled, node.bias_given, error, searched)
    for stat in range(OWN_STATS):
        means[stat] += node.own[0].stats[stat] * own_weight
    means[UTILITY] += utility * own_weight
    means[UTILITY_SQUARED] += utility * utility * own_weight
    node.weight = counted + own_weight
    for stat in range(STATS):
        means[stat] /= node.weight


@inlined
def _pooled_bias(pooled: Array, given: Array, error: float, searched: float) -> float:
    """Replace this node's part in its pattern's mean error, and return the correction that the mean calls for."""
    weight = searched**_BIAS_WEIGHT_POWER
    pooled[0] += error * weight - given[0]
    pooled[1] += weight - given[1]
    given[0], given[1] = error * weight, weight
    correction: float = _BIAS_SHARE * pooled[0] / pooled[1] if pooled[1] > 0.001 else 0.0
    return correction


@inlined
def _weigh_children(nodes: Array, node: Record, sign: float, weights: Array) -> tuple[float, float]:
    """How much each child counts. Returns the weight searched, and the weight that counts.

    Exploration gives poor moves more visits than the mover would give them chances, so they count for less.
    """
    searched = counted = utilities = priors = 0.0
    for edge in range(node.tried):
        child, prior = nodes[node.children[edge]], node.own[0].priors[edge]
        weight = weights[edge] = edge_weight(node, edge, child)
        if weight > 0.0:
            searched += weight
            utility = sign * child.means[UTILITY]
            if priors > 0.0 and utility < utilities / counted:
                excess = max(0.0, weight - _OVEREXPLORED * counted * prior / priors)
                weight -= excess * (1.0 - math.exp((utility - utilities / counted) / _OVEREXPLORED_GAP))
            weights[edge] = weight
            counted, utilities, priors = counted + weight, utilities + utility * weight, priors + prior
    if node.tried > 1 and counted > 0.0:
        total = 0.0
        for edge in range(node.tried):
            if weights[edge] > 0.0:
                gap = sign * nodes[node.children[edge]].means[UTILITY] - utilities / counted
                chance_better = _student_t3(gap * math.sqrt(1.5 * math.sqrt(weights[edge]))) + 0.0001
                weights[edge] *= math.sqrt(math.sqrt(chance_better))
                total += weights[edge]
        for edge in range(node.tried):
            weights[edge] *= counted / total
    return searched, counted


@inlined
def _student_t3(deviations: float) -> float:
    """The cumulative distribution with three degrees of freedom."""
    scaled = deviations / math.sqrt(3.0)
    return 0.5 + (scaled / (1.0 + scaled * scaled) + math.atan(scaled)) / math.pi
