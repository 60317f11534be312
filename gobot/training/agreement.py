"""How often a network's first choice is the move that was played."""

from collections.abc import Callable

import numpy as np

from gobot.engine.evaluator import NetInput
from gobot.engine.jit import Array
from gobot.training.dataset import Dataset
from gobot.training.examples import encode, pick_positions

_ROWS = 256


def top1_agreement(policy: Callable[[NetInput], Array], games: Dataset, positions: int) -> float:
    """Over a fixed sample of positions from games of one size. `policy` gives logits, and sees one symmetry."""
    rng, rows = np.random.default_rng(0), min(_ROWS, positions)
    hits = []
    for _ in range(positions // rows):
        chosen, picks = pick_positions(games, rows, rng)
        examples = encode(chosen, games.turns, picks)
        hits.append(np.where(examples.legal, policy(examples.inputs), -np.inf).argmax(axis=1) == picks["move"])
    return float(np.mean(hits))
