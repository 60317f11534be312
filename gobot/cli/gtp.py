import os
import sys
from concurrent.futures import Future
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from gobot.cli.flags import AgentFlags, ConfigFile, with_agent_flags
from gobot.errors import GobotError

if TYPE_CHECKING:
    from gobot.agents.settings import AgentSettings
    from gobot.engine.agent import Agent


@with_agent_flags
def gtp(
    flags: AgentFlags,
    config: ConfigFile = None,
    rules: Annotated[str, typer.Option(metavar="NAME", help="Such as japanese, aga or tromp-taylor.")] = "chinese-ogs",
) -> None:
    """Be a GTP engine on stdin and stdout."""
    from gobot.agents.registry import check_agent
    from gobot.config import Config
    from gobot.engine.rules import rules_named
    from gobot.engine.threads import in_background
    from gobot.gtp.server import serve
    from gobot.gtp.session import Session
    from gobot.logs import start_logging

    settings, first_rules = Config.from_command_line(config, flags), rules_named(rules)
    check_agent(settings.agent)
    replies = _claim_stdout()
    start_logging()
    loading = in_background(_load, settings.agent)
    with suppress(BrokenPipeError, KeyboardInterrupt):
        serve(Session(loading.result, settings.pace, first_rules), sys.stdin.buffer, replies)
    _exit(loading)


def _claim_stdout() -> BinaryIO:
    """From here on, whatever a library prints goes to stderr."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return replies


def _load(settings: "AgentSettings") -> "Agent":
    from gobot.agents.registry import make_agent, prepare_sizes

    try:
        agent = make_agent(settings)
        prepare_sizes(agent, [19])
    except (GobotError, OSError) as error:
        print(f"gobot: {error}", file=sys.stderr, flush=True)
        raise GobotError(str(error)) from None
    return agent


def _exit(loading: "Future[Agent]") -> None:
    failed = loading.done() and loading.exception() is not None
    if loading.done() and not failed:
        loading.result().close()
    sys.stderr.flush()
    # A normal exit would wait on, or pull the interpreter from under, the threads that read stdin and load the agent.
    os._exit(int(failed))
