"""What a Q-table and a DQN share: exploring, and the target for a move. One set of values serves both sides."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gobot.engine.jit import Array
from gobot.training.dataset import Dataset
from gobot.training.examples import Examples, encode, picks_at
from gobot.training.lockstep import (
    counted,
    empty_boards,
    first_player_moves,
    first_player_score,
    play_together,
    random_moves,
)
from gobot.training.method import Measures

Values = Callable[[Examples], Array]
"""Each move's Q-value, or minus infinity for one that is not to be played."""
_TEST_GAMES = 100


class Transitions(NamedTuple):
    before: Examples
    after: Examples

    @classmethod
    def at(cls, games: Array, turns: Array, picks: Array, moves: int = 1) -> "Transitions":
        following = picks.copy()
        following["ply"] = np.minimum(picks["ply"] + moves, games["turns"])
        return cls(encode(games, turns, picks), encode(games, turns, following))

    def targets(self, best_after: Array, discount: float) -> Array:
        """The only reward is the final count, as a share of the board. `best_after` is for whoever moves next."""
        after, area = self.after.picks, self.after.legal.shape[1] - 1
        for_black = np.where(after["over"], after["area_lead"] / area, discount * after["sign"] * best_after)
        for_black *= discount ** (after["ply"] - self.before.picks["ply"] - 1)
        return (for_black * self.before.picks["sign"]).astype(np.float32)


def explored(values: Array, epsilon: float, rng: np.random.Generator) -> Array:
    """The best moves, with ties drawn at random, and a share `epsilon` drawn from all that may be played."""
    best = values == values.max(axis=1, keepdims=True)
    allowed = np.where(rng.random((len(values), 1)) < epsilon, np.isfinite(values), best)
    return np.where(allowed, rng.random(values.shape), -1).argmax(axis=1)


def tested(values: Values, side: int) -> Measures:
    """Its score in games against random play, with no komi, and what it expects from the empty board."""
    rng, boards = np.random.default_rng(0), empty_boards(_TEST_GAMES, side)

    def choose(examples: Examples, numbers: Array) -> Array:
        best = explored(values(examples), 0, rng)
        return np.where(first_player_moves(examples, numbers), best, random_moves(examples, rng))

    empty = Dataset.of(boards[:1])
    first_move = values(encode(empty.games, empty.turns, picks_at(np.zeros(1)))).max() * side * side
    winners = counted(play_together(boards, choose)).games["winner"]
    return {"against_random": first_player_score(winners), "first_move": float(first_move)}
