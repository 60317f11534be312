"""Network-guided graph search, run in slices that can stop and resume at any moment."""

import math
import threading
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gobot.engine.agent import NO_FOCUS, Analysis, Focus
from gobot.engine.cache import EvaluationCache
from gobot.engine.evaluator import Evaluator
from gobot.engine.findings import read_analysis
from gobot.engine.jit import Array, Record
from gobot.engine.lane import Lane
from gobot.engine.leaves import OWNERSHIP
from gobot.engine.position import Position
from gobot.engine.pruning import keep_reachable, plant_root
from gobot.engine.root import banned_until, folded, set_edges, with_noise
from gobot.engine.threads import run_together
from gobot.engine.tree import MAX_EDGES, NODE, OPEN, TREE
from gobot.engine.turns import CELL_MASK, COLOR_SHIFT

DEFAULT_TREE_BYTES = 256 << 20
_FIRST_NODES = 512
_SLOTS_PER_NODE = 2


class Search:
    """One game's graph. It follows the game from move to move, and prunes itself to stay within `most_bytes`."""

    def __init__(
        self,
        evaluator: Evaluator,
        cache: EvaluationCache,
        seed: int = 0,
        lanes: int | None = None,
        most_bytes: int = DEFAULT_TREE_BYTES,
        root_noise: float = 0.0,
    ) -> None:
        """`root_noise` is the share of the root's policy that is drawn at random, for self-play."""
        self.evaluations = 0
        """How many positions have gone through the network."""
        self._evaluator, self._cache, self._seed, self._root_noise = evaluator, cache, seed, root_noise
        self._rng = np.random.default_rng(seed)
        self._most_nodes = max(most_bytes // NODE.itemsize, 4 * MAX_EDGES)
        self._trees = np.zeros(1, TREE)
        self._tree = self._trees[0]
        self._tree["lanes"], self._tree["noisy_root"] = lanes or evaluator.lanes, root_noise > 0
        self._position: Position | None = None
        self._focus, self._white_advantage, self._folds = NO_FOCUS, 0.0, False
        self._policy: Array | None = None
        """The root's, once it has been evaluated."""
        self._tallies: Array | None = None
        self._lock = threading.Lock()
        self._changed = threading.Condition(self._lock)
        self._kept_visits, self._waiting, self._failed = 0, 0, False
        self.forget()

    @property
    def visits(self) -> int:
        return int(self._root["visits"]) if self._tree["size"] else 0

    @property
    def size_in_bytes(self) -> int:
        return self._nodes.nbytes

    @property
    def _root(self) -> Record:
        return self._nodes[self._tree["root"]]

    def move_to(
        self, position: Position, focus: Focus = NO_FOCUS, white_advantage: float = 0.0, folds: bool = False
    ) -> None:
        """Search `position` from now on, keeping whatever the graph knows of it.

        `white_advantage` has the network imagine White's strength doubled so many times. `folds` searches only one of
        each set of moves that a symmetric board makes alike.
        """
        alike = not (focus.restrictions or self._focus.restrictions) and white_advantage == self._white_advantage
        kept, tree = self._find(position) if alike else None, self._tree
        self._position, self._focus, self._white_advantage, self._folds = position, focus, white_advantage, folds
        self._policy, self._failed = None, False
        self._tallies = np.zeros(MAX_EDGES + 1, OWNERSHIP) if focus.ownership or focus.candidate_ownership else None
        tree["board"].view(np.uint8)[:] = position.boards.view(np.uint8)
        tree["side"], tree["banned_until"] = (
            math.sqrt(position.width * position.height),
            banned_until(focus.restrictions),
        )
        tree["restricted_depth"] = tree["banned_until"].max()
        if kept is None:
            tree["size"] = 0
        else:
            tree["root"] = kept
        self._kept_visits = self.visits

    def run(self, visit_limit: int, should_stop: Callable[[], bool]) -> None:
        """Search until the root has `visit_limit` visits or `should_stop()`, but at least evaluate the root."""
        assert self._position is not None
        terms = (self._evaluator, self._cache, self._trees, self._position, self._seed, self._white_advantage)
        lanes = [Lane(*terms, self._tallies) for _ in range(self._tree["lanes"])]
        if self._policy is None:
            self._open_root(self._position, lanes[0])
        while self.visits < visit_limit and not should_stop():
            self._make_room()
            run_together(lambda lane: self._run_lane(lane, visit_limit, should_stop), lanes)
        self.evaluations += sum(lane.evaluations for lane in lanes)

    def analysis(self) -> Analysis:
        assert self._position is not None and self._policy is not None
        analysis = read_analysis(self._nodes, self._root, self._position, self._policy, self._focus, self._tallies)
        return replace(analysis, new_visits=max(0, self.visits - self._kept_visits))

    def forget(self) -> None:
        """Give back the graph's memory."""
        self._position, self._policy, self._tallies, self._tree["size"] = None, None, None, 0
        self._nodes, self._tables = np.zeros(1, NODE), np.empty((2, _SLOTS_PER_NODE), np.int32)

    def _open_root(self, position: Position, lane: Lane) -> None:
        """A kept root is evaluated again, since the moves that are legal and worth a look depend on its true past."""
        policy = lane.evaluate_root()
        if not self._tree["size"]:
            plant_root(self._trees, self._nodes, lane.leaves)
        if self._focus.forecast:
            policy = self._focus.forecast(position, policy)
        if self._root_noise:
            policy = with_noise(policy, self._root_noise, self._rng)
        if self._folds and not self._focus.restrictions:
            policy = folded(policy, position)
        set_edges(self._root, position, policy)
        self._keep_reachable()
        self._policy = policy

    def _run_lane(self, lane: Lane, visit_limit: int, should_stop: Callable[[], bool]) -> None:
        nodes, tables, root, lock = self._nodes, self._tables, self._root, self._lock
        try:
            while True:
                going = not (self._failed or should_stop())
                with lock:
                    has_work = lane.exchange(nodes, tables, visit_limit if going else 0)
                    if self._waiting:
                        self._changed.notify_all()
                    if not has_work:
                        if not going or root["visits"] >= visit_limit or self._tree["size"] == len(nodes):
                            return
                        if root["in_flight"] and not self._failed:
                            self._waiting += 1
                            self._changed.wait()
                            self._waiting -= 1
                        continue
                lane.evaluate()
        except BaseException:
            with lock:
                self._failed = True
                self._changed.notify_all()
            raise

    def _make_room(self) -> None:
        size = int(self._tree["size"])
        if size < len(self._nodes):
            return
        if size < self._most_nodes:
            grown = np.zeros(min(max(2 * size, _FIRST_NODES), self._most_nodes), NODE)
            grown.view(np.uint8)[: self._nodes.nbytes] = self._nodes.view(np.uint8)
            self._nodes, self._tables = grown, np.empty((2, _SLOTS_PER_NODE * len(grown)), np.int32)
            self._keep_reachable()
            return
        least_visits = 4
        while self._tree["size"] > size // 2:
            self._keep_reachable(least_visits)
            least_visits *= 2

    def _keep_reachable(self, least_visits: int = 0) -> None:
        scratch = np.empty((5, self._tree["size"]), np.int32)
        keep_reachable(self._trees, self._nodes, self._tables, least_visits, scratch)

    def _find(self, position: Position) -> int | None:
        """The node that stands for `position`, if the graph has searched it."""
        if self._position is None or self._failed or not self.visits or position.handicap != self._position.handicap:
            return None
        turns = position.turns_since(self._position)
        if turns is None:
            return None
        index, color = int(self._tree["root"]), self._position.to_move
        for turn in turns.tolist():
            node = self._nodes[index]
            tried = node["own"][0]["moves"][: node["tried"]].tolist()
            if turn >> COLOR_SHIFT != color or turn & CELL_MASK not in tried:
                return None
            index, color = int(node["children"][tried.index(turn & CELL_MASK)]), color.opponent
        return index if color is position.to_move and self._nodes[index]["state"] == OPEN else None
