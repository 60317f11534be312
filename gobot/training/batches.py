"""Draws training batches, with their targets taken from the records or from a teacher."""

from dataclasses import dataclass

import numpy as np

from gobot.engine.evaluator import Evaluator, NetInput
from gobot.engine.position import Position
from gobot.engine.turns import TERMS
from gobot.training.dataset import Dataset
from gobot.training.examples import NO_MOVE, Examples, encode, pick_positions
from gobot.training.targets import Batch, Targets, from_records, from_teacher
from gobot.training.teacher_games import random_terms

_OUT_OF_TURN_SHARE = 0.03
_NEW_TERMS_SHARE = 0.4
_TERMS_POOL = 512
_RULE_FIELDS = ("ko_rule", "scoring", "tax", "suicide", "button", "friendly_pass")


@dataclass(frozen=True)
class Source:
    """Games of one size, and how many rows of each batch they fill."""

    dataset: Dataset
    rows: int
    move_weight: float
    """Of the move played, against the teacher's policy."""


class Batches:
    """Batch `n` depends on the seed and `n` alone, so any thread can make it and a resumed run repeats nothing."""

    def __init__(self, sources: dict[tuple[int, int], list[Source]], teacher: Evaluator | None, seed: int) -> None:
        self._sources, self._teacher, self._seed = sources, teacher, seed
        rng = np.random.default_rng(seed)
        self._terms = np.array([Position.start(random_terms(19, rng)).terms() for _ in range(_TERMS_POOL)], TERMS)

    @property
    def rows(self) -> int:
        return sum(source.rows for sources in self._sources.values() for source in sources)

    def batch(self, number: int) -> Batch:
        rng = np.random.default_rng([self._seed, number])
        return {f"{w}x{h}": self._of_one_size(sources, rng) for (w, h), sources in self._sources.items()}

    def _of_one_size(self, sources: list[Source], rng: np.random.Generator) -> tuple[NetInput, Targets]:
        parts = [self._draw(source, rng) for source in sources]
        if self._teacher is None:
            (examples,), (source,) = parts, sources
            return examples.inputs, from_records(examples, source.dataset, rng)
        inputs = NetInput(*map(np.concatenate, zip(*(part.inputs for part in parts), strict=True)))
        legal = np.concatenate([part.legal for part in parts])
        moves = np.concatenate([part.picks["move"] for part in parts])
        weights = np.repeat([source.move_weight for source in sources], [source.rows for source in sources])
        targets, weights = from_teacher(self._teacher.evaluate(inputs), legal), weights * (moves != NO_MOVE)
        targets.policy[:] *= 1 - weights[:, None]
        targets.policy[np.arange(len(moves)), moves] += weights
        return inputs, targets

    def _draw(self, source: Source, rng: np.random.Generator) -> Examples:
        games, picks = pick_positions(source.dataset, source.rows, rng)
        if self._teacher is not None:
            # A teacher can judge any position, so the records need not keep to their own rules, komi and turn.
            picks["out_of_turn"] = rng.random(source.rows) < _OUT_OF_TURN_SHARE
            changed = np.flatnonzero(rng.random(source.rows) < _NEW_TERMS_SHARE * bool(source.move_weight))
            drawn, terms = rng.choice(self._terms, len(changed)), games["terms"][:, 0]
            for field in _RULE_FIELDS:
                terms[field][changed] = drawn[field]
            terms["white_bonus"][changed] += drawn["white_bonus"] - np.median(self._terms["white_bonus"])
        return encode(games, source.dataset.turns, picks)
