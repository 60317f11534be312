"""How much of the bare network's speed the search keeps, on the CPU or the GPU."""

import argparse
import time
from pathlib import Path

from benchmarks.common import machine, middle_games
from gobot.engine.cache import EvaluationCache
from gobot.engine.evaluator import Evaluator, NetInput
from gobot.engine.position import Position
from gobot.engine.search import Search
from gobot.engine.threads import run_together
from gobot.nets.runtime import load_evaluator
from gobot.nets.store import find_model


def bare_rate(evaluator: Evaluator, side: int, seconds: float) -> float:
    inputs, rows = NetInput.blank(evaluator.batch_size(side, side), side, side), []
    began = time.perf_counter()

    def run(lane: int) -> None:
        while time.perf_counter() - began < seconds:
            rows.append(len(evaluator.evaluate(inputs).policy))

    run_together(run, range(evaluator.lanes))
    return sum(rows) / (time.perf_counter() - began)


def search_rates(evaluator: Evaluator, position: Position, seconds: float) -> tuple[float, float]:
    search = Search(evaluator, EvaluationCache())
    began = time.perf_counter()
    search.move_to(position)
    search.run(2**62, lambda: time.perf_counter() - began > seconds)
    elapsed = time.perf_counter() - began
    return search.visits / elapsed, search.evaluations / elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="builtin")
    parser.add_argument("--games", type=Path, required=True, help="SGF files to take middle games from")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--threads", type=int, nargs="+", default=[None])
    parser.add_argument("--size", type=int, default=19)
    parser.add_argument("--seconds", type=float, default=2)
    options = parser.parse_args()
    positions = middle_games(options.games, options.size, 3)
    print(f"{machine()}; {Path(options.model).name}; {options.size}x{options.size}")
    for threads in options.threads:
        evaluator = load_evaluator(find_model(options.model), options.device, "auto", threads)
        evaluator.prepare(options.size, options.size)
        search_rates(evaluator, positions[0], 0.1)
        bare = bare_rate(evaluator, options.size, options.seconds)
        runs = [search_rates(evaluator, position, options.seconds) for position in positions]
        visits, evaluations = (sum(column) / len(runs) for column in zip(*runs, strict=True))
        print(
            f"{evaluator.description}: bare {bare:,.0f}/s; search {visits:,.0f} visits/s, "
            f"{evaluations:,.0f} evaluations/s ({evaluations / bare:.0%} of bare)",
            flush=True,
        )


if __name__ == "__main__":
    main()
