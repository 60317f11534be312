"""Progress on stderr: a bar on a terminal, and an occasional line in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from loguru import logger
from rich.console import Console
from rich.progress import Progress

_SECONDS_BETWEEN_LINES = 30


@contextmanager
def progress_bar(description: str, total: float, done: float = 0) -> Iterator[Callable[[float], None]]:
    """Yields a function that advances the bar."""
    console, last_line = Console(stderr=True), time.monotonic()
    with Progress(console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task(description, total=total, completed=int(done))

        def advance(amount: float) -> None:
            nonlocal last_line
            bar.advance(task, amount)
            if bar.disable and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                logger.info("{}: {:.0f}%", description, bar.tasks[0].percentage)

        yield advance
