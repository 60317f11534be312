"""One thread's part in a search: it takes leaves from the graph, has them evaluated, and brings the verdicts back."""

import numpy as np

from gobot.engine.backup import retrace
from gobot.engine.cache import EvaluationCache
from gobot.engine.descent import descend
from gobot.engine.evaluator import Evaluator, Lookback, NetInput, NetOutput
from gobot.engine.jit import Array, kernel
from gobot.engine.leaves import WORKSPACE, decode, encode, tally_ownership
from gobot.engine.position import Position
from gobot.engine.tree import LEAF, MAX_DEPTH, NEW


class Lane:
    """The GIL is let go twice for each batch, besides the network's own call, since getting it back can mean a wait."""

    def __init__(
        self,
        evaluator: Evaluator,
        cache: EvaluationCache,
        trees: Array,
        root: Position,
        seed: int,
        white_advantage: float,
        tallies: Array | None,
    ) -> None:
        size = evaluator.batch_size(root.width, root.height)
        self.leaves = np.zeros(size, LEAF)
        self.evaluations = 0
        self._evaluator, self._cache, self._trees, self._tallies = evaluator, cache, trees, tallies
        self._keys = np.concatenate([root.keys, np.empty(MAX_DEPTH, np.int64)])
        self._inputs = NetInput.blank(size, root.width, root.height)
        self._no_errors = np.zeros((size, 2), np.float32)
        self._outputs = NetOutput(*[self._no_errors] * 4)
        self._count = 0
        self._workspaces = np.zeros(1, WORKSPACE)
        work, (base, since) = self._workspaces[0], Lookback.of(root)
        # The cache keeps no ownership.
        work["seed"], work["skips_cache"] = seed, tallies is not None
        work["base"].view(np.uint8)[:] = base.boards.view(np.uint8)
        work["turns_to_root"], work["turns"][: len(since)] = len(since), since
        work["encoder"]["assumes_suicide"] = evaluator.traits.assumes_suicide
        work["encoder"]["white_advantage"] = white_advantage

    def evaluate_root(self) -> Array:
        """Leave the root's verdict in the first leaf, and return its whole policy: by point, then the pass."""
        self.leaves[0]["depth"], self.leaves[0]["ending"], self._count = 0, NEW, 1
        self.evaluate()
        self._trees["knows_errors"] = self._outputs.errors is not None
        self._tally()
        decode(self._trees, self._workspaces, self.leaves, 1, self._cache.entries, *self._heads())
        self._count, moves = 0, self._outputs.policy.shape[1]
        policy: Array = np.where(self.leaves[0]["legal"][:moves], self._workspaces[0]["policy"][:moves], np.nan)
        return policy

    def exchange(self, nodes: Array, tables: Array, visit_limit: int) -> bool:
        """Finish the descents in hand and start others, if the limit allows. The caller must hold the graph's lock."""
        self._tally()
        self._count = _exchange(
            self._trees, nodes, tables, self._workspaces, self._keys, self.leaves, self._count, visit_limit,
            self._cache.entries, *self._heads(),
        )  # fmt: skip
        return self._count > 0

    def evaluate(self) -> None:
        inputs = self._inputs
        rows = encode(self._trees, self._workspaces, self._keys, self.leaves, self._count, self._cache.entries, *inputs)
        if rows:
            self._outputs = self._evaluator.evaluate(inputs if rows == len(self.leaves) else inputs.rows(0, rows))
            self.evaluations += rows

    def _heads(self) -> tuple[Array, Array, Array, Array, Array]:
        policy, outcome, score, _, errors, hopeful = self._outputs
        return (
            policy,
            policy if hopeful is None else hopeful,
            outcome,
            score,
            self._no_errors if errors is None else errors,
        )

    def _tally(self) -> None:
        if self._tallies is not None:
            tally_ownership(self._trees, self.leaves, self._count, self._outputs.ownership, self._tallies)


@kernel
def _exchange(
    trees: Array,
    nodes: Array,
    tables: Array,
    workspaces: Array,
    keys: Array,
    leaves: Array,
    count: int,
    visit_limit: int,
    cache: Array,
    logits: Array,
    hopeful_logits: Array,
    outcomes: Array,
    scores: Array,
    errors: Array,
) -> int:
    decode(trees, workspaces, leaves, count, cache, logits, hopeful_logits, outcomes, scores, errors)
    for leaf in leaves[:count]:
        retrace(trees[0], nodes, leaf)
    return descend(trees[0], nodes, tables, keys, leaves, visit_limit)
