"""Elo ratings and confidence intervals from a table of wins."""

import math

import numpy as np

from gobot.engine.jit import Array

_Z_95 = 1.96
_ELO_PER_LOGIT = 400 / math.log(10)
_PRIOR_DRAWS = 1.0
"""Shared among each player's opponents. Without it, a player who never lost would have no finite rating."""


def elo(wins: Array) -> tuple[Array, Array]:
    """Bradley-Terry ratings with the first player at 0, and the half-width of each 95% interval against that player.

    `wins[i, j]` is i's score against j, a draw counting half.
    """
    players = len(wins)
    wins = wins + (1 - np.eye(players)) * _PRIOR_DRAWS / (players - 1) / 2
    games, logits = wins + wins.T, np.zeros(players)
    for _ in range(200):
        expected = 1 / (1 + np.exp(logits[None, :] - logits[:, None]))
        weight = games * expected * (1 - expected)
        information = (np.diag(weight.sum(axis=1)) - weight)[1:, 1:]
        step = np.linalg.solve(information, (wins - games * expected).sum(axis=1)[1:])
        logits[1:] += step / max(1.0, np.abs(step).max())
    errors = np.append(0.0, np.sqrt(np.diag(np.linalg.inv(information))))
    return _ELO_PER_LOGIT * logits, _ELO_PER_LOGIT * _Z_95 * errors


def win_rate_interval(score: float, games: int) -> tuple[float, float]:
    """Wilson's 95% interval."""
    centre = (score + _Z_95**2 / 2) / (games + _Z_95**2)
    spread = _Z_95 * math.sqrt(score * (games - score) / games + _Z_95**2 / 4) / (games + _Z_95**2)
    return max(0.0, centre - spread), min(1.0, centre + spread)
