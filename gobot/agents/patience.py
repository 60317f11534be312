"""When a search on a clock has thought enough."""

from gobot.engine.agent import Analysis, Budget

_FORCED_SHARE, _FORCED_PRIOR, _FORCED_VISITS = 0.97, 0.9, 48
_CLOSE_RIVAL = 0.6
_DECIDED_WINRATE = 0.97


def has_thought_enough(analysis: Analysis, budget: Budget, usual_seconds: float) -> bool:
    """Sooner than usual if the move is forced or cannot be overtaken, and later while it is in doubt."""
    best, *others = analysis.candidates
    visits, rival = best.estimate.visits, max((each.estimate.visits for each in others), default=0)
    if not others or (
        best.prior > _FORCED_PRIOR and visits >= max(_FORCED_VISITS, _FORCED_SHARE * analysis.estimate.visits)
    ):
        return True
    if (elapsed := budget.elapsed) < usual_seconds:
        visits_to_come = (analysis.new_visits or 0) * (usual_seconds - elapsed) / max(elapsed, 1e-9)
        return budget.clock.keeps_unused_time and visits - rival > visits_to_come + 1
    winrate = analysis.estimate.winrate.black
    return rival < _CLOSE_RIVAL * visits or max(winrate, 1 - winrate) > _DECIDED_WINRATE
