"""The two ways of carrying OGS's messages: its plain WebSocket, and the older Socket.IO."""

import asyncio
import itertools
import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import aiohttp
from loguru import logger

MAX_FRAME_BYTES = 16 << 20
_CLOSING_SECONDS = 1.0
OnEvent = Callable[[str, Any], None]


class Dropped(ConnectionError):
    pass


class Wire(ABC):
    """One connection. Nothing is queued: a message that cannot go out now raises ConnectionError."""

    def __init__(self, on_event: OnEvent) -> None:
        self._on_event = on_event

    @abstractmethod
    async def open(self, http: aiohttp.ClientSession, server: str) -> None: ...

    @abstractmethod
    async def send(self, command: str, data: Any) -> None: ...

    @abstractmethod
    async def request(self, command: str, data: Any) -> tuple[Any, Any]:
        """The reply's data and error, either of which may be None."""

    @abstractmethod
    async def receive(self) -> None:
        """Hand over events until the connection ends."""

    @abstractmethod
    async def close(self) -> None: ...


class PlainWire(Wire):
    def __init__(self, on_event: OnEvent) -> None:
        super().__init__(on_event)
        self._replies: dict[int, asyncio.Future[tuple[Any, Any]]] = {}
        self._ids = itertools.count(1)

    async def open(self, http: aiohttp.ClientSession, server: str) -> None:
        closing = aiohttp.ClientWSTimeout(ws_close=_CLOSING_SECONDS)
        self._socket = await http.ws_connect(server, max_msg_size=MAX_FRAME_BYTES, timeout=closing)

    async def send(self, command: str, data: Any) -> None:
        await self._socket.send_json([command, data])

    async def request(self, command: str, data: Any) -> tuple[Any, Any]:
        request_id = next(self._ids)
        reply = self._replies[request_id] = asyncio.get_running_loop().create_future()
        try:
            await self._socket.send_json([command, data, request_id])
            return await reply
        finally:
            del self._replies[request_id]

    async def receive(self) -> None:
        async for frame in self._socket:
            if frame.type is aiohttp.WSMsgType.ERROR:
                raise Dropped(str(frame.data))
            try:
                tag, *rest = json.loads(frame.data)
            except (ValueError, TypeError, RecursionError):
                logger.warning("OGS sent a malformed frame.")
                continue
            data, error = [*rest, None, None][:2]
            if isinstance(tag, str):
                self._on_event(tag, data)
            elif isinstance(tag, int) and (reply := self._replies.get(tag)) and not reply.done():
                reply.set_result((data, error))

    async def close(self) -> None:
        await self._socket.close()


class SocketIoWire(Wire):
    async def open(self, http: aiohttp.ClientSession, server: str) -> None:
        import socketio

        self._failure = socketio.exceptions.SocketIOError
        self._ended = asyncio.Event()
        self._client = socketio.AsyncClient(
            reconnection=False,
            handle_sigint=False,
            http_session=http,
            websocket_extra_options={"max_msg_size": MAX_FRAME_BYTES},
        )
        self._client.on("*", lambda name, data=None, *_: self._on_event(str(name), data))
        self._client.on("disconnect", lambda *_: self._ended.set())
        try:
            await self._client.connect(server, transports=["websocket"], wait_timeout=None)
        except self._failure as error:
            raise Dropped(str(error)) from None
        except asyncio.CancelledError:
            await self.close()
            raise

    async def send(self, command: str, data: Any, on_reply: Callable[..., None] | None = None) -> None:
        try:
            await self._client.emit(command, data, callback=on_reply)
        except self._failure as error:
            raise Dropped(str(error)) from None

    async def request(self, command: str, data: Any) -> tuple[Any, Any]:
        replies: asyncio.Queue[tuple[Any, Any]] = asyncio.Queue()
        await self.send(command, data, lambda data=None, error=None, *_: replies.put_nowait((data, error)))
        return await replies.get()

    async def receive(self) -> None:
        await self._ended.wait()

    async def close(self) -> None:
        engine = self._client.eio
        # Its own goodbye waits for the far end without limit, which a half-open socket never ends.
        goodbye = asyncio.create_task(self._client.disconnect())
        await asyncio.wait([goodbye], timeout=_CLOSING_SECONDS)
        tasks = [task for task in (goodbye, engine.read_loop_task, engine.write_loop_task) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


WIRES: dict[str, type[Wire]] = {"websocket": PlainWire, "socketio": SocketIoWire}
