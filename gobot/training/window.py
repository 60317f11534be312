"""The most recent games of a run, with a row of notes on each position."""

from collections.abc import Sequence

import numpy as np

from gobot.engine.jit import Array
from gobot.nets.network import Weights
from gobot.training.dataset import GAME, Dataset, PackedGame

_MOST_BYTES = 1 << 30


def weighted_draw(weights: Array, count: int, rng: np.random.Generator) -> Array:
    totals = np.cumsum(weights, dtype=np.float64)
    return np.searchsorted(totals, rng.random(count) * totals[-1])


def check_window(window_games: int, games: int, turns: int, notes_per_position: int) -> None:
    """For a recipe's validator. `turns` is the most in a game."""
    most = _MOST_BYTES // (GAME.itemsize + turns * (2 + 4 * notes_per_position))
    if games > most:
        raise ValueError(
            f"on this board, set games and window_games to at most the {most:,} that a checkpoint can hold"
        )
    if not games <= window_games <= most:
        raise ValueError(f"window_games must be from `games`, {games:,}, to the {most:,} that a checkpoint can hold")


class Window:
    """The games start from empty boards, so a position's number is also that of its turn and of its notes."""

    def __init__(self, most_games: int, notes_per_position: int) -> None:
        self._most_games = most_games
        self.dataset = Dataset(np.zeros(0, GAME), np.zeros(0, np.int16))
        self.notes = np.zeros((0, notes_per_position), np.float32)

    def add(self, packed: Sequence[PackedGame], notes: Array) -> None:
        new = Dataset.of(packed)
        new.games["offset"] += len(self.dataset.turns)
        games = np.concatenate([self.dataset.games, new.games], dtype=GAME)[-self._most_games :]
        first = int(games["offset"][0])
        games["offset"] -= first
        self.dataset = Dataset(games, np.concatenate([self.dataset.turns, new.turns])[first:])
        self.notes = np.concatenate([self.notes, notes], dtype=np.float32)[first:]

    def state(self) -> Weights:
        return {"games": self.dataset.games.view(np.uint8), "turns": self.dataset.turns, "notes": self.notes}

    def restore(self, state: Weights) -> None:
        self.dataset, self.notes = Dataset(state["games"].view(GAME), state["turns"]), state["notes"]
