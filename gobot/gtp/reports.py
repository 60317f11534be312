"""Analysis and network output in Leela Zero's and KataGo's formats."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from gobot.engine.agent import Analysis, Candidate, Estimate, Focus, Player
from gobot.engine.values import Color
from gobot.gtp.syntax import format_move, format_moves

if TYPE_CHECKING:
    from gobot.engine.evaluator import Evaluation
    from gobot.engine.jit import Array
    from gobot.engine.position import Position

KATA_OPTIONS = (
    "rootInfo",
    "ownership",
    "ownershipStdev",
    "movesOwnership",
    "movesOwnershipStdev",
    "pvVisits",
    "pvEdgeVisits",
    "noResultValue",
)
_LOWER_BOUND_ERRORS = 2.0
_LZ_CERTAINTY = 10_000


@dataclass(frozen=True)
class Layout:
    kata: bool
    shown: frozenset[str]
    """Of KATA_OPTIONS."""
    most_moves: int | None


class Reporter:
    """Sends one line for each analysis of a position, with every value seen from the side to move."""

    def __init__(
        self, player: Player, position: "Position", focus: Focus, layout: Layout, send: Callable[[str], None]
    ) -> None:
        self.has_sent = False
        self._player, self._position, self._focus, self._layout, self._send = player, position, focus, layout, send
        self._color = position.to_move

    def report(self, analysis: Analysis) -> None:
        # An empty line would end the reply.
        if line := " ".join(self._parts(analysis)):
            self._send(line)
            self.has_sent = True

    def _parts(self, analysis: Analysis) -> Iterator[str]:
        # Not every agent's search heeds the restrictions.
        limits = [each for each in self._focus.restrictions if each.color is self._color]
        allowed = [each for each in analysis.candidates if all((each.move in to.moves) == to.only for to in limits)]
        for order, candidate in enumerate(allowed[: self._layout.most_moves]):
            yield f"info move {format_move(candidate.move, self._position.height)}"
            yield self._kata_values(candidate) if self._layout.kata else self._lz_values(candidate)
            yield f"order {order} pv {format_moves(candidate.line, self._position.height)}"
            for key, counts in (("pvVisits", candidate.line_visits), ("pvEdgeVisits", candidate.line_edge_visits)):
                if key in self._layout.shown:
                    known = counts or (candidate.estimate.visits,)
                    yield " ".join(map(str, [key, *known, *[0] * (len(candidate.line) - len(known))]))
            yield from self._ownership("movesOwnership", candidate.estimate)
        if "rootInfo" in self._layout.shown:
            yield f"rootInfo {self._estimate(analysis.estimate)}"
        yield from self._ownership("ownership", analysis.estimate)

    def _lz_values(self, candidate: Candidate) -> str:
        estimate = candidate.estimate
        shares = estimate.winrate.of(self._color), candidate.prior, self._lower_bound(estimate)
        winrate, prior, bound = (round(_LZ_CERTAINTY * share) for share in shares)
        # Lizzie shows a score in this dialect too, if it is given one.
        lead = estimate.lead.of(self._color)
        return f"visits {estimate.visits} winrate {winrate} prior {prior} lcb {bound} scoreMean {lead:.3f}"

    def _kata_values(self, candidate: Candidate) -> str:
        estimate = candidate.estimate
        edge_visits = candidate.line_edge_visits[0] if candidate.line_edge_visits else estimate.visits
        utility_bound = estimate.utility.of(self._color) - _LOWER_BOUND_ERRORS * estimate.utility_error
        no_result = f" noResultValue {estimate.no_result:.6f}" if "noResultValue" in self._layout.shown else ""
        return (
            f"{self._estimate(estimate)} edgeVisits {edge_visits} prior {candidate.prior:.6f} "
            f"lcb {self._lower_bound(estimate):.6f} utilityLcb {utility_bound:.6f}{no_result}"
        )

    def _estimate(self, estimate: Estimate) -> str:
        color = self._color
        lead, weight = estimate.lead.of(color), estimate.visits if estimate.weight is None else estimate.weight
        return (
            f"visits {estimate.visits} utility {estimate.utility.of(color):.6f} "
            f"winrate {estimate.winrate.of(color):.6f} scoreMean {lead:.3f} scoreStdev {estimate.score_stdev:.3f} "
            f"scoreLead {lead:.3f} scoreSelfplay {(estimate.score or estimate.lead).of(color):.3f} weight {weight:.2f}"
        )

    def _lower_bound(self, estimate: Estimate) -> float:
        return max(0.0, estimate.winrate.of(self._color) - _LOWER_BOUND_ERRORS * estimate.winrate_error)

    def _ownership(self, key: str, estimate: Estimate) -> Iterator[str]:
        if key in self._layout.shown:
            ownership = self._ownership_before_search if estimate.ownership is None else estimate.ownership
            yield _format_points(key, self._color.sign * ownership)
        if f"{key}Stdev" in self._layout.shown:
            spread = estimate.ownership_stdev
            yield _format_points(f"{key}Stdev", 0 * self._position.grid if spread is None else spread)

    @cached_property
    def _ownership_before_search(self) -> "Array":
        return self._player.ownership(self._position)


def _format_points(key: str, grid: "Array") -> str:
    return key + " %.4f" * grid.size % tuple(grid.ravel().tolist())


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
