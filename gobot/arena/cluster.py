"""The pool as Ray tasks. Ray runs a task again if its node dies, and only the driver records results."""

import logging
import pickle
import re
import secrets
import socket
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any

from gobot import __version__
from gobot.arena.local_ray import import_ray, local_ray
from gobot.arena.pool import Hire, J, Pool, R, Worker
from gobot.errors import GobotError
from gobot.logs import start_logging

_MOST_RETRIES = 10
_TASKS_PER_CORE = 2
_SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_COUNTS = 5.0
"""Of the cluster's cores, as nodes come and go."""
_hired: dict[str, Worker[Any, Any]] = {}
"""In one of Ray's processes: its worker for the latest call of `results`."""


@contextmanager
def ray_pool(address: str, local_cores: int) -> Iterator[Pool]:
    with ExitStack() as stack:
        if address.lower() == "local":
            address = stack.enter_context(local_ray(local_cores)).address
        _check_reachable(address)
        ray = import_ray()
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
            raise GobotError(f"cannot join the Ray cluster at {address}: {_last_line(error)}") from None
        stack.callback(ray.shutdown)
        yield _RayPool(ray)


def _check_reachable(address: str) -> None:
    """Ray would keep trying for many minutes."""
    parts = re.fullmatch(r"\[?([\w.:-]+?)\]?:([0-9]{1,5})", address)
    if not parts or int(parts[2]) > 65535:
        raise GobotError(f"cannot read the cluster {address[:60]!r}: write `local`, or HOST:PORT of Ray's head node")
    try:
        socket.create_connection((parts[1], int(parts[2])), _SECONDS_TO_CONNECT).close()
    except (OSError, UnicodeError) as error:
        raise GobotError(f"cannot reach the Ray cluster at {address}: {error}") from None


class _RayPool(Pool):
    shares_files, threads_each = False, 1

    def __init__(self, ray: Any) -> None:
        self._ray, self._task = ray, ray.remote(num_cpus=1, max_retries=_MOST_RETRIES)(_do)

    def results(self, hire: Hire[J, R], jobs: Sequence[J]) -> Generator[tuple[J, R], None, None]:
        ray, waiting, name = self._ray, iter(jobs), secrets.token_hex(8)
        # Ray's own pickling would hand arrays back read-only, for which Numba compiles its kernels again.
        pickled_hire = ray.put(pickle.dumps(hire))
        running: dict[Any, J] = {}
        try:
            while True:
                room = _TASKS_PER_CORE * max(1, int(ray.cluster_resources().get("CPU", 0))) - len(running)
                for job in islice(waiting, max(0, room)):
                    running[self._task.remote(__version__, name, [pickled_hire], pickle.dumps(job))] = job
                if not running:
                    return
                for task in ray.wait(list(running), timeout=_SECONDS_BETWEEN_COUNTS)[0]:
                    yield running.pop(task), pickle.loads(ray.get(task))
        except ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None)
            raise cause if isinstance(cause, GobotError) else GobotError(f"Ray: {_last_line(error)}") from None
        finally:
            for task in running:
                ray.cancel(task, force=True)


def _do(version: str, name: str, hire: list[Any], job: bytes) -> bytes:
    """`hire` is in a list so that Ray does not fetch it for each game."""
    if version != __version__:
        raise GobotError(f"{socket.gethostname()} has gobot {__version__}, and the cluster needs {version}")
    try:
        if name not in _hired:
            start_logging()
            while _hired:
                _hired.popitem()[1].close()
            _hired[name] = pickle.loads(import_ray().get(hire[0]))(secrets.randbelow(2**31))
        return pickle.dumps(_hired[name].do(pickle.loads(job), threading.Event()))
    except GobotError as error:  # Not all of its subclasses can be unpickled.
        raise GobotError(str(error)) from None


def _last_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[-1]
