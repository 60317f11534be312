"""The `opening_agent` and `ending_agent` sections of the config."""

from pydantic import Field

from gobot.agents.settings import AgentSettings


class OpeningSettings(AgentSettings):
    moves: int = Field(8, ge=0)


class EndingSettings(AgentSettings):
    after: float = Field(0.8, ge=0)
    """In moves played for each point of the board."""
    resignations: int = Field(3, ge=1)
