"""One connection to OGS, with its pings, its login and the server's time."""

import asyncio
import contextlib
import json
import re
import time
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import aiohttp
from pydantic import SecretStr, ValidationError

from gobot import __version__
from gobot.connectors.ogs.messages import Pong, User
from gobot.connectors.ogs.settings import OgsSettings
from gobot.connectors.ogs.wires import WIRES, Dropped, OnEvent
from gobot.services.service import LoginRefused

T = TypeVar("T")
CONNECT_SECONDS = 10.0
PING_SECONDS = 5.0
SILENCE_SECONDS = 4.0
"""After a ping. A socket can look open long after its far end has gone."""
_PINGS_REMEMBERED = 6
_REFUSAL = re.compile(r"auth|api.?key|credential|denied|forbidden|\b40[13]\b", re.IGNORECASE)


class Link:
    def __init__(self, settings: OgsSettings, on_event: OnEvent) -> None:
        self._settings, self._on_event = settings, on_event
        self._wire = WIRES[settings.transport](self._heard)
        self.send = self._wire.send
        self._events = 0
        self._ping_wanted = asyncio.Event()
        self._next_pong, self._this_pong = asyncio.Event(), asyncio.Event()
        self._sent = 0.0, 0.0
        self._samples: deque[tuple[float, float]] = deque(maxlen=_PINGS_REMEMBERED)
        self.latency = 0.0
        """The seconds of a round trip: the median of the last few."""
        self._offset = 1000 * (time.time() - time.monotonic())

    def server_now(self) -> float:
        """In milliseconds. It does not jump when this machine's time is set."""
        return 1000 * time.monotonic() + self._offset

    async def run(self, http: aiohttp.ClientSession, job: Callable[[], Awaitable[T]]) -> T:
        """Connect for as long as `job` takes. Raises OSError or aiohttp's ClientError if the connection ends first."""
        async with asyncio.timeout(CONNECT_SECONDS):
            await self._wire.open(http, self._settings.server)
        # Not a TaskGroup, which forgets a cancellation that arrives together with a failure.
        work = asyncio.ensure_future(job())
        tasks: list[asyncio.Future[Any]] = [work, *map(asyncio.create_task, (self._wire.receive(), self._ping()))]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self._wire.close()
        if work in done:
            return work.result()
        raise done.pop().exception() or Dropped("the connection closed")

    async def log_in(self, key: SecretStr) -> User:
        name = self._settings.username
        credentials = {"jwt": "", "bot_apikey": key.get_secret_value()} | ({"bot_username": name} if name else {})
        async with asyncio.timeout(CONNECT_SECONDS):
            reply, error = await self._wire.request(
                "authenticate", credentials | {"client": "gobot", "client_version": __version__}
            )
            # An empty reply is a refusal. An error may be one, or the server's own trouble.
            if not reply and (not error or _REFUSAL.search(json.dumps(error))):
                checks = "ogs.username and the API key" if name else "the API key"
                raise LoginRefused(f"OGS refused the login{f' of {name}' if name else ''}: check {checks}")
            try:
                user = User.model_validate(reply)
            except ValidationError:
                raise Dropped(f"the login failed on the server: {str(error)[:200]!a}") from None
            await self.round_trip()  # By then the server has listed the games under way.
        return user

    async def round_trip(self) -> None:
        """Wait for the answer to a fresh ping, which comes after the answers to all that was sent before."""
        self._ping_wanted.set()
        await self._next_pong.wait()

    async def _ping(self) -> None:
        while True:
            self._ping_wanted.clear()
            self._this_pong, self._next_pong = self._next_pong, asyncio.Event()
            self._sent = round(1000 * time.time()), time.monotonic()
            drift = self._sent[0] - self.server_now() if self._samples else 0
            await self.send("net/ping", {"client": self._sent[0], "drift": drift, "latency": 1000 * self.latency})
            await self._await_pong()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(PING_SECONDS):
                    await self._ping_wanted.wait()

    async def _await_pong(self) -> None:
        events = self._events
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(SILENCE_SECONDS):
                await self._this_pong.wait()
        if self._events == events:
            await asyncio.sleep(0.1)  # If it was this process that stalled, the answer is waiting to be read.
        if self._events == events:
            raise Dropped("the server stopped answering")
        self._this_pong.set()

    def _heard(self, name: str, data: Any) -> None:
        self._events += 1
        if name != "net/pong":
            self._on_event(name, data)
            return
        with contextlib.suppress(ValidationError):
            pong, now = Pong.model_validate(data), time.monotonic()
            if pong.client == self._sent[0] and not self._this_pong.is_set():
                trip = now - self._sent[1]
                self._samples.append((trip, pong.server - 1000 * (now - trip / 2)))
                # The quickest trip leaves the least doubt about when the server read its clock.
                by_speed = sorted(self._samples)
                self._offset, self.latency = by_speed[0][1], by_speed[(len(by_speed) - 1) // 2][0]
                self._this_pong.set()
