"""Slow preparation runs in a process of its own, since Keras and NNCF are slow to load and hold the GIL."""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable

from gobot.errors import GobotError

_REFUSED = 3
_MOST_SECONDS = 3600
_YIELDING = 10


def run_worker(module: str, task: str, *arguments: object) -> None:
    """Run a module that calls `work`. `task` says what for, as in "cannot <task>"."""
    command = [sys.executable, "-P", "-m", module, *map(str, arguments)]
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log) as process,
    ):
        try:
            status = process.wait(_MOST_SECONDS)
        except subprocess.TimeoutExpired:
            raise GobotError(f"cannot {task}: it took over {_MOST_SECONDS} s") from None
        log.seek(0)
        reason = (log.read().strip().splitlines() or [f"exit status {status}"])[-1]
    if status:
        raise GobotError(reason if status == _REFUSED else f"cannot {task}: {reason}")


def work(job: Callable[..., None]) -> None:
    """Call `job` with the process's arguments, unless its parent goes first."""
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        job(*sys.argv[1:])
    except GobotError as refusal:
        print(refusal, file=sys.stderr, flush=True)
        os._exit(_REFUSED)


def yield_to_games() -> None:
    if sys.platform != "win32":
        os.nice(_YIELDING)


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)
