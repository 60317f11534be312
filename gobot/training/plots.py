"""Draws a model's first-layer filters, and its policy or Q-values on a position, across a run's checkpoints."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from gobot.agents.q_models import read_q_file
from gobot.agents.qlearning import QFunction
from gobot.engine.evaluator import NetInput, NetOutput, encode_positions
from gobot.engine.jit import Array
from gobot.engine.planes import ENEMY, OWN, PLANES
from gobot.engine.position import Position
from gobot.engine.rules import DEFAULT_KOMI
from gobot.engine.sgf import read_sgf
from gobot.engine.values import Color
from gobot.errors import GobotError
from gobot.files import replacing
from gobot.nets.libraries import configure_keras
from gobot.nets.network import Network
from gobot.nets.runtime import check_playable
from gobot.nets.store import find_model, read_network
from gobot.training.checkpoints import played_size, snapshots
from gobot.training.method import FIRST_STAGE
from gobot.training.network_method import require_train_extra
from gobot.training.targets import softmax

_FILTERS, _FILTERS_ACROSS = 16, 4
_INCHES = 3.0
_MOST_COLUMNS = 8
_LARGEST_LABELLED_SIDE = 7


def plot_model(model: str, out: Path, sgf: Path | None = None, move: int | None = None) -> None:
    """The position is that after `move` moves of the game in `sgf`, or its last, or else an empty board."""
    backend, latest = require_train_extra(), find_model(model)
    if out.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise GobotError(f"cannot draw to {out}: name a .png, .svg or .pdf file")
    columns, q_file = _checkpoints(Path(model)) or {latest.name: latest}, read_q_file(latest)
    network = None if q_file and q_file.table is not None else read_network(latest)
    only_side = q_file.side if q_file else network.architecture.only_side if network else None
    empty = Position.empty(only_side or played_size(Path(model)) or 19, komi=0 if q_file else DEFAULT_KOMI)
    position = _position(sgf, move, empty)
    check_playable(only_side, position.width, position.height)
    configure_keras(backend)
    evaluate = _evaluator(network) if network else None
    from matplotlib.figure import Figure

    figure = Figure(figsize=(_INCHES * max(2, len(columns)), _INCHES * (2.1 if network else 1.2)), layout="constrained")
    grid = figure.subplots(2 if network else 1, len(columns), squeeze=False)
    figure.suptitle(
        f"{'Lead in points after each move' if q_file else 'Policy, %'}, {position.to_move.name.title()} to play"
    )
    for axes, (title, path) in zip(grid.T, columns.items(), strict=True):
        if q_file:
            values = QFunction(path, evaluate).leads(position)
        else:
            assert evaluate is not None
            inputs, legal = encode_positions([position], [0])
            policy = softmax(np.where(legal, evaluate(path)(inputs).policy, -np.inf))
            values = np.where(legal, 100 * policy, np.nan)[0]
        _draw_board(axes[0], position, values, title)
        if network:
            _draw_filters(axes[1], read_network(path), network)
    with replacing(out) as draft:
        figure.savefig(draft)


def _checkpoints(folder: Path) -> dict[str, Path]:
    first = {f"first stage, step {step:,}": path for step, path in snapshots(folder / FIRST_STAGE).items()}
    kept = [*first.items(), *((f"step {step:,}", path) for step, path in snapshots(folder).items())]
    return dict(
        kept[index] for index in np.linspace(0, len(kept) - 1, min(len(kept), _MOST_COLUMNS)).round().astype(int)
    )


def _position(sgf: Path | None, move: int | None, empty: Position) -> Position:
    position = read_sgf(sgf).position if sgf else empty
    if move is None or move == position.move_count:
        return position
    if not 0 <= move < position.move_count:
        raise GobotError(f"there is no move {move}: {sgf or 'with no --position, the game'} has {position.move_count}")
    return position.undo(position.move_count - move)


def _evaluator(latest: Network) -> Callable[[Path], Callable[[NetInput], NetOutput]]:
    """One graph serves every checkpoint, since an export of each would take seconds."""
    from gobot.nets.graph import load_graph
    from gobot.training.student import Runner

    runner = Runner(load_graph(latest), on_gpu=False)

    def of(path: Path) -> Callable[[NetInput], NetOutput]:
        runner.assign(read_network(path).weights)
        return runner.evaluate

    return of


def _draw_board(axes: Any, position: Position, values: Array, title: str) -> None:
    from matplotlib.patches import Circle

    points = values[:-1].reshape(position.height, position.width)
    axes.set(title=title, xlabel=f"pass {values[-1]:.1f}", xticks=[], yticks=[], facecolor="burlywood")
    axes.figure.colorbar(axes.imshow(points, cmap="YlGnBu"), ax=axes, shrink=0.7)
    for color in Color:
        for point in position.stones(color):
            axes.add_patch(Circle(point, 0.45, facecolor=color.name.lower(), edgecolor="black", linewidth=0.5))
    if max(points.shape) <= _LARGEST_LABELLED_SIDE:
        label = {"facecolor": "white", "alpha": 0.7, "pad": 1, "linewidth": 0}
        for row, col in np.argwhere(~np.isnan(points)):
            axes.text(col, row, f"{points[row, col]:.1f}", ha="center", va="center", fontsize=7, bbox=label)


def _stone_filters(network: Network) -> Array:
    """Indexed [filter, row, col]: the weight on an own stone less that on an enemy's."""
    if side := network.architecture.only_side:
        kernel = network.weights["hidden0/kernel"][: side * side * PLANES].reshape(side, side, PLANES, -1)
    else:
        kernel = network.weights["first/kernel"]
    return np.moveaxis(kernel[:, :, OWN] - kernel[:, :, ENEMY], -1, 0)


def _draw_filters(axes: Any, network: Network, latest: Network) -> None:
    """The same filters, on the same scale, at every checkpoint: those that end up strongest."""
    final = _stone_filters(latest)
    shown = np.resize(np.argsort(-np.square(final).sum(axis=(1, 2))), _FILTERS)
    tiles = np.pad(_stone_filters(network)[shown], ((0, 0), (0, 1), (0, 1)), constant_values=np.nan)
    sheet = np.block([list(row) for row in tiles.reshape(-1, _FILTERS_ACROSS, *tiles.shape[1:])])[:-1, :-1]
    reach = np.abs(final).max()
    axes.imshow(sheet, cmap="RdBu", vmin=-reach, vmax=reach)
    axes.set(xticks=[], yticks=[], xlabel="filters: blue own, red enemy", facecolor="dimgray")
