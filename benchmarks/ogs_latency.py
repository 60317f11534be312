"""Many live 9x9 games at once: the time from the opponent's move to the bot's, as the server sees it, and memory."""

import argparse
import asyncio
import contextlib
import gc
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from benchmarks.common import machine
from benchmarks.ogs_common import gobot_on, megabytes
from tests.support.ogs_server import API_KEY, OgsServer, until

ENGINE = [sys.executable, "-S", "-m", "benchmarks.instant_engine"]
CLOCK = {"system": "fischer", "initial_time": 600, "time_increment": 10, "max_time": 600}


@contextlib.asynccontextmanager
async def gobot(server: OgsServer, agent: dict[str, object]) -> AsyncIterator[int]:
    async with gobot_on(server, agent, 9) as daemon:
        yield daemon.process.pid


@contextlib.asynccontextmanager
async def gtp2ogs(server: OgsServer, script: Path) -> AsyncIterator[int]:
    """With its default of one engine for each game."""
    config = {"server": server.url, "apikey": API_KEY, "min_move_time": 0, "verbosity": 0, "bot": {"command": ENGINE}}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "config.json5")
        file.write_text(json.dumps(config))
        command = ["node", script, "--server", server.url, "-c", file]
        process = await asyncio.create_subprocess_exec(*command, stdout=subprocess.DEVNULL, start_new_session=True)
        try:
            await until(lambda: server.counts["bot/config"])
            yield process.pid
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            await process.wait()


async def measure(name: str, bot: object, options: argparse.Namespace) -> float:
    async with OgsServer() as server, bot(server) as pid:
        server.keeps_frames = False
        think = {"human_seconds": lambda rng: rng.uniform(0.5, 1.5)}
        games = [server.new_game(9, "b", CLOCK, user={"id": 1000 + n}, **think).start() for n in range(options.games)]
        await until(lambda: all(len(game.moves) > 2 for game in games), 120)
        for game in games:
            game.latencies.clear()
        gc.disable()  # The server's own pauses would be charged to the bot.
        await asyncio.sleep(options.seconds)
        gc.enable()
        times, memory = [1000 * each for game in games for each in game.latencies], megabytes(pid)
        assert not any(game.faults for game in games)
    percentiles = statistics.quantiles(times, n=100)
    print(
        f"{name:22} {len(times)} moves, median {percentiles[49]:.2f} ms, p99 {percentiles[98]:.2f} ms, {memory:.0f} MB"
    )
    return percentiles[98]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gtp2ogs", type=Path, help="its gtp2ogs.js")
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=25)
    options = parser.parse_args()
    bots = {
        "gobot, random": lambda server: gobot(server, {"kind": "random"}),
        "gobot, instant engine": lambda server: gobot(
            server, {"kind": "gtp", "command": ENGINE, "directory": str(Path.cwd())}
        ),
    }
    if options.gtp2ogs:
        bots["gtp2ogs"] = lambda server: gtp2ogs(server, options.gtp2ogs)
    print(f"{machine()}; {options.games} games, whose opponents take 0.5 to 1.5 s a move")
    p99 = {name: asyncio.run(measure(name, bot, options)) for name, bot in bots.items()}
    if options.gtp2ogs:
        print(f"With random, gobot's p99 is {p99['gobot, random'] / p99['gtp2ogs']:.2f} of gtp2ogs's.")


if __name__ == "__main__":
    main()
