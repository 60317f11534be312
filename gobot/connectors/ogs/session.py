"""Stays logged in to OGS across connections, and holds what every part of the connector shares."""

import asyncio
import contextlib
import random
import time
from collections.abc import Callable, Coroutine
from typing import Any

import aiohttp
from loguru import logger
from pydantic import SecretStr

from gobot.connectors.ogs.link import Link
from gobot.connectors.ogs.messages import User
from gobot.connectors.ogs.rest import Rest
from gobot.connectors.ogs.settings import OgsSettings
from gobot.connectors.ogs.wires import OnEvent
from gobot.errors import GobotError
from gobot.redaction import redacted
from gobot.services.service import Host, LoginRefused

SERVER = "ogs"
CONNECTION_ERRORS = (aiohttp.ClientError, OSError)
_FIRST_DELAY, _LONGEST_DELAY_IN_PLAY, _LONGEST_DELAY, _STABLE_SECONDS = 0.1, 2.0, 10.0, 10.0
_REFUSALS_AFTER_A_LOGIN = 8
"""A key that has worked is not given up at once: the refusal could be the server's own trouble."""
_MOST_EARLY_EVENTS = 100_000


class Session:
    def __init__(self, settings: OgsSettings, key: SecretStr, host: Host) -> None:
        self.settings, self.host = settings, host
        self.rest = Rest(settings.server, key, settings.oauth_token())
        self.bot = User(id=0)
        self.link: Link | None = None
        """Present while logged in."""
        self.tasks: set[asyncio.Task[Any]] = set()
        self._last_link: Link | None = None

    @property
    def latency(self) -> float:
        return self._last_link.latency if self._last_link else 0.0

    def server_now(self) -> float:
        return self._last_link.server_now() if self._last_link else 1000 * time.time()

    def post(self, command: str, data: Any) -> None:
        """Send a message if there is a connection now, and otherwise never."""
        if self.link:
            self.spawn(self.link.send(command, data))

    def spawn(self, job: Coroutine[Any, Any, Any]) -> "asyncio.Task[Any]":
        """Run a job whose failure is logged and touches nothing else."""
        task = asyncio.create_task(job)
        self.tasks.add(task)
        task.add_done_callback(self._on_done)
        return task

    async def stay_logged_in(self, on_event: OnEvent, on_change: Callable[[], None]) -> None:
        """Returns only by cancellation, or by raising LoginRefused. `on_change` follows each login and each drop."""
        delay, refusals, last_problem, activity = _FIRST_DELAY, 0, "", self.host.activity
        activity.set_connection(SERVER, "connecting")
        async with aiohttp.ClientSession(trust_env=True) as http:
            while True:
                began, before = time.monotonic(), self._last_link
                try:
                    await self._connect(http, on_event, on_change)
                except LoginRefused as refusal:
                    refusals, problem = refusals + 1, str(refusal)
                    if not self.bot.id or refusals >= _REFUSALS_AFTER_A_LOGIN:
                        raise
                except CONNECTION_ERRORS as error:
                    refusals, problem = 0, redacted(str(error)) or "it timed out"
                logged_in = self._last_link is not before
                if logged_in or problem != last_problem:
                    logger.warning("No connection to OGS: {}. Trying again.", problem)
                activity.set_connection(SERVER, "connecting", last_problem := problem)
                in_play = any(game.pairing.is_live for game in activity.games.values())
                delay = min(2 * delay, _LONGEST_DELAY_IN_PLAY if in_play else _LONGEST_DELAY)
                if logged_in and time.monotonic() - began > _STABLE_SECONDS:
                    delay = _FIRST_DELAY
                await asyncio.sleep(delay * random.uniform(0.5, 1))

    async def _connect(self, http: aiohttp.ClientSession, on_event: OnEvent, on_change: Callable[[], None]) -> None:
        early: list[tuple[str, Any]] = []

        def hear(name: str, data: Any) -> None:
            if self.link is link:
                on_event(name, data)
            elif len(early) < _MOST_EARLY_EVENTS:
                early.append((name, data))

        async def stay() -> None:
            self.bot = await link.log_in(self.rest.key)
            self.link = self._last_link = link
            self.rest.bot_id = self.bot.id
            logger.info("Logged in to {} as {}.", self.settings.server, self.bot.username)
            self.host.activity.set_connection(SERVER, "connected", self.bot.username)
            try:
                on_change()
                for event in early:
                    on_event(*event)
                early.clear()
                await asyncio.Event().wait()
            finally:
                self.link = None
                on_change()

        link = Link(self.settings, hear)
        await link.run(http, stay)

    def _on_done(self, task: "asyncio.Task[Any]") -> None:
        self.tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, GobotError):
            logger.warning("OGS: {}.", error)
        elif error and not isinstance(error, ConnectionError):
            logger.opt(exception=error).error("OGS: {!r}", error)


async def try_login(settings: OgsSettings, key: SecretStr) -> User:
    """On a connection of its own, which answers no challenge and joins no game."""
    link = Link(settings, lambda name, data: None)
    try:
        async with aiohttp.ClientSession(trust_env=True) as http:
            return await link.run(http, lambda: link.log_in(key))
    except CONNECTION_ERRORS as error:
        raise GobotError(f"cannot log in to {settings.server}: {redacted(str(error)) or 'it timed out'}") from None


async def overhear(settings: OgsSettings, event: str, seconds: float) -> Any:
    """The first such event that a guest is sent, or None."""
    heard: asyncio.Queue[Any] = asyncio.Queue()
    link = Link(settings, lambda name, data: heard.put_nowait(data) if name == event else None)
    with contextlib.suppress(*CONNECTION_ERRORS):
        async with asyncio.timeout(seconds), aiohttp.ClientSession(trust_env=True) as http:
            return await link.run(http, heard.get)
    return None
