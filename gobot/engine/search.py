"""Network-guided tree search, run in slices that can stop and resume at any moment."""

import math
import threading
from collections.abc import Callable

import numpy as np

from gobot.engine import tree as kernels
from gobot.engine.agent import Analysis, Candidate, Estimate, Lead, Winrate
from gobot.engine.evaluator import Evaluator
from gobot.engine.jit import Record
from gobot.engine.leaves import EvaluationCache, LeafBatch
from gobot.engine.position import Position, move_at
from gobot.engine.threads import run_together
from gobot.engine.tree import LEAD, NODE, OPEN, SCORE, SCORE_SQUARED, TREE, UTILITY, VALUE, VALUE_SQUARED
from gobot.engine.turns import CELL_MASK, COLOR_SHIFT
from gobot.engine.values import Move

DEFAULT_TREE_BYTES = 256 << 20
_FIRST_NODES = 2048
_LONGEST_LINE = 15
_VISITS_PER_DESCENT = 8
"""Limits the descents under way in a young tree, where their virtual losses would push visits onto poor moves."""


class Search:
    """One game's tree. It follows the game from move to move, and prunes itself to stay within `most_bytes`."""

    def __init__(
        self,
        evaluator: Evaluator,
        cache: EvaluationCache,
        seed: int = 0,
        lanes: int | None = None,
        most_bytes: int = DEFAULT_TREE_BYTES,
    ) -> None:
        self.evaluations = 0
        """How many positions have gone through the network."""
        self._evaluator, self._cache, self._seed = evaluator, cache, seed
        self._lanes = lanes or evaluator.lanes
        self._most_nodes = max(most_bytes // NODE.itemsize, 4 * kernels.MAX_EDGES)
        self._nodes = np.zeros(min(_FIRST_NODES, self._most_nodes), NODE)
        self._trees = np.zeros(1, TREE)
        self._root: Position | None = None
        self._batches: list[LeafBatch] = []
        self._changed = threading.Condition(threading.Lock())
        self._failed = False

    @property
    def visits(self) -> int:
        return int(self._nodes[0]["visits"])

    @property
    def size_in_bytes(self) -> int:
        return self._nodes.nbytes

    def move_to(self, position: Position) -> None:
        """Search `position` from now on, keeping whatever the tree knows of it."""
        kept = self._find(position)
        self._root = position
        self._trees["to_move"], self._trees["side"] = position.to_move, math.sqrt(position.width * position.height)
        if kept is None:
            self._trees["size"], self._nodes[:1] = 0, np.zeros(1, NODE)
        elif kept:
            self._keep_subtree(kept, 0)
        self._batches = [LeafBatch(self._evaluator, self._cache, position, self._seed) for _ in range(self._lanes)]
        self._failed = False

    def run(self, visit_limit: int, should_stop: Callable[[], bool]) -> None:
        """Search until the root has `visit_limit` visits or `should_stop()`, but at least evaluate the root."""
        while not self._finished(visit_limit, should_stop):
            self._make_room()
            run_together(lambda batch: self._run_lane(batch, visit_limit, should_stop), self._batches)

    def analysis(self) -> Analysis:
        assert self._root is not None
        root, sign = self._nodes[0], self._root.to_move.sign
        own = root["own"][0]
        candidates = [
            Candidate(move_at(cell), prior, _estimate(self._nodes[child]), (move_at(cell), *self._line(child)))
            for cell, prior, child in zip(own["moves"], own["priors"].tolist(), _children(root), strict=False)
        ]
        candidates.sort(key=lambda each: (each.estimate.visits, sign * each.estimate.utility.black), reverse=True)
        if not candidates:
            move = move_at(own["moves"][0])
            candidates = [Candidate(move, float(own["priors"][0]), _estimate(root), (move,))]
        return Analysis(_estimate(root), tuple(candidates))

    def _finished(self, visit_limit: int, should_stop: Callable[[], bool]) -> bool:
        visits = self.visits
        return visits >= visit_limit or (visits > 0 and should_stop())

    def _run_lane(self, batch: LeafBatch, visit_limit: int, should_stop: Callable[[], bool]) -> None:
        trees, nodes, changed = self._trees, self._nodes, self._changed
        visits, in_flight, size = nodes["visits"], nodes["in_flight"], trees["size"]
        try:
            while not (self._failed or size[0] == len(nodes) or (visits[0] and should_stop())):
                with changed:
                    if visits[0] >= visit_limit:
                        return
                    room = batch.leaves[: visits[0] // (_VISITS_PER_DESCENT * self._lanes) + 1]
                    leaves = room[: kernels.descend(trees, nodes, room, visit_limit)]
                    if leaves["collided"].all():
                        kernels.back_up(trees, nodes, leaves)
                        if in_flight[0] and not self._failed:
                            changed.wait()
                        continue
                evaluations = batch.evaluate(leaves)
                with changed:
                    kernels.back_up(trees, nodes, leaves)
                    self.evaluations += evaluations
                    changed.notify_all()
        except BaseException:
            with changed:
                self._failed = True
                changed.notify_all()
            raise

    def _make_room(self) -> None:
        size = int(self._trees["size"][0])
        if size < len(self._nodes):
            return
        if size < self._most_nodes:
            grown = np.zeros(min(2 * size, self._most_nodes), NODE)
            grown.view(np.uint8)[: self._nodes.nbytes] = self._nodes.view(np.uint8)
            self._nodes = grown
            return
        least_visits = 4
        while self._trees["size"][0] > size // 2:
            self._keep_subtree(0, least_visits)
            least_visits *= 2

    def _keep_subtree(self, root: int, least_visits: int) -> None:
        kernels.keep_subtree(self._trees, self._nodes, root, least_visits, np.empty(len(self._nodes), np.int32))

    def _find(self, position: Position) -> int | None:
        """The node that stands for `position`, if the tree has searched it."""
        if self._root is None or self._failed or not self.visits or position.handicap != self._root.handicap:
            return None
        turns = position.turns_since(self._root)
        if turns is None:
            return None
        index, color = 0, self._root.to_move
        for turn in turns.tolist():
            node = self._nodes[index]
            tried = node["own"][0]["moves"][: node["tried"]].tolist()
            if turn >> COLOR_SHIFT != color or turn & CELL_MASK not in tried:
                return None
            index, color = _children(node)[tried.index(turn & CELL_MASK)], color.opponent
        return index if color is position.to_move and self._nodes[index]["state"] == OPEN else None

    def _line(self, index: int) -> list[Move]:
        line: list[Move] = []
        while (node := self._nodes[index])["tried"] and len(line) < _LONGEST_LINE - 1:
            edge = node["edge_visits"][: node["tried"]].argmax()
            line.append(move_at(node["own"][0]["moves"][edge]))
            index = node["children"][edge]
        return line


def _children(node: Record) -> list[int]:
    children: list[int] = node["children"][: node["tried"]].tolist()
    return children


def _estimate(node: Record) -> Estimate:
    means, visits = node["means"].tolist(), int(node["visits"])
    # The added term keeps a move seen only a few times from looking certain.
    value_variance = max(0.0, means[VALUE_SQUARED] - means[VALUE] ** 2) + 1 / visits**2
    return Estimate(
        visits=visits,
        winrate=Winrate((1 + means[VALUE]) / 2),
        lead=Lead(means[LEAD]),
        winrate_error=math.sqrt(value_variance / visits) / 2,
        score_stdev=math.sqrt(max(0.0, means[SCORE_SQUARED] - means[SCORE] ** 2)),
        utility=Lead(means[UTILITY]),
    )
