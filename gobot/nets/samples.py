"""Realistic positions to tune and time a network on, from games that the bundled one plays against itself."""

from typing import NamedTuple

import numpy as np

from gobot.engine.evaluator import Evaluator, NetInput, encode_positions, evaluate
from gobot.engine.jit import Array
from gobot.engine.planes import SYMMETRIES
from gobot.engine.position import Position, Setup
from gobot.engine.rules import PRESETS
from gobot.files import cache_dir
from gobot.nets.cpu import CpuEvaluator
from gobot.nets.export import cache_key
from gobot.nets.libraries import best_cpu_precision
from gobot.nets.network import BadModel, read_arrays, write_arrays
from gobot.nets.store import BUILTIN, find_model

CALIBRATING, CHECKING, TIMING = range(3)
_COUNTS = {CALIBRATING: 32, CHECKING: 64}
_RULES = ("chinese-ogs", "japanese")
_MOVES_PER_POINT = 0.75
_KOMI_SPREAD = 3.0


class Samples(NamedTuple):
    inputs: NetInput
    legal: Array


def samples(width: int, height: int, purpose: int) -> Samples:
    """They serve every network, so they are kept."""
    path = cache_dir() / "samples" / f"{cache_key(f'{width} {height} {purpose}', ['samples'], [])}.npz"
    try:
        arrays = read_arrays(path)[1]
    except BadModel:
        count = _COUNTS[purpose]
        player = CpuEvaluator(find_model(BUILTIN), best_cpu_precision(), 1)
        inputs, legal = encode_positions(close_positions(player, width, height, purpose, count), [0] * count)
        arrays = inputs._asdict() | {"legal": legal}
        path.parent.mkdir(parents=True, exist_ok=True)
        write_arrays(path, {}, arrays, compress=True)
    return Samples(NetInput(arrays["planes"], arrays["values"]), arrays["legal"])


def close_positions(
    player: Evaluator, width: int, height: int, purpose: int, count: int, between: tuple[float, float] = (0, 1)
) -> list[Position]:
    """From that part of a game under each kind of counting. The komi keeps them close, where errors show most."""
    rng = np.random.default_rng([purpose, width, height])
    first, last = (round(share * _MOVES_PER_POINT * width * height) for share in between)
    played = [
        each for rules in _RULES for each in _play(player, Setup(width, height, PRESETS[rules]), last, rng)[first:]
    ]
    chosen = [played[index] for index in np.linspace(0, len(played) - 1, count).astype(int)]
    return [at.with_terms(komi=round(2 * (at.komi + lead + rng.normal(0, _KOMI_SPREAD))) / 2) for at, lead in chosen]


def _play(player: Evaluator, setup: Setup, moves: int, rng: np.random.Generator) -> list[tuple[Position, float]]:
    """Each position of a game, with Black's lead in it."""
    position, played = Position.start(setup), []
    while not position.is_over and position.move_count < moves:
        (evaluation,) = evaluate(player, [position], [int(rng.integers(SYMMETRIES))])
        played.append((position, evaluation.lead.black))
        chances = np.nan_to_num(evaluation.priors).astype(np.float64)
        position = position.play(position.move_at_index(int(rng.choice(len(chances), p=chances / chances.sum()))))
    return played
