"""Who plays in a match, as typed on the command line."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gobot.agents.registry import MODEL_KINDS, agent_kinds, check_agent
from gobot.agents.settings import AgentSettings, split_command
from gobot.errors import GobotError
from gobot.nets.store import find_model

_NAMED = re.compile(r"([\w.+-]+)=(.+)", re.DOTALL)


@dataclass(frozen=True)
class Entrant:
    name: str
    settings: AgentSettings

    @property
    def model(self) -> Path | None:
        return find_model(self.settings.model) if self.settings.kind in MODEL_KINDS else None


def parse_entrants(specs: Sequence[str], flags: dict[str, Any]) -> list[Entrant]:
    """Each is `[NAME=]KIND[:key=value,...]` or `[NAME=]COMMAND`. The agent flags apply to the kinds."""
    entrants = [_parse(spec, flags) for spec in specs]
    totals, seen = Counter(entrant.name for entrant in entrants), Counter[str]()
    for index, entrant in enumerate(entrants):
        if totals[entrant.name] > 1:
            seen[entrant.name] += 1
            entrants[index] = replace(entrant, name=f"{entrant.name}#{seen[entrant.name]}")
    return entrants


def _parse(spec: str, flags: dict[str, Any]) -> Entrant:
    name, spec = named.groups() if (named := _NAMED.fullmatch(spec)) else (None, spec)
    kind, _, options = spec.partition(":")
    if kind.lower() in agent_kinds():
        settings = AgentSettings().overridden(flags).overridden({"kind": kind} | _options(options, spec), spec)
    else:
        try:
            command = split_command(spec)
        except ValueError as error:
            raise GobotError(f"cannot read the player {spec!r}: {error}") from None
        settings = AgentSettings.checked({"kind": "gtp", "command": command}, spec)
    check_agent(settings)
    # A restart would hide a crash that the results should show.
    settings = settings.overridden({"retries": 0, "engines": 1})
    return Entrant(name or (Path(settings.command[0]).stem if settings.kind == "gtp" else spec), settings)


def _options(text: str, spec: str) -> dict[str, Any]:
    pairs = [option.partition("=") for option in text.split(",") if option]
    if not all(key and value for key, _, value in pairs):
        raise GobotError(f"cannot read the player {spec!r}: options are written as KIND:key=value,key=value")
    return {key.strip().lower().replace("-", "_"): value for key, _, value in pairs}
