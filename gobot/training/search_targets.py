"""What a network should learn from searches of few visits, whose visit counts are too coarse to be a policy."""

from collections.abc import Sequence

import numpy as np

from gobot.engine.jit import Array
from gobot.training.targets import softmax

_UTILITY_PER_NAT = 0.1
_PRIOR_KEPT = 0.9
"""A power. Under 1, it keeps round after round from sharpening the policy until the search has nothing to try."""
_LOOKAHEAD = 0.7


def improved_policy(prior: Array, moves: Array, visits: Array, utilities: Array) -> Array:
    """The searched moves share out their prior by how well each did (after Danihelka and others, 2022)."""
    policy = prior.copy()
    if len(moves):
        advantages = (utilities - np.average(utilities, weights=visits)) * visits / (visits + 1)
        logits = _PRIOR_KEPT * np.log(prior[moves] + 1e-9) + advantages / _UTILITY_PER_NAT
        policy[moves] = prior[moves].sum() * softmax(logits[None])[0]
    return policy


def looking_ahead(opinions: Array, played_best: Sequence[bool]) -> Array:
    """Mixes each turn's opinions with the later ones, up to the first move that was only an experiment."""
    mixed = opinions.copy()
    for turn in range(len(mixed) - 2, -1, -1):
        if played_best[turn]:
            mixed[turn] += _LOOKAHEAD * (-mixed[turn + 1] - mixed[turn])
    return mixed
