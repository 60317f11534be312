"""Keeps a bridge running for as long as games are wanted."""

import asyncio
import contextlib
import secrets
import shutil
import tempfile
import time
from pathlib import Path
from typing import NoReturn

from loguru import logger

from gobot.connectors.kgs import notices
from gobot.connectors.kgs.bridge import Bridge
from gobot.connectors.kgs.games import SECONDS_TO_RETURN, SERVER, UNKNOWN, Games
from gobot.connectors.kgs.session import BRIDGE_COMMANDS, BridgeSession
from gobot.connectors.kgs.settings import KgsSettings
from gobot.engine.rules import DEFAULT_RULES
from gobot.errors import GobotError
from gobot.gtp.engine import GAME_COMMANDS
from gobot.gtp.session import Session
from gobot.scheduler.ranks import ADAPTIVE
from gobot.services.service import Host, Service

_PROPERTIES = "kgsGtp.properties"
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 1.0, 120.0
"""The longest leaves room for two tries in the five minutes that an opponent waits."""
_SECONDS_TO_REJOIN = 30.0
"""How long a stranded game is hoped for after a login."""
_HEALTHY_SECONDS = 120.0
_CHECK_SECONDS = 30.0


class KgsService(Service[KgsSettings]):
    def __init__(self, settings: KgsSettings, host: Host) -> None:
        self._settings, self._host = settings, host
        self._games = Games(host, self._wants_games)
        self._bridge: Bridge | None = None
        self._accepting, self._outdated, self._offering = True, False, False
        self._orders_changed, self._safe_to_stop = asyncio.Event(), asyncio.Event()
        self._safe_to_stop.set()
        self._hope: asyncio.TimerHandle | None = None

    @classmethod
    def validate(cls, settings: KgsSettings) -> None:
        if not settings.name:
            raise GobotError("the kgs section needs kgs.name, the bot's account")
        if not settings.jar:
            raise GobotError("the kgs section needs kgs.jar, the path of KGS's kgsGtp.jar")
        if not settings.jar.is_file():
            raise GobotError(f"kgs.jar: there is no file {settings.jar}")
        if not shutil.which("java"):
            raise GobotError("the KGS bridge needs java on the PATH")
        settings.password()

    @classmethod
    async def check(cls, settings: KgsSettings) -> str:
        def no_agent() -> NoReturn:
            raise GobotError("this login is only a check")

        cls.validate(settings)
        # Waiting for an opponent who does not exist is the one mode that neither offers a game nor joins one.
        idle = settings.model_copy(update={"mode": "wait", "opponent": f"x{secrets.token_hex(4)}"})
        with tempfile.TemporaryDirectory() as folder:
            bridge: Bridge = Bridge(
                idle, Path(folder, _PROPERTIES), lambda _: bridge.log_out() if bridge.logged_in else None
            )
            impatience = asyncio.get_running_loop().call_later(_CHECK_SECONDS, bridge.log_out)
            await bridge.run(Session(no_agent, lambda: DEFAULT_RULES), GAME_COMMANDS)
            impatience.cancel()
        if not bridge.logged_in:
            raise GobotError(f"the KGS bridge did not log in: {bridge.complaint or 'it gave no reason'}")
        return f"Logged in to KGS as {settings.name}."

    async def run(self) -> None:
        await self._games.recall()
        self._hope_for(SECONDS_TO_RETURN)
        wait = _FIRST_WAIT_SECONDS
        while True:
            while not (self._accepting or self._games.stranded):
                await self._until_orders_change()
            began, finished = time.monotonic(), self._games.finished
            failure = await self._run_bridge()
            if self._games.finished > finished or time.monotonic() - began > _HEALTHY_SECONDS:
                wait = _FIRST_WAIT_SECONDS
            if self._offering and self._wants_one_game():
                self._hope_for(SECONDS_TO_RETURN)
            elif self._wants_bridge():
                logger.warning("The KGS bridge stopped ({}). Starting it again in {:g} s.", failure, wait)
                self._host.activity.set_connection(SERVER, "connecting", failure)
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._until_orders_change(), wait)
                wait = min(2 * wait, _LONGEST_WAIT_SECONDS)
            else:
                self._host.activity.set_connection(SERVER, "connecting", "logged out between games")

    async def reload(self, settings: KgsSettings) -> None:
        adapts = self._host.scheduler.level == ADAPTIVE
        self._outdated |= (settings, adapts) != (self._settings, self._games.says_it_adapts)
        self._settings = settings
        self._follow_orders()

    def set_accepting(self, accepting: bool) -> None:
        """The bridge cannot be told to stop offering games, so it is logged out between two."""
        self._accepting = accepting
        self._follow_orders()

    async def drain(self) -> None:
        await self._safe_to_stop.wait()

    async def resign(self, game_id: str) -> None:
        self._games.resign()

    def _wants_games(self) -> bool:
        return self._accepting and not self._outdated

    def _wants_bridge(self) -> bool:
        return self._wants_games() or bool(self._games.stranded)

    def _wants_one_game(self) -> bool:
        """Whether a bridge should be there for the stranded game alone, and offer no other."""
        known = self._games.stranded not in (None, UNKNOWN)
        return known and not self._accepting and self._settings.mode != "tournament"

    def _hope_for(self, seconds: float) -> None:
        def give_up() -> None:
            if self._games.stranded:
                logger.warning("The KGS game against {} was not resumed.", self._games.stranded)
                self._games.stranded = None
                self._follow_orders()

        if self._hope:
            self._hope.cancel()
        self._hope = asyncio.get_running_loop().call_later(seconds, give_up)

    def _follow_orders(self) -> None:
        self._orders_changed.set()
        unwanted = not self._wants_bridge() or (self._offering and self._wants_one_game())
        if self._bridge and unwanted and not self._games.playing:
            self._bridge.log_out()
        if self._bridge or self._games.stranded:
            self._safe_to_stop.clear()
        else:
            self._safe_to_stop.set()

    async def _until_orders_change(self) -> None:
        self._orders_changed.clear()
        await self._orders_changed.wait()

    async def _run_bridge(self) -> str:
        """Returns why it ended."""
        settings, activity, self._outdated = self._settings, self._host.activity, False
        self._games.before_bridge(settings.name or "", settings.mode == "tournament")
        try:
            # Before logging in, where a game may be waiting with its clock running.
            await self._games.prepare(settings.board_size, settings.board_size)
            if not self._wants_bridge():
                return "it was not wanted"
            self._offering = not self._wants_one_game()
            if not self._offering:
                settings = settings.model_copy(update={"mode": "wait", "opponent": self._games.stranded})
                self._outdated = True
            bridge = self._bridge = Bridge(settings, self._host.store.folder / _PROPERTIES, self._hear)
            self._safe_to_stop.clear()
            activity.set_connection(SERVER, "connecting", self._games.bot_name)
            logger.info("Starting the KGS bridge as {}.", settings.name)
            status = await bridge.run(BridgeSession(self._games), BRIDGE_COMMANDS)
        except OSError as error:
            return str(error)
        except GobotError as error:
            activity.set_connection(SERVER, "refused", str(error))
            raise
        finally:
            self._bridge, was_stranded = None, self._games.stranded
            self._games.after_bridge()
            if not was_stranded:
                self._hope_for(SECONDS_TO_RETURN)
            self._follow_orders()
        return bridge.complaint or f"exit status {status}"

    def _hear(self, line: str) -> None:
        self._games.hear(line)
        if notices.is_login(line):
            self._hope_for(_SECONDS_TO_REJOIN)
            logger.info("Logged in to KGS as {}.", self._games.bot_name)
            self._host.activity.set_connection(SERVER, "connected", self._games.bot_name)
