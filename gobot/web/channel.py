"""The socket. Each browser follows one feed at a time, and a feed's work stops when nobody follows it."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing
from typing import Any

import socketio
from aiohttp import web
from loguru import logger
from pydantic import Field

from gobot.errors import GobotError
from gobot.settings import Settings
from gobot.web.rates import RateLimit
from gobot.web.refusals import MAX_JSON_BYTES, Gone, Refusal, sentence, understood

MAX_SOCKETS = 200
Events = AsyncGenerator[tuple[str, Any], None]

UNHEARD = logging.getLogger(__name__)
"""For libraries that write a traceback for each malformed packet, which would let a visitor fill the log."""
UNHEARD.disabled = True


class Following(Settings):
    feed: str
    id: str = ""
    page: int = Field(0, ge=0)
    serial: int = 0
    """Comes back with each event, so that the browser can tell this feed's from the last one's."""


class Channel:
    def __init__(self, feeds: Mapping[str, Callable[[Following], Events]]) -> None:
        self._feeds = feeds
        self._relays: dict[str, asyncio.Task[None]] = {}
        self._open: set[asyncio.BaseTransport] = set()
        self._rate = RateLimit(100, 10, "messages")
        self._server = socketio.AsyncServer(
            async_mode="aiohttp",
            transports=["websocket"],
            cors_allowed_origins=[],  # Switches off its own check, which trusts X-Forwarded-Host. The guard's applies.
            max_http_buffer_size=MAX_JSON_BYTES,
            async_handlers=False,
            logger=UNHEARD,
            engineio_logger=UNHEARD,
        )
        self._server.on("follow", self._follow)
        self._server.on("disconnect", self._unfollow)
        self._dispatch = self._server.eio.handlers["message"]
        self._server.eio.on("message", self._receive)

    async def connect(self, request: web.Request) -> web.StreamResponse:
        transport = request.transport
        if len(self._open) >= MAX_SOCKETS or transport is None:
            raise Refusal(503, f"too many pages are open: the limit is {MAX_SOCKETS}")
        self._open.add(transport)
        try:
            response: web.StreamResponse = await self._server.handle_request(request)
            return response
        except (ValueError, RecursionError):  # A frame that is not Engine.IO.
            transport.abort()
            return web.Response(status=400)
        finally:
            self._open.remove(transport)

    def hang_up(self) -> None:
        """Browsers then connect again, through the guard."""
        for transport in self._open:
            transport.close()

    async def close(self) -> None:
        relays = list(self._relays.values())
        for relay in relays:
            relay.cancel()
        self.hang_up()
        await asyncio.gather(*relays, return_exceptions=True)
        await self._server.shutdown()

    async def _receive(self, connection: str, message: object) -> None:
        """Below Socket.IO, so that junk counts too."""
        try:
            self._rate.charge(connection)
        except Refusal:
            if transport := self._server.environ[connection]["aiohttp.request"].transport:
                transport.close()
        else:
            await self._dispatch(connection, message)

    async def _follow(self, sid: str, request: object) -> None:
        await self._unfollow(sid)
        self._relays[sid] = asyncio.create_task(self._relay(sid, request))

    async def _unfollow(self, sid: str, _reason: str = "") -> None:
        if relay := self._relays.pop(sid, None):
            relay.cancel()

    async def _relay(self, sid: str, request: object) -> None:
        serial = 0
        try:
            following = understood(request, Following)
            serial = following.serial
            if feed := self._feeds.get(following.feed):
                async with aclosing(feed(following)) as events:
                    async for name, data in events:
                        await self._server.emit(name, (data, serial), to=sid)
            return
        except GobotError as error:
            name, reason = "gone" if isinstance(error, Gone) else "refused", sentence(error)
        except Exception:
            logger.exception("A feed of the page failed.")
            name, reason = "refused", "Something went wrong: the daemon's log says what."
        await self._server.emit(name, (reason, serial), to=sid)
