"""How quick the page is in Chromium, and what its visitors cost a game on a server. Needs the `test` extra.

python -m benchmarks.page
"""

import statistics
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

from benchmarks.common import machine
from gobot.engine.position import Position
from gobot.engine.sgf import format_sgf
from gobot.engine.values import PASS, Turn
from tests.support.boards import random_game
from tests.web.browsers import Visitor, chromium
from tests.web.daemons import Daemon, StandIn, eventually

LOADS, CLICKS, VISITORS, SERVER_MOVES = 5, 3, 10, 5
TWO_SECONDS_A_MOVE = {"system": "simple", "per_move": 2}

# Each time is taken in the page, just after the frame that shows the element.
STOPWATCH = """
    window.drawn = (selector) => new Promise((done) => {
        const look = () => document.querySelector(selector)
            ? setTimeout(() => done(performance.now())) : requestAnimationFrame(look);
        requestAnimationFrame(look);
    });
    window.usable = drawn(".setup button");
    addEventListener("click", ({ timeStamp }) => {
        window.stoneShown = drawn(window.awaited).then((now) => now - timeStamp);
    }, true);
"""


def spread(milliseconds: list[float]) -> str:
    return f"median {statistics.median(milliseconds):.0f} ms, worst {max(milliseconds):.0f} ms"


def newcomer(browser: Any, daemon: Daemon) -> Visitor:
    visitor = Visitor(browser, daemon.url)
    visitor.page.add_init_script(STOPWATCH)
    return visitor


def time_loading(browser: Any, daemon: Daemon) -> None:
    times = []
    for _ in range(LOADS):
        page = newcomer(browser, daemon).open()
        times.append(page.evaluate("usable"))
        page.context.close()
    print(f"usable, with an empty cache: {spread(times)}")


def time_moves(browser: Any, daemon: Daemon, side: int) -> None:
    visitor, game = newcomer(browser, daemon), daemon.new_game(size=side, level="full")
    page, stones, replies = visitor.open(f"#play/{game['id']}"), [], []
    _, played = visitor.turn()
    for _ in range(CLICKS):
        point = int(max(daemon.settled(game["id"])["legal"], key=int))
        page.evaluate("point => window.awaited = `.stone.black[data-at='${point}']`", point)
        started = time.monotonic()
        visitor.click(point, side)
        stones.append(page.evaluate("stoneShown"))
        _, played = visitor.turn(played)
        replies.append(1000 * (time.monotonic() - started))
    print(f"{side}x{side}: own stone {spread(stones)}; reply {spread(replies)}")
    page.context.close()


def time_review(browser: Any, daemon: Daemon, moves: int, to_the_end: bool) -> None:
    game = random_game(Position.empty(19), 1, min(moves, 400))
    colors = (game.to_move, game.to_move.opponent)
    game = game.replay(Turn(colors[number % 2], PASS) for number in range(moves - game.move_count))
    page = newcomer(browser, daemon).open("#review")
    page.wait_for_selector(".games > *")
    started = time.monotonic()
    page.set_input_files("[type=file]", {"name": "a.sgf", "mimeType": "", "buffer": format_sgf(game, {}).encode()})
    page.wait_for_selector(".candidate")
    print(f"review of {moves} moves: first candidates after {time.monotonic() - started:.2f} s")
    if to_the_end:
        page.wait_for_selector("[data-analysed=true]")
        print(f"review of {moves} moves: whole graph after {time.monotonic() - started:.1f} s")
    page.context.close()


def time_server_game(daemon: Daemon, ogs: StandIn, visitors: int) -> None:
    done = threading.Event()

    def play() -> None:
        game = daemon.new_game(size=19, level="full")
        while not done.is_set():
            daemon.post(f"/api/games/{game['id']}/move", {"at": int(min(game["legal"])), "number": game["moves"]})
            while not done.wait(0.2) and (game := daemon.get(f"/api/games/{game['id']}").json())["phase"] != "yours":
                pass

    threads = [threading.Thread(target=play) for _ in range(visitors)]
    for thread in threads:
        thread.start()
    game = ogs.call(ogs.server.challenge, 19, "b", TWO_SECONDS_A_MOVE)
    eventually(lambda: len(game.moves) >= 2 * SERVER_MOVES or game.result)
    ogs.call(game.finish, "b", "Resignation")
    done.set()
    for thread in threads:
        thread.join()
    print(f"server move at 2 s, {visitors} visitors: {spread([move[2] for move in game.moves[::2]])} {game.faults}")


def main() -> None:
    print(machine())
    with (
        tempfile.TemporaryDirectory() as folder,
        StandIn() as ogs,
        Daemon(Path(folder), stand_in=ogs, ogs={"min_move_seconds": 0}) as daemon,
    ):
        with chromium() as browser:
            time_loading(browser, daemon)
            for side in (9, 19):
                time_moves(browser, daemon, side)
            time_review(browser, daemon, 200, to_the_end=True)
            time_review(browser, daemon, 2000, to_the_end=False)
        for visitors in (0, VISITORS):
            time_server_game(daemon, ogs, visitors)


if __name__ == "__main__":
    main()
