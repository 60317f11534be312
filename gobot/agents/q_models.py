"""Q-values, from a table or a network. Each is the lead that a move ends in, as a share of the board, with no komi."""

import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gobot.engine.evaluator import NetInput, NetOutput
from gobot.engine.jit import Array
from gobot.engine.planes import ENEMY, OWN, PASS_ENDS, SYMMETRIES, turned
from gobot.engine.rules import DEFAULT_RULES, HandicapBonus
from gobot.engine.values import MAX_SIDE, MIN_SIDE
from gobot.nets.network import BadModel, Network, Weights, read_arrays, write_arrays, write_network

FORMAT_VERSION = 1
LARGEST_TABLE_SIDE = 4
PLAYED_OUT = replace(DEFAULT_RULES, friendly_pass=False, handicap_bonus=HandicapBonus.ZERO)
"""The rules for learning by play: two passes end the game, and the count needs no judgement of dead stones."""
UNTRIED = np.float32(-1.001)
"""A table's value for a move that it has never seen played: just worse than losing the whole board."""
_NOTE = "q_learning"


def symmetry_landings(side: int) -> Array:
    """Indexed [symmetry, move]: where each move of a policy goes."""
    return np.array([[turned(move, side, side, each) for move in range(side * side + 1)] for each in range(SYMMETRIES)])


class QTable:
    """One row for all eight turnings of a position, and one entry for all the moves that they make alike.

    A ko only forbids moves, and a pass only changes what the next pass does, so neither is part of a row's key.
    """

    def __init__(self, side: int, arrays: Weights | None = None) -> None:
        self.side, area = side, side * side
        self._landings = symmetry_landings(side)
        self._digit_values = 3 ** self._landings[:, :area].T
        # Row 0 stands for every position not yet seen. The last column is for a pass that ends the game.
        self._entries = np.full((1, area + 2), UNTRIED)
        self._rows: dict[int, int] = {}
        if arrays:
            self._entries = np.concatenate([self._entries, arrays["entries"]], dtype=np.float32)
            self._rows = dict(zip(arrays["keys"].tolist(), range(1, len(self._entries)), strict=True))

    def __len__(self) -> int:
        return len(self._rows)

    def values(self, inputs: NetInput) -> Array:
        keys, columns = self._folded(inputs)
        return self._entries[np.array([self._rows.get(key, 0) for key in keys])[:, None], columns]

    def nudge(self, inputs: NetInput, moves: Array, targets: Array, rate: float) -> Array:
        """Move each move's value towards its target, and return how far off it was."""
        keys, columns = self._folded(inputs)
        rows = np.array([self._rows.setdefault(key, len(self._rows) + 1) for key in keys])
        if len(self._rows) >= len(self._entries):
            self._entries = np.pad(self._entries, ((0, len(self._rows)), (0, 0)), constant_values=UNTRIED)
        entries = rows, columns[np.arange(len(moves)), moves]
        known = np.where(self._entries[entries] == UNTRIED, targets, self._entries[entries])
        self._entries[entries] = known + rate * (targets - known)
        return targets - known

    def arrays(self) -> Weights:
        return {"keys": np.fromiter(self._rows, np.int64), "entries": self._entries[1 : len(self._rows) + 1]}

    def write(self, path: Path) -> None:
        write_arrays(path, _note("table", self.side), self.arrays(), compress=True)

    def _folded(self, inputs: NetInput) -> tuple[list[int], Array]:
        """Each position's key, and the column of each of its moves."""
        digits = inputs.planes[..., OWN] + 2 * inputs.planes[..., ENEMY]
        codes = digits.reshape(len(digits), -1) @ self._digit_values
        keys = codes.min(axis=1, keepdims=True)
        columns = np.where((codes == keys)[:, :, None], self._landings, self.side**2).min(axis=1)
        columns[:, -1] += inputs.values[:, PASS_ENDS] > 0
        return keys[:, 0].tolist(), columns


def q_values(output: NetOutput) -> Any:
    """A duelling network: the policy head tells the moves apart, and the value head lifts them all alike."""
    return output.policy + output.outcome[:, :1]


def write_q_network(network: Network, side: int, path: Path) -> None:
    write_network(network, path, _note("network", side))


class QFile(NamedTuple):
    side: int
    table: QTable | None
    """None for a network."""


def read_q_file(path: Path) -> QFile | None:
    """None for a model that holds no Q-values."""
    if not zipfile.is_zipfile(path):
        return None
    header, arrays = read_arrays(path)
    if (note := header.get(_NOTE)) is None:
        return None
    try:
        if note["format"] != FORMAT_VERSION:
            raise BadModel(path, f"its format is {note['format']!r:.20}, and this gobot reads {FORMAT_VERSION}")
        is_table, side = note["kind"] == "table", note["size"]
        if side not in range(MIN_SIDE, 1 + (LARGEST_TABLE_SIDE if is_table else MAX_SIDE)):
            raise ValueError
        return QFile(side, QTable(side, arrays) if is_table else None)
    except (KeyError, TypeError, ValueError):
        raise BadModel(path, "its Q-values are not as gobot writes them") from None


def _note(kind: str, side: int) -> dict[str, Any]:
    return {_NOTE: {"format": FORMAT_VERSION, "kind": kind, "size": side}}
