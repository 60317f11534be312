"""Times the commands that a GUI sends, beside KataGo, on a usual game and on one ten times as long."""

import argparse
import statistics
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import GOBOT, Engine, katago_command, machine, timed
from gobot.engine.playouts import random_move
from gobot.engine.position import Position
from gobot.engine.sgf import format_sgf, parse_sgf
from gobot.engine.threads import usable_cores
from gobot.gtp.syntax import format_move
from gobot.training.sources import sgf_files, source_files

_REPEATS = 5


def counted_game(games: Path) -> Position:
    records = (parse_sgf(file.content) for file in sgf_files(source_files([games])))
    return next(each.position for each in records if each.position.is_over and not each.position.setup.black)


def endless_game(moves: int) -> Position:
    """Players who fill their own eyes never finish."""
    position, rng = Position.empty(), np.random.default_rng(0)
    while position.move_count < moves:
        points = position.legal_points()
        position = position.play(points[rng.integers(len(points))] if points else random_move(position, rng))
    return position


def first_line(engine: Engine) -> None:
    engine.write("lz-analyze 1")
    while not engine.read_line().startswith("info"):
        pass


def measure(engine: Engine, game: Position, path: Path) -> dict[str, float]:
    plays = [f"play {color.letter} {format_move(move, game.height)}" for color, move in game.turns]
    engine.ask("clear_board")
    times = {"play, each": timed(lambda: list(map(engine.ask, plays))) / len(plays)}
    engine.ask("clear_cache")
    times["final_status_list dead"] = timed(lambda: engine.ask("final_status_list dead"))
    times["undo, each of the last 50"] = timed(lambda: [engine.ask("undo") for _ in range(50)]) / 50
    engine.ask("clear_cache")
    times["first analysis line"] = timed(lambda: first_line(engine))
    engine.write("name")
    engine.read_reply(), engine.read_reply()
    return times | {"loadsgf": timed(lambda: engine.ask(f"loadsgf {path}"))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--games", type=Path, required=True, help="SGF files, one of them played to a count")
    parser.add_argument("--katago", type=Path, required=True, help="its executable")
    options = parser.parse_args()
    usual = counted_game(options.games)
    with (
        tempfile.TemporaryDirectory() as folder,
        Engine([*GOBOT, "gtp", "--model", options.model]) as ours,
        Engine(katago_command(options.katago, options.model, usable_cores(), Path(folder))) as theirs,
    ):
        print(f"{machine()}; medians of {_REPEATS}, in ms: gobot, KataGo")
        for game in (usual, endless_game(10 * usual.move_count)):
            (path := Path(folder) / "game.sgf").write_text(format_sgf(game, {}))
            runs = [[measure(engine, game, path) for engine in (ours, theirs)] for _ in range(_REPEATS)]
            for name in runs[0][0]:
                mine, other = (1000 * statistics.median(run[index][name] for run in runs) for index in (0, 1))
                print(f"{game.move_count:5} moves  {name:28}{mine:9.3f}{other:9.3f}{other / mine:8.1f}x", flush=True)


if __name__ == "__main__":
    main()
