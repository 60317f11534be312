"""Tries out a config, part by part, without playing a game."""

import asyncio
import contextlib
import tempfile
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gobot.config import Config
from gobot.daemon import control
from gobot.daemon.parts import Part, check_agents, describe_agent, likely_sizes, load_agent, wanted_services
from gobot.engine.agent import Budget, Opponent
from gobot.engine.position import Position
from gobot.engine.values import RESIGN, USUAL_SIDES, InvalidSetup
from gobot.errors import GobotError
from gobot.gtp.syntax import format_choice
from gobot.redaction import redacted
from gobot.store.games import DATABASE_NAME, Store

_MOVE_SECONDS = 1.0


class Finding(NamedTuple):
    part: str
    text: str
    failure: GobotError | None = None


def check(config: Config) -> Iterator[Finding]:
    """Each part is tried, whatever became of the one before."""
    parts = wanted_services(config)
    running = _is_running(config)
    yield _finding("records", lambda: _try_records(config))
    yield _finding("agent", lambda: _try_agent(config, parts))
    for name, part in parts.items():
        # The daemon holds the port, and KGS would log its bridge out.
        if running and name != "ogs":
            yield _finding(name, lambda: _validate(part))  # noqa: B023
        else:
            yield _finding(name, lambda: _try_service(part))  # noqa: B023


def _finding(part: str, attempt: Callable[[], str]) -> Finding:
    try:
        return Finding(part, attempt())
    except (GobotError, OSError) as error:
        return Finding(part, redacted(str(error)), error if isinstance(error, GobotError) else GobotError(error))


def _is_running(config: Config) -> bool:
    with contextlib.suppress(GobotError, OSError):
        return bool(control.ask(config.state_dir, "status"))
    return False


def _try_records(config: Config) -> str:
    """Creates nothing, since the daemon may run as another user."""
    folder = config.state_dir.absolute()
    if (folder / DATABASE_NAME).exists():
        with contextlib.closing(Store(folder)) as store:
            store.open()
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise GobotError(f"cannot write in {nearest}: {error.strerror}") from None
    return f"Games are kept in {folder}."


def _try_agent(config: Config, parts: dict[str, Part]) -> str:
    check_agents(config)
    sizes = sorted(likely_sizes(config, parts)) or [(side, side) for side in USUAL_SIDES]
    with contextlib.closing(load_agent(config, likely_sizes(config, parts))) as agent:
        for size in sizes:
            with contextlib.suppress(InvalidSetup):
                agent.prepare(*size)
                break
        else:
            raise GobotError("the agent can play none of the board sizes in the config")
        position = Position.empty(*size)
        with contextlib.closing(agent.new_player(Opponent())) as player:
            choice = player.choose(position, Budget(_MOVE_SECONDS, config.agent.visits))
        if choice.move is not RESIGN:
            position.play(choice.move)
        return f"{describe_agent(config, agent)} plays {format_choice(choice, size[1])} on {size[0]}x{size[1]}."


def _validate(part: Part) -> str:
    part.kind.validate(part.settings)
    return "The settings are valid. They are not tried while the daemon runs."


def _try_service(part: Part) -> str:
    part.kind.validate(part.settings)
    return asyncio.run(part.kind.check(part.settings))
