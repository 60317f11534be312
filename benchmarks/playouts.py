"""Playouts per second on one thread, through GTP, beside Pachi's UCT with light playouts."""

import argparse
import re
import time
from pathlib import Path

from benchmarks.common import GOBOT, Engine, machine, middle_games
from benchmarks.visits import search
from gobot.engine.position import Position

_PACHI_OPTIONS = "threads=1,playout=light,prior=eqex=0,dynkomi=none,pondering=0,resign_threshold=0"


def pachi_rate(engine: Engine, position: Position) -> float:
    """As Pachi reports it, since it may stop a search early."""
    engine.show(position)
    engine.ask(f"genmove {position.to_move.letter}")
    time.sleep(0.1)
    engine.log.seek(0)
    return float(re.findall(r"(\d+) games/s", engine.log.read())[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pachi", type=Path, required=True, help="its executable")
    parser.add_argument("--games", type=Path, required=True, help="SGF files to take middle games from")
    parser.add_argument("--size", type=int, default=19)
    options = parser.parse_args()
    cases = {
        "empty board": [Position.empty(options.size)] * 3,
        "middle games": middle_games(options.games, options.size, 4),
    }
    pachi_command = [str(options.pachi.resolve()), "--nopatterns", "--nojoseki", "-t", "2", _PACHI_OPTIONS]
    print(f"{machine()}; {options.size}x{options.size}")
    with Engine([*GOBOT, "gtp", "--agent", "mcts", "--threads", "1"]) as gobot, Engine(pachi_command) as pachi:
        for name, positions in cases.items():
            runs = [(search(gobot, position, 2), pachi_rate(pachi, position)) for position in positions]
            ours = sum(visits / seconds for (visits, seconds), _ in runs) / len(runs)
            theirs = sum(rate for _, rate in runs) / len(runs)
            print(f"{name:14} gobot {ours:8,.0f}/s, Pachi {theirs:8,.0f}/s, {ours / theirs:.2f}x")


if __name__ == "__main__":
    main()
