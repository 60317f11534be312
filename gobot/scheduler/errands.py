"""Blocking work, kept off the event loop and out of the thread pool that the connectors use."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from gobot.engine.threads import in_background

R = TypeVar("R")


async def off_loop(job: Callable[..., R], *arguments: object) -> R:
    return await asyncio.wrap_future(in_background(job, *arguments))
