"""Analysis and network output in KataGo's formats."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gobot.engine.agent import Candidate, Estimate
from gobot.engine.values import Color
from gobot.gtp.syntax import format_move, format_moves

if TYPE_CHECKING:
    from gobot.engine.evaluator import Evaluation
    from gobot.engine.jit import Array

_LOWER_BOUND_ERRORS = 2.0


def format_analysis(candidates: Sequence[Candidate], color: Color, height: int) -> str:
    parts = []
    for order, candidate in enumerate(candidates):
        estimate = candidate.estimate
        lower_bound = max(0.0, estimate.winrate.of(color) - _LOWER_BOUND_ERRORS * estimate.winrate_error)
        parts.append(
            f"info move {format_move(candidate.move, height)} {_format_estimate(estimate, color)} "
            f"prior {candidate.prior:.6f} lcb {lower_bound:.6f} order {order} pv {format_moves(candidate.line, height)}"
        )
    return " ".join(parts)


def format_root(estimate: Estimate, color: Color) -> str:
    return f"rootInfo {_format_estimate(estimate, color)}"


def format_ownership(ownership: "Array", color: Color) -> str:
    return "ownership " + " ".join(f"{value:.4f}" for value in (color.sign * ownership).flat)


def _format_estimate(estimate: Estimate, color: Color) -> str:
    lead = estimate.lead.of(color)
    return (
        f"visits {estimate.visits} utility {estimate.utility.of(color):.6f} winrate {estimate.winrate.of(color):.6f} "
        f"scoreMean {lead:.3f} scoreStdev {estimate.score_stdev:.3f} scoreLead {lead:.3f}"
    )


def format_evaluation(symmetry: int, evaluation: "Evaluation") -> str:
    def chance(color: Color) -> float:
        return max(0.0, evaluation.winrate.of(color) - evaluation.no_result / 2)

    return "\n".join(
        [
            f"symmetry {symmetry}",
            f"whiteWin {chance(Color.WHITE):.6f}",
            f"whiteLoss {chance(Color.BLACK):.6f}",
            f"noResult {evaluation.no_result:.6f}",
            f"whiteLead {evaluation.lead.of(Color.WHITE):.3f}",
            f"whiteScoreSelfplay {evaluation.score.of(Color.WHITE):.3f}",
            "policy",
            _format_grid(evaluation.policy),
            f"policyPass {evaluation.pass_policy:.6f}",
            "whiteOwnership",
            _format_grid(Color.WHITE.sign * evaluation.ownership),
        ]
    )


def _format_grid(grid: "Array") -> str:
    return "\n".join(" ".join(f"{value:9.6F}" for value in row) for row in grid.tolist())
