"""Measures how fast a network runs, alone and under the search."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from gobot.engine.cache import EvaluationCache
from gobot.engine.evaluator import Evaluator, NetInput
from gobot.engine.position import Position
from gobot.engine.search import Search
from gobot.engine.threads import run_together


class Rates(NamedTuple):
    """Each is per second."""

    bare: float
    visits: float
    evaluations: float


def measure(evaluator: Evaluator, positions: Sequence[Position], seconds: float) -> Rates:
    """Search each position for `seconds` from an empty graph and cache, in turn with the bare network."""
    _search(evaluator, positions[0], 0.05)
    runs = [(_bare_rate(evaluator, each, seconds), *_search(evaluator, each, seconds)) for each in positions]
    return Rates(*(sum(column) / len(runs) for column in zip(*runs, strict=True)))


def _bare_rate(evaluator: Evaluator, position: Position, seconds: float) -> float:
    size = (position.width, position.height)
    inputs, rows, began = NetInput.blank(evaluator.batch_size(*size), *size), [], time.perf_counter()

    def run(lane: int) -> None:
        while time.perf_counter() - began < seconds:
            rows.append(len(evaluator.evaluate(inputs).policy))

    run_together(run, range(evaluator.lanes))
    return sum(rows) / (time.perf_counter() - began)


def _search(evaluator: Evaluator, position: Position, seconds: float) -> tuple[float, float]:
    search, began = Search(evaluator, EvaluationCache()), time.perf_counter()
    search.move_to(position)
    search.run(2**62, lambda: time.perf_counter() - began > seconds)
    elapsed = time.perf_counter() - began
    return search.visits / elapsed, search.evaluations / elapsed
