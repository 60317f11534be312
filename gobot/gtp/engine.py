"""A GTP engine with no I/O: a line goes in, and the text of its reply comes out."""

from gobot import __version__
from gobot.errors import GobotError, log_fault
from gobot.gtp.analysis import ANALYSIS
from gobot.gtp.clocks import CLOCKS
from gobot.gtp.extensions import EXTENSIONS
from gobot.gtp.gogui import GOGUI
from gobot.gtp.kgs import KGS
from gobot.gtp.records import RECORDS
from gobot.gtp.session import Session
from gobot.gtp.standard import STANDARD
from gobot.gtp.syntax import format_reply, parse_command
from gobot.gtp.table import CommandTable, Send

MAX_LINE_CHARACTERS = 2 << 20


def _engine_of(*tables: CommandTable) -> CommandTable:
    commands: CommandTable = CommandTable(
        protocol_version=lambda session, *ignored: "2",
        name=lambda session, *ignored: "gobot",
        version=lambda session, *ignored: __version__,
        known_command=lambda session, name="", *ignored: str(name in commands).lower(),
        list_commands=lambda session, *ignored: "\n".join(commands),
        quit=lambda session, *ignored: setattr(session, "finished", True),
    )
    for table in tables:
        commands.update(table)
    return commands


COMMANDS = _engine_of(STANDARD, CLOCKS, KGS, RECORDS, ANALYSIS, EXTENSIONS, GOGUI)
GAME_COMMANDS = _engine_of(STANDARD, CLOCKS, KGS)
"""For a server's bridge, which has no business with files or analysis."""


def answer(session: Session, line: str, send: Send, commands: CommandTable = COMMANDS) -> None:
    """Send the reply, in pieces that should each be flushed. A fault fails the command, and the engine lives on."""
    command = parse_command(line)
    if command is None:
        return
    try:
        if len(line.partition("#")[0]) > MAX_LINE_CHARACTERS:
            raise GobotError(f"the line is over the limit of {MAX_LINE_CHARACTERS >> 20} MiB")
        reply = commands.run(session, command)
    except GobotError as error:
        send(format_reply(command.id, str(error), success=False))
    except Exception as error:
        log_fault(command.name, error)
        send(format_reply(command.id, f"internal error: {error!r}", success=False))
    else:
        if reply is None or isinstance(reply, str):
            send(format_reply(command.id, reply or ""))
            return
        send(f"={command.id}\n")
        try:
            reply(lambda report: send(f"{report}\n"))
        except Exception as error:
            log_fault(command.name, error)
        send("\n")
