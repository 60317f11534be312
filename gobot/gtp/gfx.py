"""Pictures in GoGui's `gfx` language."""

import sys
from typing import TYPE_CHECKING

from gobot.engine.agent import Analysis, Focus
from gobot.engine.values import PASS, Point
from gobot.gtp.syntax import format_move

if TYPE_CHECKING:
    from gobot.engine.evaluator import Evaluation
    from gobot.engine.jit import Array
    from gobot.engine.position import Position

_MOST_LABELS = 12
_LEAST_LABELLED_PRIOR = 0.005
_LIVE_INTERVAL_SECONDS = 0.25


def live_view(position: "Position") -> Focus:
    """Has a search draw its best line as it goes, on stderr, where GoGui looks for it."""

    def draw(analysis: Analysis) -> None:
        print(f"gogui-gfx:\n{draw_line(position, analysis)}\n", file=sys.stderr, flush=True)

    return Focus(watcher=draw, interval=_LIVE_INTERVAL_SECONDS)


def draw_ownership(position: "Position", ownership: "Array") -> str:
    """Black is positive, whoever is to move."""
    pairs = (f"{point.vertex(position.height)} {value:.2f}" for point, value in _by_point(ownership))
    return f"INFLUENCE {' '.join(pairs)}"


def draw_policy(position: "Position", evaluation: "Evaluation") -> str:
    """Each likely move is labelled with its prior in percent, and shaded in the mover's colour."""
    likely = {point: prior for point, prior in _by_point(evaluation.policy) if prior >= _LEAST_LABELLED_PRIOR}
    scale = position.to_move.sign / max(likely.values(), default=1.0)
    shades = "".join(f" {point.vertex(position.height)} {scale * prior:.2f}" for point, prior in likely.items())
    return f"INFLUENCE{shades}\n{_labels(position, likely)}\nTEXT pass {evaluation.pass_policy:.1%}"


def draw_candidates(position: "Position", analysis: Analysis) -> str:
    """Each is labelled with the mover's win rate in percent, and the best is circled."""
    mover, best = position.to_move, analysis.candidates[:_MOST_LABELS]
    winrates = {each.move: each.estimate.winrate.of(mover) for each in best if each.move is not PASS}
    circled = "".join(f" {each.move.vertex(position.height)}" for each in best[:1] if each.move is not PASS)
    return f"CIRCLE{circled}\n{_labels(position, winrates)}\n{_status(position, analysis)}"


def draw_line(position: "Position", analysis: Analysis) -> str:
    colors = position.to_move.letter.lower(), position.to_move.opponent.letter.lower()
    line = analysis.candidates[0].line if analysis.candidates else ()
    moves = "".join(f" {colors[ply % 2]} {format_move(move, position.height)}" for ply, move in enumerate(line))
    return f"VAR{moves}\n{_status(position, analysis)}"


def _status(position: "Position", analysis: Analysis) -> str:
    mover, estimate = position.to_move, analysis.estimate
    return (
        f"TEXT {mover.name.title()} {estimate.winrate.of(mover):.1%}, {estimate.lead.of(mover):+.1f} points, "
        f"{estimate.visits} visits"
    )


def _labels(position: "Position", shares: dict[Point, float]) -> str:
    return "LABEL" + "".join(f" {point.vertex(position.height)} {100 * share:.0f}" for point, share in shares.items())


def _by_point(grid: "Array") -> list[tuple[Point, float]]:
    return [(Point(col, row), value) for row, values in enumerate(grid.tolist()) for col, value in enumerate(values)]
