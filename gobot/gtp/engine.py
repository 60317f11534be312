"""A GTP engine with no I/O: a line goes in, and the text of its reply comes out."""

from collections.abc import Iterator

from gobot import __version__
from gobot.errors import GobotError
from gobot.gtp.extensions import EXTENSIONS
from gobot.gtp.session import Session
from gobot.gtp.standard import STANDARD
from gobot.gtp.syntax import format_reply, parse_command
from gobot.gtp.table import CommandTable

MAX_LINE_CHARACTERS = 2 << 20
COMMANDS: CommandTable = CommandTable(
    protocol_version=lambda session, *ignored: "2",
    name=lambda session, *ignored: "gobot",
    version=lambda session, *ignored: __version__,
    known_command=lambda session, name="", *ignored: str(name in COMMANDS).lower(),
    list_commands=lambda session, *ignored: "\n".join(COMMANDS),
    quit=lambda session, *ignored: setattr(session, "finished", True),
    **STANDARD,
    **EXTENSIONS,
)


def answer(session: Session, line: str) -> Iterator[str]:
    """The reply, in pieces that should each be flushed. A fault fails the command, and the engine lives on."""
    command = parse_command(line)
    if command is None:
        return
    streaming = False
    try:
        if len(line.partition("#")[0]) > MAX_LINE_CHARACTERS:
            raise GobotError(f"the line is over the limit of {MAX_LINE_CHARACTERS >> 20} MiB")
        reply = COMMANDS.run(session, command)
        if reply is None or isinstance(reply, str):
            yield format_reply(command.id, reply or "")
            return
        streaming = True
        yield f"={command.id}\n"
        for report in reply:
            yield f"{report}\n"
        yield "\n"
    except Exception as error:
        message = str(error) if isinstance(error, GobotError) else f"internal error: {error!r}"
        if streaming or not isinstance(error, GobotError):
            from loguru import logger

            logger.opt(exception=None if isinstance(error, GobotError) else error).error(
                "{}: {}", command.name, message
            )
        yield "\n" if streaming else format_reply(command.id, message, success=False)
