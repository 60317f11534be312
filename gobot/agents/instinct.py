"""A move from one look at the network, with no search."""

from collections.abc import Callable

import numpy as np

from gobot.engine.agent import Analysis, Candidate, Choice, Estimate, Focus
from gobot.engine.evaluator import Evaluator, evaluate
from gobot.engine.jit import Array
from gobot.engine.playouts import sensible_grid
from gobot.engine.position import Position
from gobot.engine.root import banned_until, move_cells

_CANDIDATES = 24


def instinct(
    evaluator: Evaluator, position: Position, focus: Focus, symmetry: int, appeal: Callable[[Array], Array]
) -> Choice:
    """Plays the move of most `appeal`, which is given the log of the policy: by point, then the pass."""
    (evaluation,) = evaluate(evaluator, [position], [symmetry])
    allowed = np.append(sensible_grid(position), True)
    if focus.restrictions:
        allowed &= banned_until(focus.restrictions)[position.to_move, move_cells(position)] == 0
        allowed[-1] |= not allowed.any()
    priors = evaluation.priors.astype(np.float64)
    logs = np.where(allowed, np.log(priors + 1e-300), -np.inf)
    estimate = Estimate(1, evaluation.winrate, evaluation.lead, score_stdev=evaluation.score_stdev)
    candidates = []
    for index in np.argsort(-logs)[: min(max(_CANDIDATES, focus.least_candidates), allowed.sum())]:
        move = position.move_at_index(int(index))
        candidates.append(Candidate(move, float(priors[index]), estimate, (move,)))
    return Choice(position.move_at_index(int(np.argmax(appeal(logs)))), Analysis(estimate, tuple(candidates)))
