"""The records of the search graph, which is a flat array of nodes.

Statistics belong to nodes and visit counts to edges, so that several edges can lead to one position. All values favour
Black.
"""

import numpy as np

from gobot.engine.board import BOARD, CELLS, MAX_AREA
from gobot.engine.jit import Record, inlined, layout

MAX_EDGES = 48
"""A node keeps its likeliest moves and the pass. PUCT would need millions of visits to reach the others."""
MAX_DEPTH = 200
MOST_VISITS = 2**31 - 1
"""What an edge can count."""
VALUE, VALUE_SQUARED, SCORE, SCORE_SQUARED, LEAD, NO_RESULT, UTILITY, UTILITY_SQUARED = range(8)
OWN_STATS, STATS = 6, 8
AWAITED, OPEN, FINAL = range(3)
POSITION, PATTERN = range(2)
"""A node's two keys, each with a hash table of its own."""

# An evaluation as the tree and the cache keep it.
VERDICT = layout(
    key=np.int64,
    stats=(np.float32, OWN_STATS),
    value_error=np.float32,  # how far the network expects a search to move it
    score_error=np.float32,
    edges=np.int32,
    priors=(np.float32, MAX_EDGES),  # descending
    moves=(np.uint16, MAX_EDGES),
)
NODE = layout(
    visits=np.int64,
    weight=np.float64,
    weight_squares=np.float64,
    means=(np.float64, STATS),
    state=np.int32,
    in_flight=np.int32,
    tried=np.int32,  # edges are first taken in order, so these come first
    # Nodes that a move of one local pattern led to pool how wrong their own evaluations were, in the first of them.
    bias_holder=np.int32,
    bias_given=(np.float64, 2),  # the weighted error, and its weight
    bias_pooled=(np.float64, 2),
    keys=(np.int64, 2),
    own_visits=np.int64,
    own_weight=np.float64,  # of each
    own_utility=np.float64,
    own=(VERDICT, 1),
    children=(np.int32, MAX_EDGES),
    edge_visits=(np.int32, MAX_EDGES),
)
TREE = layout(
    size=np.int64,
    root=np.int64,
    lanes=np.int64,
    side=np.float64,
    score_center=np.float64,
    knows_errors=np.bool_,
    noisy_root=np.bool_,
    restricted_depth=np.int64,
    banned_until=(np.int32, (3, CELLS)),  # the depth, by colour and cell
    board=(BOARD, 1),  # at the root
    scratch_board=(BOARD, 1),
    scratch_cells=(np.int64, 16),
    scratch_weights=(np.float64, MAX_EDGES),
)

NEW, COLLIDED, REPEATED, TRANSPOSED = range(4)
"""How a descent ends: at a node to evaluate; at one that another descent awaits; at the end of a game; or on an edge
to a position that has had more visits by other ways, whose statistics are then simply counted once more."""
LEAF = layout(
    depth=np.int64,
    ending=np.int64,
    symmetry=np.int64,
    row=np.int64,  # in the network's batch, or -1 where the verdict needs no network
    final=np.bool_,
    verdict=(VERDICT, 1),
    nodes=(np.int32, MAX_DEPTH + 1),
    edges=(np.int32, MAX_DEPTH + 1),
    turns=(np.int16, MAX_DEPTH + 1),
    legal=(np.uint8, MAX_AREA + 1),
)


@inlined
def edge_weight(node: Record, edge: int, child: Record) -> float:
    """The part of the child's weight that came along this edge."""
    weight: float = child.weight * node.edge_visits[edge] / max(child.visits, 1)
    return weight
