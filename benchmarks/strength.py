"""A match against KataGo on the same network, at equal visits or equal time, with one thread for each player."""

import argparse
import shlex
import statistics
import subprocess
import time
from pathlib import Path

from benchmarks.common import GOBOT, Engine, katago_command, machine

_TIMED_MOVES = 40


def seconds_a_move(command: list[str], side: int) -> float:
    """What an engine really takes, against itself."""
    times = []
    with Engine(command) as engine:
        engine.ask(f"boardsize {side}")
        for number in range(_TIMED_MOVES):
            began = time.perf_counter()
            engine.ask(f"genmove {'bw'[number % 2]}")
            times.append(time.perf_counter() - began)
    return statistics.mean(times[2:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--katago", type=Path, required=True, help="its executable")
    parser.add_argument("--out", type=Path, required=True, help="a folder for the games; run again to resume")
    parser.add_argument("--size", type=int, default=13)
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="of the openings")
    limit = parser.add_mutually_exclusive_group(required=True)
    limit.add_argument("--visits", type=int)
    limit.add_argument("--seconds", type=float)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    # At its strongest: the best move every time, and no time set aside.
    settings = {
        "chosenMoveTemperatureEarly": 0,
        "chosenMoveTemperature": 0,
        "lagBuffer": 0,
        "numEigenThreadsPerModel": 1,
    }
    settings |= {"allowResignation": "true", "resignThreshold": -0.96, "resignConsecTurns": 3}
    settings |= {"maxVisits": options.visits} if options.visits else {"maxVisits": 10**9, "maxTime": options.seconds}
    katago = katago_command(options.katago, options.model, 1, options.out, settings)
    flags = ["--model", options.model, "--threads", "1"]
    subprocess.run([*GOBOT, "warmup", *flags], check=True, stdout=subprocess.DEVNULL)
    flags += (
        ["--visits", str(options.visits), "--seconds", "3600"]
        if options.visits
        else ["--seconds", str(options.seconds)]
    )
    print(machine())
    if options.seconds:
        for name, command in (("gobot", [*GOBOT, "gtp", *flags]), ("KataGo", katago)):
            print(f"{name} takes {seconds_a_move(command, options.size):.3f} s a move", flush=True)
    terms = ["--size", str(options.size), "--games", str(options.games), "--out", str(options.out / "games")]
    terms += ["--seed", str(options.seed)]
    subprocess.run([*GOBOT, "match", "gobot=cnn-mcts", f"KataGo={shlex.join(katago)}", *flags, *terms], check=True)


if __name__ == "__main__":
    main()
