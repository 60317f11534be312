"""The failure that users are shown as one line, with no traceback."""


class GobotError(Exception):
    """Something the user can put right. The message names the cause."""

    exit_status = 1
