"""How often a player's next move is the one foreseen, by the policy alone and with their habits mixed in."""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from gobot.engine.evaluator import evaluate
from gobot.engine.habits import Habits
from gobot.engine.sgf import parse_sgf
from gobot.engine.values import PASS, Color
from gobot.nets.runtime import load_evaluator
from gobot.nets.store import find_model
from gobot.training.lockstep import move_index
from gobot.training.sources import sgf_files, source_files

_GAMES_TO_LEARN_FROM = 30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", type=Path, nargs="+", help="SGF files or archives, whose names sort by date")
    parser.add_argument("--model", default="builtin")
    parser.add_argument("--players", type=int, default=20, help="those with the most games")
    parser.add_argument("--tested", type=int, default=10, help="games of each, after the thirty that are only learnt")
    options = parser.parse_args()
    by_player = defaultdict(list)
    for file in sorted(sgf_files(source_files(options.games)), key=lambda file: file.name.rpartition("/")[2]):
        record = parse_sgf(file.content)
        for color, name in zip(Color, (record.info.get("PB"), record.info.get("PW")), strict=True):
            by_player[name].append((record.position, color))
    evaluator, hits = load_evaluator(find_model(options.model)), []
    evaluator.tune(19, 19)
    for games in sorted(by_player.values(), key=len)[-options.players :]:
        habits = Habits(games[:_GAMES_TO_LEARN_FROM])
        for game, color in games[_GAMES_TO_LEARN_FROM:][: options.tested]:
            for number, (mover, move) in enumerate(game.turns):
                if mover is color and move is not PASS:
                    position = game.undo(game.move_count - number).with_to_move(color)
                    (evaluation,) = evaluate(evaluator, [position], [0])
                    policy, played = evaluation.priors, move_index(move, game.width)
                    hits.append(
                        [
                            number,
                            *(np.nanargmax(each) == played for each in (policy, habits.forecast(position, policy))),
                        ]
                    )
            habits.learn(game, color)
    table = np.array(hits)
    for name, rows in (
        ("all moves", table),
        ("first 16", table[table[:, 0] < 16]),
        ("later", table[table[:, 0] >= 16]),
    ):
        gain = rows[:, 2] - rows[:, 1]
        print(
            f"{name:10}{len(rows):7,} moves: policy {rows[:, 1].mean():.1%}, with habits {rows[:, 2].mean():.1%}, "
            f"gain {100 * gain.mean():+.2f} +/- {196 * gain.std() / len(gain) ** 0.5:.2f} points"
        )


if __name__ == "__main__":
    main()
