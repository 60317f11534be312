"""Plays each level against the one below it, and 6k against GNU Go if it is given."""

import argparse
import itertools
import subprocess
from pathlib import Path

from benchmarks.common import GOBOT
from gobot.scheduler.ranks import LEVELS

_VISITS_AT_FULL_STRENGTH = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="a folder for the games; run again to resume")
    parser.add_argument("--size", default="9")
    parser.add_argument("--games", default="40")
    parser.add_argument("--gnugo", type=Path, help="its executable, to play that match in place of the others")
    options = parser.parse_args()
    players = {level: f"{level}=cnn-mcts:level={level},visits={_VISITS_AT_FULL_STRENGTH}" for level in LEVELS}
    pairs = [(players[stronger], players[weaker]) for weaker, stronger in itertools.pairwise(LEVELS)]
    if options.gnugo:
        pairs = [(players["6k"], f"gnugo={options.gnugo} --mode gtp --chinese-rules")]
    for pair in pairs:
        folder = options.out / "-".join([options.size, *(each.partition("=")[0] for each in pair)])
        terms = ["--size", options.size, "--games", options.games, "--opening-moves", "0", "--out", str(folder)]
        subprocess.run([*GOBOT, "match", *pair, *terms], check=True)


if __name__ == "__main__":
    main()
