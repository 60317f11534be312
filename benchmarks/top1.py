"""How often a network's first choice is the move played, in the games that training holds out."""

import argparse
import math
from pathlib import Path

from gobot.nets.runtime import load_evaluator
from gobot.nets.store import find_model
from gobot.training.agreement import top1_agreement
from gobot.training.importing import open_games


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--games", type=Path, required=True, help="a dataset, or SGF files")
    parser.add_argument("--size", type=int, default=19)
    parser.add_argument("--positions", type=int, default=20_480)
    options = parser.parse_args()
    games = open_games([options.games]).split(held_out=True).of_size(options.size, options.size)
    print(f"{options.positions:,} positions from {len(games.games):,} held-out games")
    for model in options.models:
        evaluator = load_evaluator(find_model(model))
        share = top1_agreement(evaluator.evaluate, games, options.positions)
        print(f"{Path(model).name:48}{share:.1%} +/- {1.96 * math.sqrt(share * (1 - share) / options.positions):.1%}")


if __name__ == "__main__":
    main()
