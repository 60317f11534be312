"""How the daemon runs a connector or the page. Every method is called on the event loop."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Generic, TypeVar

from gobot.errors import GobotError
from gobot.scheduler.seats import Scheduler
from gobot.services.activity import Activity
from gobot.store.games import Store

S = TypeVar("S")


class LoginRefused(GobotError):
    exit_status = 77
    """EX_NOPERM, so that a supervisor can tell that restarting is useless."""


@dataclass(frozen=True)
class Host:
    """What the daemon shares with every service."""

    scheduler: Scheduler
    activity: Activity
    store: Store


class Service(ABC, Generic[S]):
    """`S` is its settings. Making one connects to nothing."""

    @abstractmethod
    def __init__(self, settings: S, host: Host) -> None: ...

    @classmethod
    def validate(cls, settings: S) -> None:
        """Raise GobotError for what is plainly wrong, such as a missing secret. Called before a start or a reload."""

    @classmethod
    @abstractmethod
    async def check(cls, settings: S) -> str:
        """For `gobot check`: try the login or the port, playing nothing. Returns a line, or raises GobotError."""

    async def start(self) -> None:
        """Do what must work before any service runs, such as taking a port. A GobotError stops the daemon."""

    @abstractmethod
    async def run(self) -> None:
        """Serve until cancelled, and clean up then. Raise GobotError only to give up for good."""

    async def vet(self, settings: S) -> None:
        """Before a reload, and before any service has taken it: raise GobotError to keep all the old settings."""

    @abstractmethod
    async def reload(self, settings: S) -> None:
        """Take settings that have passed `validate`, without dropping a game."""

    def set_accepting(self, accepting: bool) -> None:
        """Whether to take new games. It begins true, and may be set before `run`."""

    async def drain(self) -> None:
        """Return once no game would be lost by stopping. `set_accepting(False)` comes first, and `run` goes on."""

    async def resign(self, game_id: str) -> None:
        """Give up one of this service's games in `Activity.games`."""
        raise GobotError("these games cannot be resigned from outside")
