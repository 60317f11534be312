"""Starts and kills the programs that gobot speaks GTP with."""

import contextlib
import os
import re
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

_SECRET_VARIABLE = re.compile(r"GOBOT_\w+_(KEY|PASSWORD|TOKEN)|CREDENTIALS_DIRECTORY")


def start_child(command: Sequence[str], directory: Path = Path(), **variables: str) -> subprocess.Popen[bytes]:
    """It inherits none of gobot's secrets. In a session of its own, it is spared Ctrl-C, and can be killed whole."""
    inherited = {name: value for name, value in os.environ.items() if not _SECRET_VARIABLE.fullmatch(name)}
    pipe = subprocess.PIPE
    return subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=directory, env=inherited | variables, start_new_session=True
    )


def kill_child(process: subprocess.Popen[bytes]) -> None:
    """With whatever it started, as a wrapper script does."""
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
