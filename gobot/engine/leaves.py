"""Gives the search's leaves their verdicts: from the rules, the cache or the network."""

import threading

import numpy as np

from gobot.engine.areas import survey_plain
from gobot.engine.board import BLACK, MAX_AREA, NOWHERE, Board, other
from gobot.engine.chance import mixed
from gobot.engine.evaluator import (
    SCORE_LEAD,
    SCORE_MEAN,
    SCORE_STDEV,
    Evaluator,
    Lookback,
    NetInput,
    read_outcome,
    read_policy,
)
from gobot.engine.jit import Array, Record, inlined, kernel
from gobot.engine.planes import (
    AREA_SCORING,
    ENCODER,
    LADDER_HISTORY,
    NO_TAX,
    SYMMETRIES,
    describe,
    evaluation_key,
    write_inputs,
)
from gobot.engine.position import Position
from gobot.engine.tree import (
    LEAD,
    LEAF,
    MAX_DEPTH,
    MAX_EDGES,
    SCORE,
    SCORE_SQUARED,
    VALUE,
    VALUE_SQUARED,
    VERDICT,
)
from gobot.engine.turns import COLOR_SHIFT


class EvaluationCache:
    """Recent verdicts, shared by all games on one network. A newer one takes an older one's slot."""

    def __init__(self, entries: int = 1 << 17) -> None:
        self.entries = np.zeros(entries, VERDICT)
        self.lock = threading.Lock()

    def clear(self) -> None:
        with self.lock:
            self.entries = np.zeros(len(self.entries), VERDICT)


class LeafBatch:
    """One thread's room for evaluating leaves below one root."""

    def __init__(self, evaluator: Evaluator, cache: EvaluationCache, root: Position, seed: int) -> None:
        size = evaluator.batch_size(root.width, root.height)
        self.leaves = np.zeros(size, LEAF)
        self._evaluator, self._cache, self._root, self._seed = evaluator, cache, root, seed
        self._lookback = Lookback.of(root)
        self._keys = np.concatenate([root.keys, np.empty(MAX_DEPTH, np.int64)])
        self._turns = np.empty(LADDER_HISTORY + MAX_DEPTH, np.int16)
        self._encoders = np.zeros(1, ENCODER)
        self._inputs = NetInput.blank(size, root.width, root.height)
        self._legal = np.zeros((size, MAX_AREA + 1), np.bool_)
        self._policy = np.empty(root.width * root.height + 1, np.float32)

    def evaluate(self, leaves: Array) -> int:
        """Fill in the verdicts of `leaves`, and return how many of them took the network."""
        root, cache, (base, since) = self._root, self._cache, self._lookback
        planes, values = self._inputs
        _encode(
            leaves, self._encoders, base.boards, root.boards, self._keys, since, self._turns, self._seed,
            planes, values, self._legal,
        )  # fmt: skip
        with cache.lock:
            rows = _recall(leaves, cache.entries, planes, values, self._legal)
        if rows:
            policy, outcome, score, _ = self._evaluator.evaluate(self._inputs.rows(0, rows))
            _decode(leaves, root.boards, self._legal, policy, outcome, score, self._policy)
            with cache.lock:
                _remember(leaves, cache.entries)
        return rows


@inlined
def _mover(root: Board, leaf: Record) -> int:
    mover: int = other(leaf.turns[leaf.depth - 1] >> COLOR_SHIFT) if leaf.depth else root.to_move
    return mover


@kernel
def _encode(
    leaves: Array,
    encoders: Array,
    bases: Array,
    roots: Array,
    keys: Array,
    since: Array,
    turns: Array,
    seed: int,
    planes: Array,
    values: Array,
    legal: Array,
) -> None:
    encoder = encoders[0]
    board = encoder.board[0]
    for row, leaf in enumerate(leaves):
        if leaf.collided:
            continue
        for index in range(len(since)):
            turns[index] = since[index]
        for index in range(leaf.depth):
            turns[len(since) + index] = leaf.turns[index]
        over = describe(encoder, bases[0], keys, turns[: len(since) + leaf.depth], _mover(roots[0], leaf), True)
        leaf.final = over and leaf.depth > 0
        # Where dead stones are lifted after the game, only the network can say how it came out.
        if leaf.final and not board.friendly_pass and board.scoring == AREA_SCORING and board.tax == NO_TAX:
            margin = survey_plain(board, encoder.survey[0]) - board.white_bonus
            _set_stats(leaf.verdict[0].stats, np.sign(margin), margin, 0.0, margin)
            leaf.row = -1
            continue
        leaf.row, leaf.verdict[0].key = row, evaluation_key(encoder)
        leaf.symmetry = mixed(leaf.verdict[0].key, seed) & SYMMETRIES - 1
        write_inputs(encoder, leaf.symmetry, planes[row], values[row])
        for index in range(board.area + 1):
            legal[row, index] = encoder.legal[index]


@kernel
def _recall(leaves: Array, entries: Array, planes: Array, values: Array, legal: Array) -> int:
    """Answer what the cache can, close the gaps that leaves in the batch, and return how many rows remain."""
    rows = 0
    for leaf in leaves:
        if leaf.row < 0:
            continue
        entry = entries[leaf.verdict[0].key % len(entries)]
        if entry.key == leaf.verdict[0].key:
            leaf.verdict[0], leaf.row = entry, -1
            continue
        if leaf.row != rows:
            _copy(planes[leaf.row], planes[rows])
            _copy(values[leaf.row], values[rows])
            _copy(legal[leaf.row], legal[rows])
        leaf.row = rows
        rows += 1
    return rows


@kernel
def _copy(source: Array, target: Array) -> None:
    source_items, target_items = source.flat, target.flat
    for index in range(source.size):
        target_items[index] = source_items[index]


@kernel
def _remember(leaves: Array, entries: Array) -> None:
    for leaf in leaves:
        if leaf.row >= 0:
            entries[leaf.verdict[0].key % len(entries)] = leaf.verdict[0]


@kernel
def _decode(
    leaves: Array, roots: Array, legal: Array, logits: Array, outcomes: Array, scores: Array, policy: Array
) -> None:
    root = roots[0]
    for leaf in leaves:
        if leaf.row < 0:
            continue
        value, no_result = read_outcome(root, outcomes[leaf.row])
        sign, score = 1.0 if _mover(root, leaf) == BLACK else -1.0, scores[leaf.row]
        mean, lead = sign * (1.0 - no_result) * score[SCORE_MEAN], sign * (1.0 - no_result) * score[SCORE_LEAD]
        _set_stats(leaf.verdict[0].stats, sign * value, mean, score[SCORE_STDEV], lead)
        read_policy(root, leaf.symmetry, legal[leaf.row], logits[leaf.row], policy)
        _keep_likeliest(leaf.verdict[0], root, legal[leaf.row], policy)


@inlined
def _set_stats(stats: Array, value: float, score: float, stdev: float, lead: float) -> None:
    stats[VALUE], stats[VALUE_SQUARED], stats[LEAD] = value, value * value, lead
    stats[SCORE], stats[SCORE_SQUARED] = score, score * score + stdev * stdev


@inlined
def _keep_likeliest(verdict: Record, board: Board, legal: Array, policy: Array) -> None:
    verdict.edges = 0
    for index in range(board.area):
        if legal[index]:
            _insert(verdict, board.cells[index], policy[index], MAX_EDGES - 1)
    _insert(verdict, NOWHERE, policy[board.area], MAX_EDGES)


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
