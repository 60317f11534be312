"""UCT with RAVE over light playouts. Each thread grows a tree of its own, and their roots are added up."""

import math
from collections.abc import Callable

import numpy as np

from gobot.engine.agent import Analysis, Candidate, Estimate, Lead, Winrate
from gobot.engine.board import BLACK, CELLS, MAX_AREA, NOWHERE, Board, in_atari, other, place
from gobot.engine.jit import Array, Record, inlined, kernel, layout, widen
from gobot.engine.playouts import PLAYOUT, is_sensible, play_out, sensible_grid
from gobot.engine.position import Position, cell_of, move_at, points_where
from gobot.engine.threads import run_together

_EXPAND_AFTER = 8
_MAX_DEPTH = 64
_POINTS_PER_SLICE = 30_000
"""A slice of playouts covers about this many points, which takes a few milliseconds."""
_RAVE_BIAS, _EXPLORATION, _PRIOR_GAMES = np.float32(1 / 3000), 0.05, np.float32(8)

# Statistics are rows and nodes are columns, so that choosing among siblings is vector arithmetic. A node's wins are
# those of the side that moved into it.
_GAMES, _WINS, _RAVE_GAMES, _RAVE_WINS = range(4)
_MOVE, _FIRST_CHILD, _CHILDREN = range(3)
_NODE_BYTES = 4 * 4 + 3 * 4
_MOST_PLAYOUTS = 1 << 24
"""For one thread: as far as float32 counts."""

_WORKER = layout(
    playout=(PLAYOUT, 1),
    size=np.int64,
    playouts=np.int64,
    margin_total=np.float64,
    path=(np.int64, _MAX_DEPTH + 1),
    urgency=(np.float32, MAX_AREA),
)


