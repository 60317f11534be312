"""A GTP engine that plays a random legal move at once, to time a bridge with."""

import random
import sys

from tests.support.ogs_referee import Referee

COLUMNS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"


def main() -> None:
    side, rng = 9, random.Random(0)
    referee = Referee(side, side, "chinese")
    for line in sys.stdin:
        command, *words = line.split() or [""]
        reply = ""
        if command in ("boardsize", "clear_board"):
            side = int(words[0]) if words else side
            referee = Referee(side, side, "chinese")
        elif command == "play":
            vertex = words[1].upper()
            place = (-1, -1) if vertex == "PASS" else (COLUMNS.index(vertex[0]), side - int(vertex[1:]))
            referee.play(words[0][0].lower(), place)
        elif command == "genmove":
            color = words[0][0].lower()
            x, y = place = referee.random_move(color, rng)
            referee.play(color, place)
            reply = "pass" if x < 0 else f"{COLUMNS[x]}{side - y}"
        elif command == "list_commands":
            reply = "boardsize\nclear_board\nkomi\nplay\ngenmove\nquit"
        print(f"= {reply}\n", flush=True)
        if command == "quit":
            return


if __name__ == "__main__":
    main()
