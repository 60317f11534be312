"""The YAML file, as a tree of each folder's own settings."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field

from gobot.agents.settings import AgentSettings
from gobot.agents.team_settings import EndingSettings, OpeningSettings
from gobot.connectors.kgs.settings import KgsSettings
from gobot.connectors.ogs.settings import OgsSettings
from gobot.scheduler.pace import Pace, TimeSettings
from gobot.settings import FilePath
from gobot.store.place import StateSettings
from gobot.web.settings import WebSettings


class Config(StateSettings):
    log_file: FilePath | None = None
    agent: AgentSettings = Field(default_factory=AgentSettings)
    opening_agent: OpeningSettings | None = None
    ending_agent: EndingSettings | None = None
    time: TimeSettings = Field(default_factory=TimeSettings)
    web: WebSettings = Field(default_factory=WebSettings)
    ogs: OgsSettings = Field(default_factory=OgsSettings)
    kgs: KgsSettings | None = None

    @classmethod
    def from_command_line(cls, path: Path | None, agent_flags: dict[str, Any]) -> Self:
        config = cls.load(path) if path else cls()
        return config.model_copy(update={"agent": config.agent.overridden(agent_flags)})

    @property
    def pace(self) -> Pace:
        return Pace(self.time, self.agent.visits, self.agent.seconds)
