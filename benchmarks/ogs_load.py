"""Many live 19x19 games at once on one network, against opponents who answer at once: clock margins and memory."""

import argparse
import asyncio
import json
import statistics

from benchmarks.common import machine
from benchmarks.ogs_common import gobot_on, peak_megabytes
from tests.support.ogs_server import OgsServer


async def measure(options: argparse.Namespace) -> None:
    agent = {"kind": "cnn-mcts", "model": options.model, "device": "cpu", "resign_winrate": 0}
    clock = {"system": "simple", "per_move": options.move_seconds}
    async with OgsServer() as server, gobot_on(server, agent, 19) as daemon:
        server.keeps_frames = False
        games = [server.challenge(19, "bw"[n % 2], clock, user={"id": 1000 + n}) for n in range(options.games)]
        for game in games:  # So that every stage of a game is among them.
            game.begin_after(game.rng.randrange(300))
        memory = await peak_megabytes(daemon.process.pid, options.seconds)
        load = json.loads(await daemon.ask("status", "--json"))["load"]
        times = [each for game in games for each in game.latencies]
        print(f"{machine()}; {options.games} games at {options.move_seconds:g} s a move, for {options.seconds:g} s")
        visits = load["visits"] / len(times)
        print(f"{len(times)} replies, median {statistics.median(times):.1f} s, {visits:.0f} visits each")
        print(f"{sum(bool(game.faults) for game in games)} timeouts or faults, {len(server.declined)} declined")
        print(
            f"{daemon.log.count('random move')} fallback moves, least margin {min(g.least_margin for g in games):.2f} s"
        )
        print(f"peak {memory:.0f} MB, {load['visits_per_second']:.0f} visits/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, help="an absolute path, or a name")
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--move-seconds", type=float, default=10)
    parser.add_argument("--seconds", type=float, default=150)
    asyncio.run(measure(parser.parse_args()))


if __name__ == "__main__":
    main()
