from typing import Annotated

import typer

from gobot.cli import control, games, import_config
from gobot.cli.flags import AgentFlags, ConfigFile, with_agent_flags

Engine = Annotated[list[str] | None, typer.Argument(metavar="[-- ENGINE ARGS...]", help="Play with this GTP engine.")]


@with_agent_flags
def serve(flags: AgentFlags, engine: Engine = None, config: ConfigFile = None) -> None:
    """Run the daemon, which plays on OGS and KGS and serves the page."""
    from gobot.config import Config
    from gobot.daemon.serve import serve as run_daemon

    run_daemon(lambda: Config.from_command_line(config, _wrapping(engine, flags)))


@with_agent_flags
def check(flags: AgentFlags, engine: Engine = None, config: ConfigFile = None) -> None:
    """Validate the config, load the agent, play a move and try each login."""
    from gobot.config import Config
    from gobot.daemon.check import check as findings

    failures = []
    for finding in findings(Config.from_command_line(config, _wrapping(engine, flags))):
        print(f"{'FAIL' if finding.failure else 'ok':5}{finding.part:9}{finding.text}", flush=True)
        failures += [finding.failure] if finding.failure else []
    if failures:
        raise failures[0]


def _wrapping(engine: list[str] | None, flags: AgentFlags) -> AgentFlags:
    return flags | {"kind": "gtp", "command": engine, "directory": "."} if engine else flags


COMMANDS = (
    serve,
    check,
    control.status,
    control.pause,
    control.resume,
    control.reload,
    control.resign,
    control.challenge,
    games.games,
    import_config.import_config,
)
