"""What is special about the moves at the root of a search: restrictions, noise and symmetry."""

from collections.abc import Iterable

import numpy as np

from gobot.engine.agent import Restriction
from gobot.engine.board import CELLS, NOWHERE
from gobot.engine.jit import Array, Record
from gobot.engine.position import Position, cell_of
from gobot.engine.tree import MAX_DEPTH, MAX_EDGES

_NOISE_CONCENTRATION = 10.83


def banned_until(restrictions: Iterable[Restriction]) -> Array:
    """By colour and cell, the depth from which a move may be searched."""
    depths = np.zeros((3, CELLS), np.int32)
    for each in restrictions:
        banned = np.isin(np.arange(CELLS), [cell_of(move) for move in each.moves], invert=each.only)
        depths[each.color] = np.maximum(depths[each.color], banned * min(each.depth, MAX_DEPTH + 1))
    return depths


def move_cells(position: Position) -> Array:
    """In the order of a policy."""
    return np.append(position.board["cells"][: position.width * position.height], NOWHERE)


def with_noise(policy: Array, share: float, rng: np.random.Generator) -> Array:
    legal, noise = ~np.isnan(policy), np.zeros_like(policy)
    noise[legal] = rng.dirichlet(np.full(legal.sum(), _NOISE_CONCENTRATION / legal.sum()))
    return (1 - share) * policy + share * noise


def folded(policy: Array, position: Position) -> Array:
    """Where the board is symmetric, the likeliest of each set of like moves stands for them all."""
    points = np.arange(position.width * position.height).reshape(position.grid.shape)
    views = [points, points[::-1], points[:, ::-1], points[::-1, ::-1]]
    if position.width == position.height:
        views += [view.T for view in views]
    state = np.where(np.isnan(policy[:-1]), position.grid.ravel(), -1)
    images = np.array([view.ravel() for view in views if np.array_equal(state[view.ravel()], state)])
    if len(images) == 1:
        return policy
    priors, families = np.nan_to_num(policy[:-1], nan=-1), np.sort(images, axis=0)
    heads = families[priors[families].argmax(axis=0), points.ravel()]
    stands = (heads == points.ravel()) & (priors >= 0)
    return np.append(np.where(stands, np.bincount(heads, priors, len(priors)), np.nan), policy[-1])


def set_edges(root: Record, position: Position, policy: Array) -> None:
    """Give the root the likeliest moves of `policy`, which is NaN for the rest, keeping what is known of them."""
    own, tried = root["own"][0], root["tried"]
    cells = move_cells(position)
    old_edges = np.full(CELLS, -1)
    old_edges[own["moves"][:tried]] = np.arange(tried)
    known = old_edges[cells] >= 0
    allowed = np.flatnonzero(~np.isnan(policy))
    kept = allowed[np.lexsort((-policy[allowed], cells[allowed] != NOWHERE, ~known[allowed]))][:MAX_EDGES]
    kept = kept[np.lexsort((-policy[kept], ~known[kept]))]
    moved = old_edges[cells[kept[known[kept]]]]
    for column in ("children", "edge_visits"):
        root[column][: len(moved)] = root[column][moved]
    root["tried"], own["edges"] = len(moved), len(kept)
    own["moves"][: len(kept)], own["priors"][: len(kept)] = cells[kept], policy[kept]
