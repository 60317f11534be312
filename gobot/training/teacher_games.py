"""Games that a teacher plays to the very end by its policy: small boards, handicaps, odd komi and every rule set."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from gobot.engine.evaluator import Evaluator
from gobot.engine.handicap import fixed_handicap, most_fixed_stones
from gobot.engine.jit import Array
from gobot.engine.position import Position, Setup
from gobot.engine.rules import PRESETS, Rules
from gobot.engine.threads import mapped_ahead, usable_cores
from gobot.engine.values import Color
from gobot.progress import progress_bar
from gobot.training.dataset import Dataset, PackedGame, is_dataset, writing_dataset
from gobot.training.examples import Examples
from gobot.training.lockstep import play_together, sampled_moves

_RULE_SHARES = {
    "chinese-ogs": 0.35,
    "japanese": 0.25,
    "chinese": 0.08,
    "tromp-taylor": 0.12,
    "aga": 0.08,
    "new-zealand": 0.06,
    "aga-button": 0.03,
    "stone-scoring": 0.03,
}
_HANDICAP_SHARE, _ODD_KOMI_SHARE = 0.2, 0.4
_FROM_RECORD_SHARE = 0.5
_RECORDS_USED_AT_MOST = 5
# Blunders and early passes, so that the student also learns the positions that a weak opponent leads to.
_RANDOM_MOVE_SHARE, _RANDOM_PASS_SHARE = 0.02, 0.004
_TURNS_PER_POINT = 1.6


def random_rules(rng: np.random.Generator) -> Rules:
    return PRESETS[rng.choice(list(_RULE_SHARES), p=list(_RULE_SHARES.values()))]


def random_terms(side: int, rng: np.random.Generator) -> Setup:
    komi = rng.choice([5.5, 6.5, 7.0, 7.5, 7.5]) + (rng.random() < _ODD_KOMI_SHARE) * round(rng.normal(0, side)) / 2
    return Setup(side, side, random_rules(rng), float(komi))


def teacher_games(teacher: Evaluator, side: int, count: int, records: Dataset, folder: Path, seed: int) -> Dataset:
    """Play the games into `folder`, unless they are there already. Some go on from where one of `records` stops."""
    if not is_dataset(folder):
        together = max(32, teacher.batch_size(side, side))
        groups = [(min(together, count - first), first) for first in range(0, count, together)]
        records = records.of_size(side, side)
        from_record = min(_FROM_RECORD_SHARE, _RECORDS_USED_AT_MOST * len(records.games) / count)

        def play_group(group: tuple[int, int]) -> list[PackedGame]:
            rng = np.random.default_rng([seed, side, group[1]])
            starts = [
                _from_record(records, rng) if rng.random() < from_record else _from_nothing(side, rng)
                for _ in range(group[0])
            ]
            return play_together(starts, partial(_choose, teacher, rng), _TURNS_PER_POINT, past_the_end=True).unpacked()

        with (
            writing_dataset(folder) as writer,
            ThreadPoolExecutor(usable_cores()) as pool,
            progress_bar(f"The teacher plays {side}x{side}", count) as advance,
        ):
            for games in mapped_ahead(pool, play_group, groups, 2 * usable_cores()):
                for game in games:
                    writer.add(game)
                advance(len(games))
    return Dataset.open(folder)


def _from_nothing(side: int, rng: np.random.Generator) -> PackedGame:
    setup = random_terms(side, rng)
    most = min(most_fixed_stones(side, side), side // 2)
    if most >= 2 and rng.random() < _HANDICAP_SHARE:
        stones = int(rng.integers(2, most + 1))
        komi = rng.choice([0.5, round(rng.uniform(0, 13 * stones)) - 0.5])
        setup = replace(setup, black=fixed_handicap(stones, side, side), first=Color.WHITE, komi=float(komi))
    return PackedGame.of(Position.start(setup))


def _from_record(records: Dataset, rng: np.random.Generator) -> PackedGame:
    game, turns = records.packed(int(rng.integers(len(records.games))))
    game["turns"] = game["opening"] = math.floor(game["turns"][0] * rng.uniform(0.6, 0.99))
    return PackedGame(game, turns[: game["stones"][0] + game["turns"][0]])


def _choose(teacher: Evaluator, rng: np.random.Generator, examples: Examples, _: Array) -> Array:
    logits, chance = teacher.evaluate(examples.inputs).policy, rng.random(len(examples.games))
    logits = np.where((chance < _RANDOM_MOVE_SHARE)[:, None], np.float32(0), logits)
    return np.where(chance > 1 - _RANDOM_PASS_SHARE, logits.shape[1] - 1, sampled_moves(logits, examples.legal, rng))
