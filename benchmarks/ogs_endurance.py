"""One game after another, each against a new player: memory, open files and threads along the way."""

import argparse
import asyncio

import psutil

from benchmarks.ogs_common import gobot_on, megabytes
from tests.support.ogs_server import OgsServer


async def measure(options: argparse.Namespace) -> None:
    agent = {"kind": options.agent, "visits": 2, "device": "cpu"}
    async with OgsServer() as server, gobot_on(server, agent, options.size) as daemon:
        server.keeps_frames, process = False, psutil.Process(daemon.process.pid)
        for number in range(1, options.games + 1):
            game = server.challenge(options.size, "bw"[number % 2], user={"id": 1000 + number}, human_seconds=0)
            await game.finished.wait()
            assert not game.faults
            if number % (options.games // 10) == 0:
                await asyncio.sleep(0.5)
                usage = f"{megabytes(process.pid):.1f} MB, {process.num_fds()} files, {process.num_threads()} threads"
                print(f"{number:5} games: {usage}", flush=True)
        print(f"{len(await daemon.games())} games are in the records.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agent", default="random")
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--size", type=int, default=9)
    asyncio.run(measure(parser.parse_args()))


if __name__ == "__main__":
    main()
