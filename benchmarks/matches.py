"""Moves per second of `gobot match` and of `katago match`, with a network against itself, from launch to exit."""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

from benchmarks.common import GOBOT, katago_config, machine, timed
from gobot.engine.threads import usable_cores


def katago_match(katago: Path, model: Path, side: int, games: int, visits: int, folder: Path) -> list[str]:
    settings = {
        "numBots": 2,
        "botName0": "first",
        "botName1": "second",
        "nnModelFile": model,
        "numGamesTotal": games,
        "numGameThreads": 2 * usable_cores(),
        "numEigenThreadsPerModel": usable_cores(),
        "numSearchThreads": 1,
        "maxVisits": visits,
        "maxMovesPerGame": 4 * side * side,
        "bSizes": side,
        "bSizeRelProbs": 1,
        "komiMean": 7.5,
        "koRules": "POSITIONAL",
        "scoringRules": "AREA",
        "taxRules": "NONE",
        "allowResignation": "true",
        "resignThreshold": -0.96,
        "resignConsecTurns": 3,
        "nnMaxBatchSize": 2 * usable_cores(),
        "nnCacheSizePowerOfTwo": 18,
        "nnMutexPoolSizePowerOfTwo": 14,
        "nnRandomize": "true",
        "logGamesEvery": games,
        **dict.fromkeys(("multiStoneSuicideLegals", "hasButtons", "logSearchInfo", "logMoves", "logToStdout"), "false"),
    }
    config = katago_config(folder / "match.cfg", settings)
    return [str(katago), "match", "-config", config, "-sgf-output-dir", str(folder)]


def gobot_match(model: Path, side: int, games: int, visits: int, folder: Path) -> list[str]:
    terms = {"model": model, "size": side, "games": games, "visits": visits, "out": folder}
    return [*GOBOT, "match", "cnn-mcts", "cnn-mcts", *(f"--{key}={value}" for key, value in terms.items())]


def moves_and_seconds(command: list[str], folder: Path) -> tuple[int, float]:
    seconds = timed(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))
    return sum(len(re.findall(rb";[BW]\[", path.read_bytes())) for path in folder.glob("*.sgf*")), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--katago", type=Path, required=True, help="its executable")
    parser.add_argument("--size", type=int, default=9)
    parser.add_argument("--games", type=int, default=20)
    parser.add_argument("--visits", type=int, default=16)
    options = parser.parse_args()
    terms = options.model, options.size, options.games, options.visits
    subprocess.run([*GOBOT, "warmup", "--model", str(options.model)], check=True, stdout=subprocess.DEVNULL)
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        runs = {
            "gobot": moves_and_seconds(gobot_match(*terms, Path(ours)), Path(ours)),
            "KataGo": moves_and_seconds(katago_match(options.katago, *terms, Path(theirs)), Path(theirs)),
        }
    print(f"{machine()}; {options.model.name}; {options.games} games of {options.size}x{options.size}")
    for name, (moves, seconds) in runs.items():
        print(f"{name:8}{moves:8,} moves in {seconds:6.1f} s: {moves / seconds:6.1f} a second")


if __name__ == "__main__":
    main()
