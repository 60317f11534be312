"""What the OGS benchmarks share. Every bot in them plays on the tests' stand-in server, on loopback."""

import asyncio
import contextlib
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import psutil

from tests.support.daemons import Daemon, running
from tests.support.ogs_server import OgsServer


@contextlib.asynccontextmanager
async def gobot_on(server: OgsServer, agent: dict[str, Any], side: int) -> AsyncIterator[Daemon]:
    """With its defaults, the page included, but no limit on games and no least move time."""
    ogs = {"accept": {"board_sizes": [side], "max_games": {"live": 10_000}}}
    with tempfile.TemporaryDirectory() as folder:
        env, web = {"GOBOT_LOG_LEVEL": "info"}, {"listen": "127.0.0.1:0"}
        async with running(server, Path(folder), env=env, agent=agent, ogs=ogs, web=web) as daemon:
            yield daemon


def megabytes(pid: int) -> float:
    """The process's resident memory, and each child's with what they share counted once."""
    process = psutil.Process(pid)
    total = process.memory_info().rss
    for child in process.children(recursive=True):
        with contextlib.suppress(psutil.Error):
            total += child.memory_full_info().pss
    return total / 1e6


async def peak_megabytes(pid: int, seconds: float) -> float:
    peak = 0.0
    for _ in range(round(seconds)):
        await asyncio.sleep(1)
        peak = max(peak, megabytes(pid))
    return peak
