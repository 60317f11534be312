"""Reads a search graph: which move is best, and what is expected to follow."""

import math
from dataclasses import replace

import numpy as np

from gobot.engine.agent import Analysis, Candidate, Estimate, Focus, Lead, Winrate
from gobot.engine.backup import UTILITY_RADIUS
from gobot.engine.jit import Array, Record
from gobot.engine.position import Position, move_at
from gobot.engine.tree import (
    LEAD,
    NO_RESULT,
    SCORE,
    SCORE_SQUARED,
    UTILITY,
    UTILITY_SQUARED,
    VALUE,
    VALUE_SQUARED,
)

_LONGEST_LINE = 15
_CAUTION_IN_ERRORS, _LEAST_SHARE_OF_FAVOURITE = 5.0, 0.15


def read_analysis(
    nodes: Array, root: Record, position: Position, policy: Array, focus: Focus, tallies: Array | None
) -> Analysis:
    """`policy` is the root's, and `tallies` the ownership below each of its edges."""
    estimate = _estimate(root, int(root["visits"]))
    if tallies is not None:
        estimate = _with_ownership(estimate, tallies, position)
    candidates = []
    for edge in range(root["tried"]):
        candidate = _candidate(nodes, root, edge)
        if tallies is not None and focus.candidate_ownership:
            below = tallies[edge : edge + 1] if tallies[edge]["count"] else tallies
            candidate = replace(candidate, estimate=_with_ownership(candidate.estimate, below, position))
        candidates.append(candidate)
    candidates = _ranked(candidates, position.to_move.sign)
    if (missing := max(focus.least_candidates, 1) - len(candidates)) > 0:
        searched, guess = {each.move for each in candidates}, replace(estimate, visits=0, weight=0.0)
        likeliest = np.argsort(-policy, kind="stable")[: np.count_nonzero(~np.isnan(policy))].tolist()
        moves = ((position.move_at_index(index), float(policy[index])) for index in likeliest)
        others = [Candidate(move, prior, guess, (move,), (0,), (0,)) for move, prior in moves if move not in searched]
        candidates += others[:missing]
    return Analysis(estimate, tuple(candidates))


def _ranked(candidates: list[Candidate], sign: int) -> list[Candidate]:
    """By weight, but first the well-searched move with the best lower confidence bound."""

    def weight(each: Candidate) -> float:
        visits = each.estimate.visits
        # The last visit may have been a whim.
        return (each.estimate.weight or 0.0) * (visits - 1) / max(visits, 1) + 2 * each.prior

    def lower_bound(each: Candidate) -> float:
        return sign * each.estimate.utility.black - _CAUTION_IN_ERRORS * each.estimate.utility_error

    ranked = sorted(candidates, key=weight, reverse=True)
    rivals = [each for each in ranked if weight(each) >= _LEAST_SHARE_OF_FAVOURITE * weight(ranked[0])]
    best = max(rivals, key=lower_bound, default=None)
    return sorted(ranked, key=lambda each: each is not best)


def _candidate(nodes: Array, root: Record, first_edge: int) -> Candidate:
    steps, node, edge = [], root, first_edge
    while True:
        child = nodes[node["children"][edge]]
        steps.append((move_at(node["own"][0]["moves"][edge]), int(child["visits"]), int(node["edge_visits"][edge])))
        if not child["tried"] or len(steps) == _LONGEST_LINE:
            break
        node, edge = child, child["edge_visits"][: child["tried"]].argmax()
    line, visits, edge_visits = zip(*steps, strict=True)
    estimate = _estimate(nodes[root["children"][first_edge]], edge_visits[0])
    return Candidate(line[0], float(root["own"][0]["priors"][first_edge]), estimate, line, visits, edge_visits)


def _estimate(node: Record, visits: int) -> Estimate:
    """As seen along an edge with `visits`."""
    means, share = node["means"].tolist(), visits / int(node["visits"])
    weight = float(node["weight"])
    samples = max(1.0, share * weight**2 / float(node["weight_squares"]))

    def error(mean: float, square: float, radius: float) -> float:
        # The added term keeps a move seen only a few times from looking certain.
        return math.sqrt((max(0.0, square - mean**2) + radius**2 / (samples**3 + 1)) / samples)

    return Estimate(
        visits=visits,
        winrate=Winrate((1 + means[VALUE]) / 2),
        lead=Lead(means[LEAD]),
        winrate_error=error(means[VALUE], means[VALUE_SQUARED], 1.0) / 2,
        score_stdev=math.sqrt(max(0.0, means[SCORE_SQUARED] - means[SCORE] ** 2)),
        utility=Lead(means[UTILITY]),
        utility_error=error(means[UTILITY], means[UTILITY_SQUARED], UTILITY_RADIUS),
        score=Lead(means[SCORE]),
        no_result=means[NO_RESULT],
        weight=share * weight,
    )


def _with_ownership(estimate: Estimate, tallies: Array, position: Position) -> Estimate:
    area, count = position.width * position.height, tallies["count"].sum()
    mean, square = (
        tallies[column][:, :area].sum(axis=0).reshape(position.grid.shape) / count for column in ("sums", "squares")
    )
    return replace(estimate, ownership=mean, ownership_stdev=np.sqrt(np.maximum(0, square - mean**2)))
