"""Moves the search graph's root, and gives back the room that the rest took. No descent may be under way."""

from gobot.engine.backup import appraise, center_on, recompute, take_verdict
from gobot.engine.jit import Array, Record, inlined, kernel, widen
from gobot.engine.transpositions import enter, new_node
from gobot.engine.tree import OWN_STATS, SCORE


@kernel
def plant_root(trees: Array, nodes: Array, leaves: Array) -> None:
    """Start an empty graph from the first leaf's verdict."""
    tree = trees[0]
    tree.root = new_node(tree, nodes)
    center_on(tree, leaves[0].verdict[0].stats[SCORE])
    take_verdict(tree, nodes[tree.root], leaves[0])
    recompute(tree, nodes, nodes[tree.root], widen(0))


@kernel
def keep_reachable(trees: Array, nodes: Array, tables: Array, least_visits: int, scratch: Array) -> None:
    """Drop what the root does not lead to, and fill `tables` afresh. `scratch` has five rows as long as the graph.

    A node with under `least_visits` loses its children, and keeps what they taught it as a weightier own evaluation.
    """
    tree, depths, order, new_index = trees[0], scratch[0], scratch[1], scratch[2]
    kept = _children_first(tree, nodes, least_visits, scratch)
    size = 0
    for index in range(tree.size):
        new_index[index] = size
        size += depths[index] >= 0
    for slot in range(tables.shape[1]):
        tables[0, slot] = tables[1, slot] = -1
    for index in range(tree.size):
        if depths[index] >= 0:
            node = nodes[index]
            for edge in range(node.tried):
                node.children[edge] = new_index[node.children[edge]]
            if new_index[index] != index:
                nodes[new_index[index]] = node
            enter(nodes, tables, widen(new_index[index]))
    tree.size, tree.root = size, new_index[tree.root]
    center_on(tree, nodes[tree.root].means[SCORE])
    for index in order[:kept]:
        node = nodes[new_index[index]]
        appraise(tree, node)
        recompute(tree, nodes, node, widen(depths[index]))


@inlined
def _children_first(tree: Record, nodes: Array, least_visits: int, scratch: Array) -> int:
    """List the reachable nodes, each after its children, note their depths, and return how many there are."""
    depths, order, path, next_edges = scratch[0], scratch[1], scratch[3], scratch[4]
    for index in range(tree.size):
        depths[index] = -1
    depths[tree.root], path[0], next_edges[0] = 0, tree.root, 0
    depth = listed = 0
    while depth >= 0:
        node = nodes[path[depth]]
        if depth and node.tried and node.visits < least_visits:
            node.tried, node.own_visits, node.own_weight = 0, node.visits, node.weight / node.visits
            for stat in range(OWN_STATS):
                node.own[0].stats[stat] = node.means[stat]
        if next_edges[depth] >= node.tried:
            order[listed] = path[depth]
            listed += 1
            depth -= 1
            continue
        child = node.children[next_edges[depth]]
        next_edges[depth] += 1
        if depths[child] < 0:
            depth += 1
            depths[child], path[depth], next_edges[depth] = depth, child, 0
    return listed
