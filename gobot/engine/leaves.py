"""Gives the search's leaves their verdicts: from the rules, the cache or the network."""

import numpy as np

from gobot.engine.areas import survey_plain
from gobot.engine.board import BLACK, BOARD, MAX_AREA, NOWHERE, Board, other
from gobot.engine.cache import recall, remember
from gobot.engine.chance import mixed
from gobot.engine.evaluator import ROOT_OPTIMISM, SCORE_LEAD, SCORE_MEAN, SCORE_STDEV, read_outcome, read_policy
from gobot.engine.jit import Array, Record, inlined, kernel, layout, widen
from gobot.engine.planes import (
    AREA_SCORING,
    ENCODER,
    LADDER_HISTORY,
    NO_TAX,
    SYMMETRIES,
    describe,
    evaluation_key,
    turned,
    write_inputs,
)
from gobot.engine.tree import (
    LEAD,
    MAX_DEPTH,
    MAX_EDGES,
    NEW,
    NO_RESULT,
    SCORE,
    SCORE_SQUARED,
    VALUE,
    VALUE_SQUARED,
)
from gobot.engine.turns import COLOR_SHIFT

# One thread's room for evaluating leaves below one root.
WORKSPACE = layout(
    seed=np.int64,
    skips_cache=np.bool_,
    base=(BOARD, 1),  # a few turns before the root
    turns_to_root=np.int64,
    turns=(np.int16, LADDER_HISTORY + MAX_DEPTH),
    encoder=(ENCODER, 1),
    policy=(np.float32, MAX_AREA + 1),  # of the last leaf decoded
)
# The evaluations so far below one of the root's edges, or of the root itself.
OWNERSHIP = layout(count=np.int64, sums=(np.float64, MAX_AREA), squares=(np.float64, MAX_AREA))


@inlined
def _mover(root: Board, leaf: Record) -> int:
    mover: int = other(leaf.turns[leaf.depth - 1] >> COLOR_SHIFT) if leaf.depth else root.to_move
    return mover


@inlined
def _is_ordinary(tree: Record, leaf: Record) -> bool:
    """Whether any other search would want the same verdict."""
    ordinary: bool = leaf.depth >= max(tree.restricted_depth, 1)
    return ordinary


@kernel
def encode(
    trees: Array, workspaces: Array, keys: Array, leaves: Array, count: int, cache: Array, planes: Array, values: Array
) -> int:
    """Answer the leaves that the rules or the cache can. Lay the others out for the network, and return how many."""
    tree, work, rows = trees[0], workspaces[0], 0
    encoder = work.encoder[0]
    board = encoder.board[0]
    for leaf in leaves[:count]:
        if leaf.ending != NEW:
            continue
        for depth in range(leaf.depth):
            work.turns[work.turns_to_root + depth] = leaf.turns[depth]
        turns, verdict = work.turns[: work.turns_to_root + leaf.depth], leaf.verdict[0]
        over = describe(encoder, work.base[0], keys, turns, _mover(tree.board[0], leaf), True)
        leaf.final, leaf.row = over and leaf.depth > 0, -1
        # Where dead stones are lifted after the game, only the network can say how it came out.
        if leaf.final and not board.friendly_pass and board.scoring == AREA_SCORING and board.tax == NO_TAX:
            margin = survey_plain(board, encoder.survey[0]) - board.white_bonus
            _set_stats(verdict.stats, np.sign(margin), 0.0, margin, 0.0, margin)
            verdict.value_error = verdict.score_error = 0.0
            continue
        verdict.key = evaluation_key(encoder)
        if _is_ordinary(tree, leaf) and not work.skips_cache and recall(cache, leaf.verdict):
            continue
        leaf.row, leaf.symmetry = rows, mixed(verdict.key, work.seed) & SYMMETRIES - 1
        write_inputs(encoder, leaf.symmetry, planes[rows], values[rows])
        rows += 1
        banned_until = tree.banned_until[board.to_move]
        for index in range(board.area):
            leaf.legal[index] = encoder.legal[index] and banned_until[board.cells[index]] <= leaf.depth
        leaf.legal[board.area] = banned_until[NOWHERE] <= leaf.depth or not _any(leaf.legal, board.area)
    return rows


