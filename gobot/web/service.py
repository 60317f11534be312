"""The page as one of the daemon's services."""

import asyncio
import contextlib
import os
import socket
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from aiohttp import web
from loguru import logger
from pydantic import SecretStr

from gobot.agents.settings import AgentSettings
from gobot.errors import GobotError
from gobot.services.service import Host, Service
from gobot.settings import read_secret
from gobot.web.archive import Archive
from gobot.web.channel import UNHEARD, Channel
from gobot.web.guard import Guard, add_headers
from gobot.web.lobby import Lobby
from gobot.web.metrics import Metrics
from gobot.web.opponents import Opponents
from gobot.web.settings import TOKEN_VARIABLE, WebSettings, is_loopback
from gobot.web.watch import Watch

STATIC = Path(__file__).with_name("static")
SHORTEST_TOKEN = 16
MAX_CONNECTIONS = 500
"""Half of the usual limit on open files, so that the servers can still be reached."""
_BACKLOG = 256
_SECONDS_TO_STOP, _IDLE_SECONDS = 0.5, 75


@dataclass(frozen=True)
class PageSettings:
    web: WebSettings
    agent: AgentSettings


class PageService(Service[PageSettings]):
    def __init__(self, settings: PageSettings, host: Host) -> None:
        self._settings, self._host = settings, host
        self._guard = Guard()
        self._opponents: Opponents | None = None
        self._channel: Channel | None = None

    @classmethod
    def validate(cls, settings: PageSettings) -> None:
        _access_token(settings.web)

    @classmethod
    async def check(cls, settings: PageSettings) -> str:
        token = _access_token(settings.web)
        with _listen(settings.web) as listener:
            return f"The page can be served at {_url(listener)}{', with a token' if token else ''}."

    async def start(self) -> None:
        self._guard.configure(self._settings.web.hosts, _access_token(self._settings.web))
        self._listener = _listen(self._settings.web)

    async def run(self) -> None:
        async with contextlib.AsyncExitStack() as cleanup:
            cleanup.enter_context(self._listener)
            runner = web.AppRunner(
                await self._application(cleanup),
                access_log=None,
                logger=UNHEARD,
                shutdown_timeout=_SECONDS_TO_STOP,
                keepalive_timeout=_IDLE_SECONDS,
                auto_decompress=False,
            )
            await runner.setup()
            cleanup.push_async_callback(runner.cleanup)
            assert runner.server
            door = partial(_Door, runner.server)
            server = await asyncio.get_running_loop().create_server(door, sock=self._listener, backlog=_BACKLOG)
            cleanup.callback(server.close)
            if self._opponents:
                await self._opponents.prepare_first_game()
            logger.info("Play, watch and review at {}", _url(self._listener))
            await asyncio.Event().wait()

    async def vet(self, settings: PageSettings) -> None:
        # The new token and hosts were checked against the new address, and could be unsafe on this one.
        if settings.web.address != self._settings.web.address:
            raise GobotError("changing web.listen takes a restart")

    async def reload(self, settings: PageSettings) -> None:
        self._settings = settings
        if self._guard.configure(settings.web.hosts, _access_token(settings.web)) and self._channel:
            self._channel.hang_up()
        if self._opponents:
            self._opponents.configure(settings.agent, settings.web)

    async def _application(self, cleanup: contextlib.AsyncExitStack) -> web.Application:
        host = self._host
        opponents = self._opponents = Opponents(host.scheduler, self._settings.agent, self._settings.web)
        cleanup.push_async_callback(opponents.close)
        metrics = Metrics(host, lambda: len(lobby.open_games))
        cleanup.callback(host.activity.subscribe(metrics.note))
        lobby: Lobby = Lobby(opponents, host.store, metrics.note_page_result)
        cleanup.callback(lobby.close)
        await lobby.load()
        archive, watch = Archive(host.store, lobby, opponents), Watch(host, lobby, opponents)
        channel = self._channel = Channel({"game": lobby.feed, "watch": watch.feed, "review": archive.feed})

        app = web.Application(middlewares=[self._guard.middleware])
        app.on_response_prepare.append(add_headers)
        app.on_shutdown.append(lambda _: channel.close())
        app.add_routes([*lobby.routes, *archive.routes, *metrics.routes])
        app.router.add_get("/", self._page, name="page")
        app.router.add_post("/login", self._guard.log_in, name="login")
        app.router.add_get("/socket.io/", channel.connect)
        app.router.add_get(r"/static/{name:[a-z]{1,20}\.[a-z]{1,4}}", _static_file, name="static")
        return app

    async def _page(self, request: web.Request) -> web.Response:
        page = (STATIC / ("index.html" if self._guard.admits(request) else "login.html")).read_text(encoding="utf-8")
        return web.Response(text=page, content_type="text/html")


class _Door(asyncio.Protocol):
    """Hands a connection to aiohttp, if there is room for it."""

    def __init__(self, server: web.Server) -> None:
        self._server = server

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        if len(self._server.connections) >= MAX_CONNECTIONS:
            transport.close()
            return
        handler = self._server()
        transport.set_protocol(handler)
        handler.connection_made(transport)


async def _static_file(request: web.Request) -> web.FileResponse:
    return web.FileResponse(STATIC / request.match_info["name"])


def _access_token(settings: WebSettings) -> SecretStr | None:
    token = read_secret(settings.token_file, TOKEN_VARIABLE, "web.token_file")
    how = f"set {TOKEN_VARIABLE} or web.token_file"
    if token is None and not is_loopback(settings.address[0]):
        raise GobotError(f"web.listen is {settings.listen}, which other machines can reach, so it needs a token: {how}")
    if token is None and not all(map(is_loopback, settings.hosts)):
        raise GobotError(f"web.hosts opens the page to other machines, so it needs a token: {how}")
    if token and len(token.get_secret_value()) < SHORTEST_TOKEN:
        raise GobotError(f"the page's token needs at least {SHORTEST_TOKEN} characters: try `openssl rand -hex 24`")
    return token


def _listen(settings: WebSettings) -> socket.socket:
    host, port = settings.address
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise GobotError(f"cannot serve the page on {settings.listen}: {cause}; change web.listen") from None


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
