"""What a network should say of a position, by a game's record or by a teacher."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from gobot.engine.evaluator import NetInput, NetOutput
from gobot.engine.jit import Array
from gobot.training.dataset import Dataset
from gobot.training.examples import Examples, final_ownership

UNKNOWN_STDEV = -1.0
Batch = Mapping[str, tuple[NetInput, Any]]
"""Inputs and their targets, which may be any tree of arrays, by board size."""


class Targets(NamedTuple):
    """One row a position, seen from the side to move."""

    policy: Array
    outcome: Array
    """All zero where the result is unknown."""
    score: Array
    ownership: Array
    counted: Array
    """1 where `score` and `ownership` are known."""


def from_records(examples: Examples, dataset: Dataset, rng: np.random.Generator) -> Targets:
    games, picks = examples.games, examples.picks
    won, margin = games["winner"] * picks["sign"], np.nan_to_num(games["margin"]) * picks["sign"]
    return Targets(
        moves_played(examples),
        np.stack([won > 0, won < 0, np.zeros(len(won))], axis=1, dtype=np.float32),
        np.stack([margin, np.full(len(won), UNKNOWN_STDEV), margin], axis=1, dtype=np.float32),
        final_ownership(examples, dataset.turns, int(rng.integers(2**63))),
        np.isfinite(games["margin"]).astype(np.float32),
    )


def from_teacher(verdict: NetOutput, legal: Array) -> Targets:
    policy, counted = softmax(np.where(legal, verdict.policy, -np.inf)), np.ones(len(legal), np.float32)
    return Targets(policy, softmax(verdict.outcome), verdict.score, np.tanh(verdict.ownership), counted)


def softmax(logits: Array) -> Array:
    weights: Array = np.exp(logits - logits.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


def moves_played(examples: Examples) -> Array:
    """As a policy."""
    return (np.arange(examples.legal.shape[1]) == examples.picks["move"][:, None]).astype(np.float32)
