"""How often `gobot gtp` gets a finished game right: each stone's status, and the score that the players agreed on."""

import argparse
import itertools
import json
import re
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import GOBOT, Engine, machine
from gobot.engine.position import Position
from gobot.engine.sgf import parse_sgf
from gobot.engine.values import Point
from gobot.gtp.rules_json import format_rules
from gobot.gtp.syntax import format_move, format_moves
from gobot.training.sources import sgf_files


def misjudged(engine: Engine, file: Path) -> list[str]:
    """Of one of goban's autoscore tests. A stone that stays has its own colour in the answer. Any other was lifted."""
    test = json.loads(file.read_text())
    board, stones, dead, free = test["board"], [], set(), set()
    for row, (line, owners) in enumerate(zip(board, test["correct_ownership"], strict=True)):
        for col, (stone, owner) in enumerate(zip(line, owners, strict=True)):
            if stone != " ":
                vertex = Point(col, row).vertex(len(board))
                stones.append(f"{stone} {vertex}")
                if owner != stone.upper():
                    (free if owner == "*" else dead).add(vertex)
    engine.ask(f"boardsize {len(board[0])} {len(board)}")
    engine.ask(f"kata-set-rules {test.get('rules', 'chinese')}")
    engine.ask(f"set_position {' '.join(stones)}")
    return sorted((set(engine.ask("final_status_list dead").split()) - free) ^ dead)


def counted_games(archive: Path, every: int) -> Iterator[tuple[Position, float]]:
    for file in itertools.islice(sgf_files([archive]), 0, None, every):
        if re.search(rb"RE\[[BW]\+[0-9.]+\]", file.content):
            record = parse_sgf(file.content)
            if record.position.is_over:
                yield record.position, _black_lead(record.info["RE"])


def scored(engine: Engine, game: Position) -> tuple[float, float]:
    """Black's lead, and the seconds that it took to say."""
    for line in (f"boardsize {game.width}", f"kata-set-rules {format_rules(game.rules)}", f"komi {game.komi}"):
        engine.ask(line)
    if game.setup.black:
        engine.ask(f"set_free_handicap {format_moves(game.setup.black, game.height)}")
    moves = " ".join(f"{color.letter} {format_move(move, game.height)}" for color, move in game.turns)
    engine.ask(f"gogui-play_sequence {moves}")
    began = time.perf_counter()
    return _black_lead(engine.ask("final_score")), time.perf_counter() - began


def _black_lead(result: str) -> float:
    return float(result.replace("B+", "").replace("W+", "-"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="builtin")
    parser.add_argument("--positions", type=Path, required=True, help="goban's test/autoscore_test_files")
    parser.add_argument("--games", type=Path, required=True, help="an archive of SGF files")
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--every", type=int, default=17, help="take one file in this many")
    options = parser.parse_args()
    print(f"{machine()}; {Path(options.model).name}")
    with Engine([*GOBOT, "gtp", "--model", options.model]) as engine:
        wrong = {file.stem: misjudged(engine, file) for file in sorted(options.positions.glob("*.json"))}
        print(f"Every stone right in {sum(not each for each in wrong.values())} of {len(wrong)} positions")
        print(*(f"  {name}: {' '.join(stones)}" for name, stones in wrong.items() if stones), sep="\n")
        games = list(itertools.islice(counted_games(options.games, options.every), options.count))
        scores = [scored(engine, game) for game, _ in games]
    errors = [abs(lead - agreed) for (lead, _), (_, agreed) in zip(scores, games, strict=True)]
    winners = sum(lead * agreed > 0 for (lead, _), (_, agreed) in zip(scores, games, strict=True))
    print(
        f"Of {len(games)} counted games: {errors.count(0)} exact, {sum(error <= 2 for error in errors)} within 2, "
        f"{winners} with the right winner; median {1000 * statistics.median(each for _, each in scores):.0f} ms"
    )


if __name__ == "__main__":
    main()
