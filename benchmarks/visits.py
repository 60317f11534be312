"""Visits per second through GTP, beside KataGo on the same network, from an empty tree and cache."""

import argparse
import re
import shlex
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.common import GOBOT, Engine, katago_command, machine, middle_games
from gobot.engine.position import Position
from gobot.engine.threads import usable_cores


def search(engine: Engine, position: Position, seconds: float) -> tuple[int, float]:
    """The root's visits at the first report after `seconds`, and the time that it took to arrive."""
    engine.show(position)
    engine.ask("clear_cache")
    began = time.perf_counter()
    engine.write("kata-analyze interval 50 rootInfo true")
    while True:
        visits = re.search(r"rootInfo visits (\d+)", engine.read_line())
        elapsed = time.perf_counter() - began
        if visits and elapsed >= seconds:
            break
    engine.write("name")
    engine.read_reply(), engine.read_reply()
    return int(visits[1]), elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--games", type=Path, required=True, help="SGF files to take middle games from")
    parser.add_argument("--katago", type=Path, help="its executable")
    parser.add_argument("--size", type=int, default=19)
    parser.add_argument("--positions", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--flags", action="append", help="for another gobot, such as --flags='--precision float32'")
    options = parser.parse_args()
    positions = middle_games(options.games, options.size, options.positions)
    subprocess.run([*GOBOT, "warmup", "--model", options.model], check=True, stdout=subprocess.DEVNULL)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        commands = {
            f"gobot {flags}".strip(): [*GOBOT, "gtp", "--model", options.model, *shlex.split(flags)]
            for flags in ["", *(options.flags or [])]
        }
        for threads in (usable_cores(), 2 * usable_cores()) if options.katago else ():
            commands[f"KataGo, {threads} threads"] = katago_command(options.katago, options.model, threads, folder)
        engines = {name: stack.enter_context(Engine(command)) for name, command in commands.items()}
        for engine in engines.values():
            search(engine, positions[0], 0)
        # In turns, so that a busy spell on the machine falls on all alike.
        runs = [{name: search(engines[name], each, options.seconds) for name in engines} for each in positions]
    rates = {name: sum(run[name][0] for run in runs) / sum(run[name][1] for run in runs) for name in engines}
    peer = max((rate for name, rate in rates.items() if name.startswith("KataGo")), default=None)
    print(f"{machine()}; {Path(options.model).name}; {options.size}x{options.size}")
    for name, rate in rates.items():
        print(f"{name:32}{rate:10,.1f} visits/s" + (f"{rate / peer:7.2f}x" if peer else ""))


if __name__ == "__main__":
    main()
