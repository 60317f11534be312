"""Sends the log to stderr, and keeps secrets out of it."""

import contextlib
import logging.handlers
import os
import sys
from pathlib import Path

from loguru import logger

from gobot.errors import GobotError
from gobot.redaction import never_log, redacted

__all__ = ["PLAIN", "TIMED", "also_log_to", "never_log", "redacted", "start_logging"]

TIMED = "{time:YYYY-MM-DD HH:mm:ss} {level: <7} {message}"
# Lizzie merges stderr into stdout, where a line must not look like a reply.
PLAIN = "gobot: {message}"
_LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR")
_FILE_BYTES, _OLD_FILES = 20 << 20, 4


def start_logging(line_format: str = PLAIN) -> None:
    logger.remove()
    # `diagnose` would print the variables of each frame in a traceback.
    logger.add(_write, level=_level(), format=line_format, backtrace=False, diagnose=False)


def also_log_to(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    file = logging.handlers.RotatingFileHandler(path, "a", _FILE_BYTES, _OLD_FILES, "utf-8", errors="replace")

    def write(line: str) -> None:
        file.emit(logging.makeLogRecord({"msg": redacted(line).rstrip()}))

    logger.add(write, level=_level(), format=TIMED, backtrace=False, diagnose=False)


def _level() -> str:
    level = os.environ.get("GOBOT_LOG_LEVEL", "INFO").upper()
    if level not in _LEVELS:
        raise GobotError(f"GOBOT_LOG_LEVEL must be one of {', '.join(_LEVELS)}")
    return level


def _write(line: str) -> None:
    with contextlib.suppress(OSError):  # A full disk or a closed terminal is no reason to stop playing.
        sys.stderr.write(redacted(line))
        sys.stderr.flush()