@inlined
def _any(flags: Array, count: int) -> bool:
    found = False
    for index in range(count):
        found |= flags[index] != 0
    return found


@kernel
def decode(
    trees: Array,
    workspaces: Array,
    leaves: Array,
    count: int,
    cache: Array,
    logits: Array,
    hopeful_logits: Array,
    outcomes: Array,
    scores: Array,
    errors: Array,
) -> None:
    """Turn the network's rows into verdicts."""
    tree, root = trees[0], trees[0].board[0]
    policy = workspaces[0].policy[: root.area + 1]
    for leaf in leaves[:count]:
        if leaf.row < 0:
            continue
        verdict, row = leaf.verdict[0], leaf.row
        value, no_result = read_outcome(root, outcomes[row])
        sign, score = 1.0 if _mover(root, leaf) == BLACK else -1.0, scores[row]
        mean, lead = sign * (1.0 - no_result) * score[SCORE_MEAN], sign * (1.0 - no_result) * score[SCORE_LEAD]
        _set_stats(verdict.stats, sign * value, no_result, mean, score[SCORE_STDEV], lead)
        verdict.value_error, verdict.score_error = errors[row, 0], errors[row, 1]
        optimism = 1.0 if leaf.depth else ROOT_OPTIMISM
        read_policy(root, leaf.symmetry, leaf.legal, logits[row], hopeful_logits[row], optimism, policy)
        _keep_likeliest(verdict, root, leaf.legal, policy)
        if _is_ordinary(tree, leaf):
            remember(cache, verdict)


@kernel
def tally_ownership(trees: Array, leaves: Array, count: int, ownerships: Array, tallies: Array) -> None:
    """Add each evaluation to the tally of the root's edge that it lies below. The root's own goes in the last."""
    root = trees[0].board[0]
    for leaf in leaves[:count]:
        if leaf.row >= 0:
            tally, sign = tallies[leaf.edges[0] if leaf.depth else MAX_EDGES], 1 if _mover(root, leaf) == BLACK else -1
            tally.count += 1
            for index in range(root.area):
                owner = sign * np.tanh(ownerships[leaf.row, turned(index, root.width, root.height, leaf.symmetry)])
                tally.sums[index] += owner
                tally.squares[index] += owner * owner


@inlined
def _set_stats(stats: Array, value: float, no_result: float, score: float, stdev: float, lead: float) -> None:
    stats[VALUE], stats[VALUE_SQUARED], stats[NO_RESULT], stats[LEAD] = value, value * value, no_result, lead
    stats[SCORE], stats[SCORE_SQUARED] = score, score * score + stdev * stdev


@inlined
def _keep_likeliest(verdict: Record, board: Board, legal: Array, policy: Array) -> None:
    verdict.edges = 0
    for index in range(board.area):
        if legal[index]:
            _insert(verdict, widen(board.cells[index]), policy[index], MAX_EDGES - 1)
    if legal[board.area]:
        _insert(verdict, widen(NOWHERE), policy[board.area], MAX_EDGES)


@inlined
def _insert(verdict: Record, cell: int, prior: float, room: int) -> None:
    if verdict.edges == room and not prior > verdict.priors[room - 1]:
        return
    verdict.edges = min(verdict.edges + 1, room)
    slot = verdict.edges - 1
    while slot > 0 and verdict.priors[slot - 1] < prior:
        verdict.priors[slot], verdict.moves[slot] = verdict.priors[slot - 1], verdict.moves[slot - 1]
        slot -= 1
    verdict.priors[slot], verdict.moves[slot] = prior, cell
