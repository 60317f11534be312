"""What a config asks the daemon to run: its services and its agent."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gobot.agents.registry import NETWORK_KINDS, check_agent
from gobot.agents.settings import AgentSettings
from gobot.agents.team import make_team
from gobot.config import Config
from gobot.engine.agent import Agent
from gobot.engine.values import InvalidSetup
from gobot.errors import GobotError
from gobot.nets.store import find_model
from gobot.services.service import Service

SERVERS = ("ogs", "kgs")
Size = tuple[int, int]


class Part(NamedTuple):
    kind: type[Service[Any]]
    settings: Any


def wanted_services(config: Config) -> dict[str, Part]:
    """In the order in which they start. Only those that are wanted are imported."""
    parts = {}
    if config.ogs.api_key():
        from gobot.connectors.ogs.connector import OgsConnector

        parts["ogs"] = Part(OgsConnector, config.ogs)
    if config.kgs:
        from gobot.connectors.kgs.service import KgsService

        parts["kgs"] = Part(KgsService, config.kgs)
    if config.web.enabled:
        from gobot.web.service import PageService, PageSettings

        parts["web"] = Part(PageService, PageSettings(config.web, config.agent))
    return parts


def validated_services(config: Config) -> dict[str, Part]:
    """Raises GobotError for what is plainly wrong with them, or with an agent."""
    parts = wanted_services(config)
    for part in parts.values():
        part.kind.validate(part.settings)
    check_agents(config)
    return parts


def check_agents(config: Config) -> None:
    for settings in _agents(config):
        check_agent(settings)
    for speed, tuning in config.ogs.speeds:
        try:
            check_agent(config.agent.overridden({"level": tuning.level}))
        except GobotError as error:
            raise GobotError(f"ogs.speeds.{speed}.level: {error}") from None


def likely_sizes(config: Config, services: Iterable[str]) -> set[Size]:
    """Those on which a server game could be waiting at login, with its clock running."""
    sides = {
        "ogs": config.ogs.accept.board_sizes.likely_sides,
        "kgs": [config.kgs.board_size] if config.kgs else [],
    }
    return {(side, side) for name in services for side in sides.get(name, [])}


def load_agent(config: Config, sizes: Iterable[Size]) -> Agent:
    """Slow: it may compile and calibrate."""
    agent = make_team(config.agent, config.opening_agent, config.ending_agent)
    try:
        for size in sorted(sizes):
            with suppress(InvalidSetup):
                agent.prepare(*size)
    except BaseException:
        agent.close()
        raise
    return agent


def describe_agent(config: Config, agent: Agent) -> str:
    settings = config.agent
    if settings.kind == "gtp":
        return f"gtp ({Path(settings.command[0]).name})"
    return f"{settings.kind} ({settings.model}, {agent.evaluator.description})" if agent.evaluator else settings.kind


def agent_fingerprint(config: Config) -> object:
    """It changes when the agent would: with its settings, its model, or a file that an engine's command names."""
    stamps = []
    for settings in _agents(config):
        models = [find_model(settings.model)] if settings.kind in NETWORK_KINDS else []
        for path in (*models, *(settings.directory / word for word in settings.command)):
            with suppress(OSError, ValueError):
                if path.is_file():
                    stat = path.stat()
                    stamps.append((stat.st_ino, stat.st_size, stat.st_mtime_ns))
    return config.agent, config.opening_agent, config.ending_agent, stamps


def _agents(config: Config) -> list[AgentSettings]:
    return [each for each in (config.agent, config.opening_agent, config.ending_agent) if each]
