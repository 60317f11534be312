"""Sends the log to stderr, and keeps secrets out of it."""

import os
import sys

from loguru import logger

from gobot.errors import GobotError

TIMED = "{time:YYYY-MM-DD HH:mm:ss} {level: <7} {message}"
# Lizzie merges stderr into stdout, where a line must not look like a reply.
PLAIN = "gobot: {message}"
_LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR")
_secrets: set[str] = set()


def start_logging(line_format: str = PLAIN) -> None:
    level = os.environ.get("GOBOT_LOG_LEVEL", "INFO").upper()
    if level not in _LEVELS:
        raise GobotError(f"GOBOT_LOG_LEVEL must be one of {', '.join(_LEVELS)}")
    logger.remove()
    # `diagnose` would print the variables of each frame in a traceback.
    logger.add(_write, level=level, format=line_format, backtrace=False, diagnose=False)


def never_log(secret: str) -> None:
    """For text that gobot does not write itself, such as a server's error, which may quote a request."""
    _secrets.add(secret)


def _write(line: str) -> None:
    for secret in _secrets:
        line = line.replace(secret, "[secret]")
    sys.stderr.write(line)
    sys.stderr.flush()
