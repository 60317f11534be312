"""The failure that users are shown as one line, with no traceback."""

import sys


class GobotError(Exception):
    """Something the user can put right. The message names the cause."""

    exit_status = 1


def report(error: GobotError | OSError) -> None:
    if isinstance(error, OSError):
        print(f"gobot: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}", file=sys.stderr)
    else:
        print(f"gobot: {error}", file=sys.stderr)


def log_fault(doing: str, error: Exception) -> None:
    from loguru import logger

    logger.opt(exception=None if isinstance(error, GobotError) else error).error("{}: {}", doing, error)
