"""Each takes a network's output and a method's targets, and gives named losses with one value for each row."""

from typing import Any

import numpy as np
from keras import ops

from gobot.agents.q_models import q_values
from gobot.engine.evaluator import SCORE_MEAN, NetOutput
from gobot.nets.graph import Tensor
from gobot.training.targets import UNKNOWN_STDEV, Targets

_HUBER_POINTS, _HUBER_Q = 2.0, 0.5
_STDEV_PER_MEAN_ERROR = 1.25
_RULED_OUT = -1e4


def imitation(output: NetOutput, targets: Any) -> dict[str, Tensor]:
    target = Targets(*targets)
    # A record gives one score. The spread that the net should expect is then its own error.
    error = ops.stop_gradient(ops.abs(target.score - output.score))[:, SCORE_MEAN, None]
    unknown = ops.logical_and(target.score == UNKNOWN_STDEV, np.array([False, True, False]))
    miss = ops.where(unknown, _STDEV_PER_MEAN_ERROR * error, target.score) - output.score
    ownership = ops.binary_crossentropy((1 + target.ownership) / 2, 2 * output.ownership, from_logits=True)
    return {
        "policy": -ops.sum(target.policy * ops.log_softmax(output.policy), axis=1),
        "outcome": -ops.sum(target.outcome * ops.log_softmax(output.outcome), axis=1),
        "score": target.counted * ops.mean(_huber(miss, _HUBER_POINTS), axis=1),
        "ownership": target.counted * ops.mean(ownership, axis=1),
    }


def policy_gradient(output: NetOutput, targets: Any) -> dict[str, Tensor]:
    """The policy's target holds an advantage at the move played, which was drawn from the allowed ones."""
    allowed, *rest = targets
    return imitation(output._replace(policy=ops.where(allowed, output.policy, _RULED_OUT)), rest)


def temporal_difference(output: NetOutput, targets: Any) -> dict[str, Tensor]:
    played, wanted, importance = targets
    return {"q": importance * _huber(ops.sum(played * q_values(output), axis=1) - wanted, _HUBER_Q)}


def hidden_stones(output: NetOutput, targets: Any) -> dict[str, Tensor]:
    """The policy says whether a point holds a stone, and the ownership whose it is."""
    hidden, stones = targets
    occupied = ops.abs(stones)
    presence = ops.binary_crossentropy(occupied, output.policy[:, :-1], from_logits=True)
    colour = occupied * ops.binary_crossentropy((1 + stones) / 2, output.ownership, from_logits=True)
    return {"stones": ops.sum(hidden * (presence + colour), axis=1) / ops.mean(ops.sum(hidden, axis=1))}


def _huber(miss: Tensor, knee: float) -> Tensor:
    return ops.where(ops.abs(miss) < knee, miss * miss / (2 * knee), ops.abs(miss) - knee / 2)
