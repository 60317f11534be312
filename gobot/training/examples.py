"""Rebuilds positions from packed games, and encodes them for a network."""

import threading
from typing import NamedTuple

import numpy as np

from gobot.engine.areas import survey_plain
from gobot.engine.board import BLACK, BOARD, is_eye, other, point_index
from gobot.engine.evaluator import NetInput
from gobot.engine.jit import Array, kernel, layout, widen
from gobot.engine.planes import ENCODER, SYMMETRIES, describe, turned, write_inputs
from gobot.engine.playouts import PLAYOUT, final_owner, play_out
from gobot.engine.turns import CELL_MASK, COLOR_SHIFT, start, take_turn
from gobot.training.dataset import MAX_TURNS, Dataset

NO_MOVE = -1

PICK = layout(
    ply=np.int64,  # turns played so far
    symmetry=np.int64,
    out_of_turn=np.bool_,  # show it with the other side to move
    # Filled in by `encode`:
    move=np.int64,  # the one played next, as an index into the policy, or NO_MOVE
    sign=np.int64,  # +1 with Black to move, -1 with White
    over=np.bool_,
    area_lead=np.int64,  # Black's, with every stone alive and no komi. Only where the game or its record ends
)
_WORKSPACE = layout(encoder=(ENCODER, 1), playout=(PLAYOUT, 1), start=(BOARD, 1), keys=(np.int64, MAX_TURNS + 1))
_local = threading.local()


class Examples(NamedTuple):
    """Positions of one size. Everything that is laid out by point is under its row's symmetry."""

    games: Array
    picks: Array
    inputs: NetInput
    legal: Array
    eyes: Array
    """The mover's own, laid out as `legal` is."""

    @property
    def sensible(self) -> Array:
        return self.legal & ~self.eyes

    def rows(self, chosen: Array) -> "Examples":
        inputs = NetInput(*(field[chosen] for field in self.inputs))
        return Examples(self.games[chosen], self.picks[chosen], inputs, self.legal[chosen], self.eyes[chosen])


def pick_positions(dataset: Dataset, rows: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Games and picks for `rows` positions, each position as likely as any other."""
    return numbered_positions(dataset, rng.integers(dataset.positions, size=rows), rng)


def numbered_positions(dataset: Dataset, numbers: Array, rng: np.random.Generator | None) -> tuple[Array, Array]:
    """Positions are numbered through the dataset, game by game. `rng` turns each by a symmetry."""
    ends = dataset.position_ends
    chosen = np.searchsorted(ends, numbers, side="right")
    picks = picks_at(dataset.games["turns"][chosen] - (ends[chosen] - numbers))
    if rng:
        picks["symmetry"] = rng.integers(SYMMETRIES, size=len(picks))
    return dataset.games[chosen], picks


def picks_at(plies: Array) -> Array:
    picks = np.zeros(len(plies), PICK)
    picks["ply"] = plies
    return picks


def encode(games: Array, turns: Array, picks: Array) -> Examples:
    width, height = (int(games["terms"][side][0, 0]) for side in ("width", "height"))
    inputs, legal = NetInput.blank(len(games), width, height), np.empty((len(games), width * height + 1), np.bool_)
    eyes = np.zeros_like(legal)
    _encode(_workspace(), games, _read_only(turns), picks, inputs.planes, inputs.values, legal, eyes)
    return Examples(games, picks, inputs, legal, eyes)


def final_ownership(examples: Examples, turns: Array, seed: int) -> Array:
    """Who owns each point, +1 for the side to move, after one playout from the game's last position."""
    ownership = np.empty((len(examples.games), examples.legal.shape[1] - 1), np.float32)
    workspace = _workspace()
    workspace["playout"]["random"] = seed
    _final_ownership(workspace, examples.games, _read_only(turns), examples.picks, ownership)
    return ownership


def _workspace() -> Array:
    if not hasattr(_local, "workspace"):
        _local.workspace = np.zeros(1, _WORKSPACE)
    workspace: Array = _local.workspace
    return workspace


def _read_only(array: Array) -> Array:
    """Numba would compile the kernels once for each."""
    view = array.view()
    view.flags.writeable = False
    return view


@kernel
def _encode(
    workspaces: Array, games: Array, turns: Array, picks: Array, planes: Array, values: Array, legal: Array, eyes: Array
) -> None:
    workspace = workspaces[0]
    encoder, first_board = workspace.encoder[0], workspace.start[0]
    board = encoder.board[0]
    for row, game in enumerate(games):
        pick, first_turn = picks[row], game.offset + game.stones
        start(first_board, workspace.keys, game.terms[0], turns[game.offset : first_turn])
        played, has_next = turns[first_turn : first_turn + pick.ply], pick.ply < game.turns
        mover = first_board.to_move
        if has_next:
            mover = turns[first_turn + pick.ply] >> COLOR_SHIFT
        elif pick.ply:
            mover = other(played[-1] >> COLOR_SHIFT)
        if pick.out_of_turn:
            mover = other(mover)
        pick.over = describe(encoder, first_board, workspace.keys, played, mover, True)
        pick.sign, pick.move = 1 if mover == BLACK else -1, NO_MOVE
        write_inputs(encoder, pick.symmetry, planes[row], values[row])
        for index in range(board.area + 1):
            point = turned(index, board.width, board.height, pick.symmetry)
            legal[row, point] = encoder.legal[index]
            if index < board.area and encoder.legal[index]:
                eyes[row, point] = is_eye(board, widen(board.cells[index]), board.to_move)
        if pick.over or not has_next:
            pick.area_lead = survey_plain(board, encoder.survey[0])
        if has_next and not pick.out_of_turn:
            index = point_index(board, turns[first_turn + pick.ply] & CELL_MASK)
            pick.move = turned(index, board.width, board.height, pick.symmetry)


@kernel
def _final_ownership(workspaces: Array, games: Array, turns: Array, picks: Array, ownership: Array) -> None:
    workspace = workspaces[0]
    playout = workspace.playout[0]
    board = playout.board[0]
    for row, game in enumerate(games):
        first_turn = game.offset + game.stones
        start(board, workspace.keys, game.terms[0], turns[game.offset : first_turn])
        for turn in turns[first_turn : first_turn + game.turns]:
            take_turn(board, workspace.keys, turn)
        play_out(playout)
        for index in range(board.area):
            point = turned(index, board.width, board.height, picks[row].symmetry)
            ownership[row, point] = picks[row].sign * final_owner(board, board.cells[index])
