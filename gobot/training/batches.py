"""Draws training batches, with their targets taken from the records or from a teacher."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gobot.engine.evaluator import Evaluator, NetInput
from gobot.engine.jit import Array
from gobot.engine.position import Position
from gobot.engine.turns import TERMS
from gobot.training.dataset import Dataset
from gobot.training.examples import NO_MOVE, Examples, encode, final_ownership, pick_positions
from gobot.training.teacher_games import random_terms

UNKNOWN_STDEV = -1.0
_OUT_OF_TURN_SHARE = 0.03
_NEW_TERMS_SHARE = 0.4
_TERMS_POOL = 512
_RULE_FIELDS = ("ko_rule", "scoring", "tax", "suicide", "button", "friendly_pass")


class Targets(NamedTuple):
    """One row a position, seen from the side to move."""

    policy: Array
    outcome: Array
    """All zero where the result is unknown."""
    score: Array
    ownership: Array
    counted: Array
    """1 where `score` and `ownership` are known."""


@dataclass(frozen=True)
class Source:
    """Games of one size, and how many rows of each batch they fill."""

    dataset: Dataset
    rows: int
    move_weight: float
    """Of the move played, against the teacher's policy."""


Batch = dict[str, tuple[NetInput, Targets]]
"""By board size, such as "19x19"."""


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
            return examples.inputs, _from_records(examples, source.dataset, rng)
        inputs = NetInput(*map(np.concatenate, zip(*(part.inputs for part in parts), strict=True)))
        legal = np.concatenate([part.legal for part in parts])
        moves = np.concatenate([part.picks["move"] for part in parts])
        weights = np.repeat([source.move_weight for source in sources], [source.rows for source in sources])
        return inputs, _from_teacher(self._teacher, inputs, legal, moves, weights * (moves != NO_MOVE))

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


def _from_records(examples: Examples, dataset: Dataset, rng: np.random.Generator) -> Targets:
    games, picks = examples.games, examples.picks
    policy = np.zeros(examples.legal.shape, np.float32)
    policy[np.arange(len(policy)), picks["move"]] = 1
    won, margin = games["winner"] * picks["sign"], np.nan_to_num(games["margin"]) * picks["sign"]
    return Targets(
        policy,
        np.stack([won > 0, won < 0, np.zeros(len(won))], axis=1, dtype=np.float32),
        np.stack([margin, np.full(len(won), UNKNOWN_STDEV), margin], axis=1, dtype=np.float32),
        final_ownership(examples, dataset.turns, int(rng.integers(2**63))),
        np.isfinite(games["margin"]).astype(np.float32),
    )


def _from_teacher(teacher: Evaluator, inputs: NetInput, legal: Array, moves: Array, move_weights: Array) -> Targets:
    verdict = teacher.evaluate(inputs)
    policy = _softmax(np.where(legal, verdict.policy, -np.inf))
    policy *= 1 - move_weights[:, None].astype(np.float32)
    policy[np.arange(len(policy)), moves] += move_weights
    counted = np.ones(len(policy), np.float32)
    return Targets(policy, _softmax(verdict.outcome), verdict.score, np.tanh(verdict.ownership), counted)


def _softmax(logits: Array) -> Array:
    weights: Array = np.exp(logits - logits.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)
    return weights
