from typing import Annotated

import typer

from gobot.cli.flags import AgentFlags, ConfigFile, with_agent_flags


@with_agent_flags
def serve(
    flags: AgentFlags,
    engine: Annotated[
        list[str] | None, typer.Argument(metavar="[-- ENGINE ARGS...]", help="Play with this GTP engine.")
    ] = None,
    config: ConfigFile = None,
) -> None:
    """Run the daemon, which plays on OGS."""
    from gobot.config import Config
    from gobot.daemon.serve import serve as run_daemon

    wrapped = {"kind": "gtp", "command": engine, "directory": "."} if engine else {}
    run_daemon(Config.from_command_line(config, flags | wrapped))


COMMANDS = (serve,)
