"""Plays games on workers that keep their agents from one game to the next: threads here, or Ray tasks."""

import queue
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from typing import Generic, TypeVar

from gobot.engine.threads import in_background, usable_cores

J = TypeVar("J")
R = TypeVar("R")


class Worker(ABC, Generic[J, R]):
    @abstractmethod
    def do(self, job: J, abort: threading.Event) -> R:
        """It may be asked again for a job whose result was lost, so it must leave the recording to its caller."""

    @abstractmethod
    def close(self) -> None: ...


Hire = Callable[[int], Worker[J, R]]
"""Makes a worker, given a number that the others do not have. It can be pickled, as can jobs and results."""


class Pool(ABC):
    shares_files: bool
    threads_each: int

    @abstractmethod
    def results(self, hire: Hire[J, R], jobs: Sequence[J]) -> Generator[tuple[J, R], None, None]:
        """Each job with its result, exactly once, as they finish. Raises what a worker raises. Close it to stop."""


class ThreadPool(Pool):
    shares_files = True

    def __init__(self, workers: int) -> None:
        self._workers, self.threads_each = workers, max(1, usable_cores() // workers)

    def results(self, hire: Hire[J, R], jobs: Sequence[J]) -> Generator[tuple[J, R], None, None]:
        waiting, abort = iter(jobs), threading.Event()
        finished: queue.SimpleQueue[Future[R]] = queue.SimpleQueue()
        running: dict[Future[R], tuple[Worker[J, R], J]] = {}

        def employ(worker: Worker[J, R]) -> None:
            for job in islice(waiting, 1):
                running[future := in_background(worker.do, job, abort)] = worker, job
                future.add_done_callback(finished.put)

        with ExitStack() as hired:
            workers = [hired.enter_context(closing(hire(number))) for number in range(min(self._workers, len(jobs)))]
            try:
                for worker in workers:
                    employ(worker)
                while running:
                    worker, job = running.pop(future := finished.get())
                    result = future.result()
                    employ(worker)
                    yield job, result
            finally:
                abort.set()
                wait(running)


@contextmanager
def open_pool(cluster: str | None, threads: int | None = None) -> Iterator[Pool]:
    """`cluster` is `local` or a Ray cluster's address. Without it, there are `threads` workers in this process."""
    if cluster is None:
        yield ThreadPool(threads or usable_cores())
        return
    from gobot.arena.cluster import ray_pool

    with ray_pool(cluster, threads or usable_cores()) as pool:
        yield pool
