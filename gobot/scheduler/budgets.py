"""What the scheduler and an agent tell each other, beyond the engine's own interface."""

import threading
from dataclasses import dataclass, field

from gobot.engine.agent import Agent, Budget


class SelfTimedAgent(Agent):
    """One that cannot be hurried, spends the game's clock as it sees fit, and notices by itself when it has hung."""


@dataclass(frozen=True)
class SharedBudget(Budget):
    hurry: threading.Event = field(default_factory=threading.Event)
    """Another game needs the agent. Unlike after `stop`, the answer still matters."""
    rationed: bool = False
    """`seconds` binds a self-timed agent too."""

    @property
    def spent(self) -> bool:
        return self.hurry.is_set() or super().spent
