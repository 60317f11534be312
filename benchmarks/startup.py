"""From starting the process to the handshake, and to a first move of 10 visits, with warm caches."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.common import GOBOT, Engine, katago_command, machine


def start(command: list[str]) -> tuple[float, float]:
    began = time.perf_counter()
    with Engine(command) as engine:
        engine.ask("protocol_version")
        handshake = time.perf_counter() - began
        engine.ask("genmove b")
        return handshake, time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--katago", type=Path, required=True, help="its executable")
    parser.add_argument("--runs", type=int, default=11)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        commands = {
            "gobot": [*GOBOT, "gtp", "--model", options.model, "--visits", "10"],
            "KataGo": katago_command(options.katago, options.model, 2, Path(folder)),
        }
        runs = [{name: start(command) for name, command in commands.items()} for _ in range(options.runs + 1)][1:]
    print(f"{machine()}; {Path(options.model).name}; medians of {options.runs}")
    for name in commands:
        handshake, move = (statistics.median(run[name][stage] for run in runs) for stage in range(2))
        print(f"{name:8} protocol_version {handshake:.3f} s, first move {move:.3f} s")


if __name__ == "__main__":
    main()
