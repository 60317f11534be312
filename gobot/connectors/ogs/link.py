"""One WebSocket connection to OGS, with its pings and the server's time. Nothing is queued across connections."""

import asyncio
import json
import time
from collections.abc import Callable
from typing import Any

import aiohttp
from loguru import logger
from pydantic import ValidationError

from gobot.connectors.ogs.messages import Pong

PING_SECONDS = 10.0
PONG_SECONDS = 8.0
MAX_FRAME_BYTES = 16 << 20


class Dropped(ConnectionError):
    pass


class Link:
    def __init__(self, socket: aiohttp.ClientWebSocketResponse, on_event: Callable[[str, Any], None]) -> None:
        self._socket, self._on_event = socket, on_event
        self._replies: dict[int, asyncio.Future[tuple[Any, Any]]] = {}
        self._last_id = 0
        self._ponged = asyncio.Event()
        self._latency = self._drift = 0.0

    def server_now(self) -> float:
        """In milliseconds."""
        return 1000 * time.time() - self._drift

    async def send(self, command: str, data: Any, *request_id: int) -> None:
        await self._socket.send_json([command, data, *request_id])

    async def request(self, command: str, data: Any) -> tuple[Any, Any]:
        """The reply's data and error, either of which may be None."""
        self._last_id = request_id = self._last_id + 1
        reply = self._replies[request_id] = asyncio.get_running_loop().create_future()
        try:
            await self.send(command, data, request_id)
            return await reply
        finally:
            del self._replies[request_id]

    async def receive(self) -> None:
        """Hand over events until the connection ends, then raise Dropped."""
        async for frame in self._socket:
            try:
                tag, *rest = json.loads(frame.data)
            except (ValueError, TypeError, RecursionError):
                logger.warning("OGS sent a malformed frame.")
                continue
            data, error = [*rest, None, None][:2]
            if tag == "net/pong":
                self._on_pong(data)
            elif isinstance(tag, str):
                self._on_event(tag, data)
            elif isinstance(tag, int) and (reply := self._replies.get(tag)) and not reply.done():
                reply.set_result((data, error))
        raise Dropped("the connection closed")

    async def ping(self) -> None:
        """A socket can look open long after its far end has gone."""
        while True:
            self._ponged.clear()
            await self.send(
                "net/ping", {"client": round(1000 * time.time()), "drift": self._drift, "latency": self._latency}
            )
            try:
                await asyncio.wait_for(self._ponged.wait(), PONG_SECONDS)
            except TimeoutError:
                raise Dropped("the server stopped answering") from None
            await asyncio.sleep(PING_SECONDS)

    async def synchronized(self) -> None:
        await self._ponged.wait()

    def _on_pong(self, data: Any) -> None:
        self._ponged.set()
        try:
            pong, now = Pong.model_validate(data), 1000 * time.time()
        except ValidationError:
            return
        self._latency = now - pong.client
        self._drift = now - self._latency / 2 - pong.server
