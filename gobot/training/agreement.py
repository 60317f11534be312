"""How often a network's first choice is the move that was played."""

from collections.abc import Callable

import numpy as np

from gobot.engine.evaluator import NetInput, NetOutput
from gobot.training.dataset import Dataset
from gobot.training.examples import encode, pick_positions

_ROWS = 256


def top1_agreement(evaluate: Callable[[NetInput], NetOutput], games: Dataset, positions: int) -> float:
    """Over a fixed sample of positions from games of one size. The network sees one symmetry of each."""
    rng, rows = np.random.default_rng(0), min(_ROWS, positions)
    hits = []
    for _ in range(positions // rows):
        chosen, picks = pick_positions(games, rows, rng)
        examples = encode(chosen, games.turns, picks)
        hits.append(np.where(examples.legal, evaluate(examples.inputs).policy, -np.inf).argmax(axis=1) == picks["move"])
    return float(np.mean(hits))
