"""The entry point, which turns failures that a user can put right into one line."""

import sys

from gobot.errors import GobotError, report


def main() -> None:
    context = None
    if sys.argv[1:2] == ["gtp"] and "--help" not in sys.argv:
        # Controllers expect a handshake at once, and even parsing the options takes longer than that.
        from gobot.cli.stdio_engine import StdioEngine

        context = StdioEngine()
    try:
        from gobot.cli.app import app

        app(obj=context)
    except (GobotError, OSError) as error:
        report(error)
        sys.exit(error.exit_status if isinstance(error, GobotError) else 1)
