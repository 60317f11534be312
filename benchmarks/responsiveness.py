"""How soon `gobot gtp` answers a GUI that steps through a game with analysis running, as Lizzie and Sabaki do."""

import argparse
import random
import statistics
import time
from pathlib import Path

from benchmarks.common import GOBOT, Engine, machine, middle_games
from gobot.gtp.syntax import format_move

_ANALYSES = ("lz-analyze 10", "kata-analyze 50", "kata-analyze 1 ownership true movesOwnership true")
_LONGEST_LOOK_SECONDS = 0.12


def seconds_to_stop(engine: Engine, analysis: str, look: float, command: str) -> float:
    """From sending `command` during an analysis to the end of its own reply."""
    engine.write(analysis)
    due = time.perf_counter() + look
    engine.read_line()
    if "ownership" in analysis:  # These reports would fill the pipe if they were left unread.
        while time.perf_counter() < due:
            engine.read_line()
    time.sleep(max(0.0, due - time.perf_counter()))
    began = time.perf_counter()
    engine.write(command)
    engine.read_reply()
    engine.read_reply()
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="builtin")
    parser.add_argument("--games", type=Path, required=True, help="SGF files, to take a 19x19 middle game from")
    parser.add_argument("--cycles", type=int, default=300)
    options, rng = parser.parse_args(), random.Random(0)
    (position,) = middle_games(options.games, 19, 1)
    with Engine([*GOBOT, "gtp", "--model", options.model]) as engine:
        engine.show(position)
        engine.ask("kata-raw-nn 0")
        waits = []
        for cycle in range(options.cycles):
            play = f"play {position.to_move.letter} {format_move(rng.choice(position.legal_points()), 19)}"
            look = rng.uniform(0, _LONGEST_LOOK_SECONDS)
            waits.append(1000 * seconds_to_stop(engine, rng.choice(_ANALYSES), look, "undo" if cycle % 2 else play))
    print(f"{machine()}; {Path(options.model).name}; {options.cycles} cycles")
    print(f"From a command to its reply: median {statistics.median(waits):.0f} ms, worst {max(waits):.0f} ms")


if __name__ == "__main__":
    main()
