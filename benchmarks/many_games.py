"""Total visits per second through the daemon's scheduler, with many games at once against the same games in turn."""

import argparse
import asyncio
import time
from pathlib import Path

from benchmarks.common import machine, middle_games
from gobot.agents.registry import make_agent
from gobot.agents.settings import AgentSettings
from gobot.engine.agent import Opponent
from gobot.engine.position import Position
from gobot.scheduler.pace import Pace, TimeSettings
from gobot.scheduler.seats import Scheduler


async def rate(scheduler: Scheduler, positions: list[Position], together: bool) -> float:
    async def move(position: Position) -> int:
        seat = scheduler.seat(Opponent())
        analysis = (await seat.choose(position)).analysis
        seat.leave()
        return analysis.estimate.visits if analysis else 0

    scheduler.agent.clear_cache()
    began = time.perf_counter()
    visits = await asyncio.gather(*map(move, positions)) if together else [await move(each) for each in positions]
    return sum(visits) / (time.perf_counter() - began)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="builtin")
    parser.add_argument("--games", type=Path, required=True, help="SGF files to take middle games from")
    parser.add_argument("--count", type=int, default=32)
    parser.add_argument("--visits", type=int, default=400)
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    agent, positions = make_agent(AgentSettings(model=options.model)), middle_games(options.games, 19, options.count)
    assert agent.evaluator
    agent.evaluator.tune(19, 19)
    scheduler = Scheduler(agent, Pace(TimeSettings(), options.visits))
    await scheduler.prepare(19, 19)
    runs = [[await rate(scheduler, positions, together) for together in (False, True)] for _ in range(options.rounds)]
    alone, together = (sum(column) / len(runs) for column in zip(*runs, strict=True))
    print(f"{machine()}; {agent.evaluator.description}")
    print(f"one game {alone:,.0f} visits/s; {options.count} games {together:,.0f} visits/s: {together / alone:.2f}x")


if __name__ == "__main__":
    asyncio.run(main())
