from typing import Annotated

import typer

from gobot.cli.flags import AgentFlags, ConfigFile, with_agent_flags
from gobot.errors import GobotError


@with_agent_flags
def gtp(
    context: typer.Context,
    flags: AgentFlags,
    config: ConfigFile = None,
    rules: Annotated[str, typer.Option(metavar="NAME", help="Such as japanese, aga or tromp-taylor.")] = "chinese-ogs",
) -> None:
    """Be a GTP engine on stdin and stdout."""
    from gobot.cli.stdio_engine import StdioEngine
    from gobot.config import Config
    from gobot.engine.rules import rules_named
    from gobot.scheduler.ranks import ADAPTIVE

    settings = Config.from_command_line(config, flags)
    if settings.agent.level == ADAPTIVE:
        raise GobotError("GTP names no opponent, so the level cannot be adaptive: pass --level RANK, or --level full")
    context.ensure_object(StdioEngine).run(settings, rules_named(rules))
