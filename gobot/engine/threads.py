"""Spreads work over the cores."""

import atexit
import itertools
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
_BACKGROUND = "gobot background"
_SECONDS_TO_END = 3.0


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_background(job: Callable[..., R], *arguments: object) -> Future[R]:
    """Run `job` on a new thread that, unlike a pool's, cannot keep the process alive by hanging."""
    future: Future[R] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(job(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name=_BACKGROUND, daemon=True).start()
    return future


@atexit.register
def _let_background_end() -> None:
    """A thread that comes back from OpenVINO into a closing interpreter aborts the process."""
    deadline = time.monotonic() + _SECONDS_TO_END
    for thread in threading.enumerate():
        if thread.name == _BACKGROUND:
            thread.join(max(0.0, deadline - time.monotonic()))


def run_together(job: Callable[[T], object], items: Sequence[T]) -> None:
    """Call `job` on each item, the first on this thread. Waits for all, then raises what any of them raised."""
    with ThreadPoolExecutor(len(items), "think") as pool:
        others = [pool.submit(job, item) for item in items[1:]]
        job(items[0])
    for other in others:
        other.result()


def mapped_ahead(pool: Executor, job: Callable[[T], R], items: Iterable[T], ahead: int) -> Generator[R, None, None]:
    """As `pool.map`, but only `ahead` items are in hand at once, so `items` may be endless."""
    remaining = iter(items)
    pending = deque(pool.submit(job, item) for item in itertools.islice(remaining, ahead))
    try:
        while pending:
            pending.extend(pool.submit(job, item) for item in itertools.islice(remaining, 1))
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