class RolloutSearch:
    def __init__(self, position: Position, threads: int, seed: int, most_bytes: int) -> None:
        self._position = position
        self._moves = _root_moves(position)
        nodes = max(most_bytes // threads // _NODE_BYTES, 2 * MAX_AREA)
        self._trees = [self._new_tree(nodes, each) for each in np.random.SeedSequence(seed).spawn(threads)]

    @property
    def playouts(self) -> int:
        return sum(int(workers["playouts"][0]) for workers, _, _ in self._trees)

    def run(self, playout_limit: int, should_stop: Callable[[], bool]) -> bool:
        """Search until `should_stop()` or the limit, but at least once. Returns whether the limit was reached."""
        threads = len(self._trees)
        limit = min(playout_limit, threads * _MOST_PLAYOUTS)
        longest = _POINTS_PER_SLICE // (self._position.width * self._position.height)

        def grow(index: int) -> None:
            workers, stats, links = self._trees[index]
            share = (limit + threads - 1 - index) // threads
            while (left := share - int(workers["playouts"][0])) > 0:
                _grow(workers, self._position.boards, stats, links, min(left, longest))
                if should_stop():
                    return

        run_together(grow, range(threads))
        return self.playouts >= limit

    def analysis(self) -> Analysis:
        totals = np.array([stats[:, 1 : 1 + len(self._moves)] for _, stats, _ in self._trees], np.float64).sum(axis=0)
        games, wins = totals[_GAMES], totals[_WINS]
        lead = Lead(sum(float(workers["margin_total"][0]) for workers, _, _ in self._trees) / self.playouts)

        def estimate(visits: float, won: float) -> Estimate:
            share = won / visits
            black = share if self._position.to_move == BLACK else 1 - share
            return Estimate(int(visits), Winrate(black), lead, 0.5 / math.sqrt(visits), utility=Lead(2 * black - 1))

        candidates = tuple(
            Candidate(move := move_at(self._moves[index]), 1 / len(games), estimate(games[index], wins[index]), (move,))
            for index in np.lexsort((-wins, -games))
            if games[index]
        )
        return Analysis(estimate(games.sum(), wins.sum()), candidates)

    def _new_tree(self, nodes: int, seed: np.random.SeedSequence) -> tuple[Array, Array, Array]:
        workers, stats, links = np.zeros(1, _WORKER), np.zeros((4, nodes), np.float32), np.zeros((3, nodes), np.int32)
        count = len(self._moves)
        workers["playout"]["random"], workers["size"] = seed.generate_state(1, np.uint64), 1 + count
        links[_FIRST_CHILD, 0], links[_CHILDREN, 0], links[_MOVE, 1 : 1 + count] = 1, count, self._moves
        return workers, stats, links


def _root_moves(position: Position) -> Array:
    """A pass is among them only if every other move is a self-atari, as in seki."""
    points = points_where(sensible_grid(position))
    cornered = all(in_atari(position.play(point).board, cell_of(point)) for point in points)
    return np.array([cell_of(point) for point in points] + [NOWHERE] * cornered)


@kernel
def _grow(workers: Array, roots: Array, stats: Array, links: Array, playouts: int) -> None:
    worker = workers[0]
    playout = worker.playout[0]
    board = playout.board[0]
    for _ in range(playouts):
        playout.board[0] = roots[0]
        node = depth = 0
        while links[_CHILDREN, node] and depth < _MAX_DEPTH:
            node = _most_urgent(worker.urgency, stats, links, node)
            depth += 1
            worker.path[depth] = node
            if links[_MOVE, node] == NOWHERE:
                board.ko = NOWHERE
            else:
                place(board, widen(links[_MOVE, node]), board.to_move)
            board.to_move = other(board.to_move)
        if stats[_GAMES, node] >= _EXPAND_AFTER and not links[_CHILDREN, node]:
            _expand(worker, board, links, node)
        for cell in range(CELLS):
            playout.first_player[cell] = 0
        margin = play_out(playout) - board.white_bonus
        worker.margin_total += margin
        _credit(worker, stats, links, depth, other(board.to_move), (np.sign(margin) + 1) / 2)
    worker.playouts += playouts


@inlined
def _most_urgent(urgency: Array, stats: Array, links: Array, node: int) -> int:
    first: int = links[_FIRST_CHILD, node]
    last = first + links[_CHILDREN, node]
    games, wins = stats[_GAMES][first:last], stats[_WINS][first:last]
    rave_games, rave_wins = stats[_RAVE_GAMES][first:last], stats[_RAVE_WINS][first:last]
    curiosity = np.float32(_EXPLORATION * math.sqrt(math.log(stats[_GAMES, node] + 2.0)))
    one = np.float32(1)
    for child in range(len(games)):
        # Silver's schedule: however many they are, all-moves-as-first games weigh at most 1 / bias real ones.
        rave = rave_games[child] + _PRIOR_GAMES
        weight = one / (one + rave * _RAVE_BIAS)
        value = (wins[child] + weight * (rave_wins[child] + _PRIOR_GAMES)) / (games[child] + weight * rave)
        urgency[child] = value + curiosity / np.sqrt(games[child] + one)
    best, highest = 0, urgency[0]
    for child in range(len(games)):
        if urgency[child] > highest:
            best, highest = child, urgency[child]
    return first + best


@inlined
def _expand(worker: Record, board: Board, links: Array, node: int) -> None:
    first = worker.size
    if first + MAX_AREA > links.shape[1]:
        return
    for cell in board.empties[: board.empty_count]:
        if is_sensible(board, widen(cell), board.to_move):
            links[_MOVE, worker.size] = cell
            worker.size += 1
    worker.size = max(worker.size, first + 1)  # With no move to make, the one child is a pass.
    links[_FIRST_CHILD, node], links[_CHILDREN, node] = first, worker.size - first


@inlined
def _credit(worker: Record, stats: Array, links: Array, depth: int, color: int, black_won: float) -> None:
    first_player = worker.playout[0].first_player
    for level in range(depth, 0, -1):
        node, parent = worker.path[level], worker.path[level - 1]
        won = np.float32(black_won if color == BLACK else 1 - black_won)
        stats[_GAMES, node] += 1
        stats[_WINS, node] += won
        first_player[links[_MOVE, node]] = color
        first = links[_FIRST_CHILD, parent]
        last = first + links[_CHILDREN, parent]
        moves, rave_games, rave_wins = (
            links[_MOVE][first:last],
            stats[_RAVE_GAMES][first:last],
            stats[_RAVE_WINS][first:last],
        )
        for child in range(len(moves)):
            played = np.float32(first_player[np.uint32(moves[child])] == color)
            rave_games[child] += played
            rave_wins[child] += played * won
        color = other(color)
    stats[_GAMES, 0] += 1
