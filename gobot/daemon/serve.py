"""Loads one agent, and plays with it on the configured servers until told to stop."""

import asyncio
import contextlib
import gc
import signal
import sys
from collections.abc import Callable, Coroutine
from typing import Any

from loguru import logger

from gobot.config import Config
from gobot.connectors.ogs.settings import KEY_VARIABLE
from gobot.daemon import control
from gobot.daemon.crew import Crew
from gobot.daemon.parts import (
    SERVERS,
    Part,
    Size,
    agent_fingerprint,
    describe_agent,
    likely_sizes,
    load_agent,
    validated_services,
)
from gobot.daemon.status import one_line, status_of
from gobot.daemon.systemd import Systemd
from gobot.engine.agent import Agent, Opponent, Player
from gobot.engine.threads import in_background
from gobot.errors import GobotError
from gobot.files import sole_use
from gobot.logs import also_log_to
from gobot.scheduler.errands import off_loop
from gobot.scheduler.seats import Scheduler
from gobot.services.activity import Activity
from gobot.services.service import Host
from gobot.store.database import StoreUnavailable
from gobot.store.games import Store

_PAUSE_MARK = "paused"


def serve(read_config: Callable[[], Config]) -> None:
    """`read_config` is called again for each reload."""
    config = read_config()
    parts = validated_services(config)
    config.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (
        sole_use(
            config.state_dir, f"another gobot daemon is using {config.state_dir}: stop it, or set another state_dir"
        ),
        contextlib.closing(Store(config.state_dir)) as store,
    ):
        if config.log_file:
            also_log_to(config.log_file)
        try:
            store.open()
        except StoreUnavailable as error:  # Games may be waiting, and a full disk is no reason to lose them.
            logger.error("Cannot open the records: {}", error)
        asyncio.run(Daemon(read_config, config, store).run(parts))
    logger.info("Stopped.")


class _Loading(Agent):
    def new_player(self, opponent: Opponent) -> Player:
        raise GobotError("the agent is still loading")


class Daemon:
    def __init__(self, read_config: Callable[[], Config], config: Config, store: Store) -> None:
        self._read_config, self._config = read_config, config
        self._host = Host(Scheduler(_Loading(), config.pace), Activity(store), store)
        self._crew = Crew(self._host, self._stop)
        self._systemd = Systemd()
        self._agent_name: str | None = None
        self._fingerprint: object = None
        self._changing = asyncio.Lock()
        self._stopped = asyncio.Event()
        self._failure: BaseException | None = None
        self._tasks: set[asyncio.Task[Any]] = set()

    async def run(self, parts: dict[str, Part]) -> None:
        if sys.platform == "win32":
            raise GobotError(control.UNIX_ONLY)
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGTERM, self._on_stop_signal)
        loop.add_signal_handler(signal.SIGINT, self._on_stop_signal)
        loop.add_signal_handler(signal.SIGHUP, lambda: self._spawn(self._reload_for_signal()))
        handlers: control.Handlers = {
            "status": self._status,
            "accept": self._set_accepting,
            "reload": self._reload,
            "resign": self._resign,
            "challenge": self._challenge,
        }
        if (self._config.state_dir / _PAUSE_MARK).exists():
            self._host.activity.state = "paused"
            logger.warning("Still paused from before this start: taking no new games until `gobot resume`.")
        async with control.listening(self._config.state_dir, handlers):
            self._spawn(self._systemd.keep_beating(lambda: one_line(self._host) if self._agent_name else "loading"))
            self._spawn(self._start(parts))
            await self._stopped.wait()
            for task in self._tasks:
                task.cancel()
            await self._crew.stop()
        await off_loop(self._host.scheduler.agent.close)
        if self._failure:
            raise self._failure

    async def _start(self, parts: dict[str, Part]) -> None:
        config, store = self._config, self._host.store
        async with self._changing:
            await self._crew.start(parts)
            sizes = likely_sizes(config, parts)
            with contextlib.suppress(StoreUnavailable):
                waiting = [game for name in SERVERS for game in store.unfinished(name)]
                sizes |= {(game.width, game.height) for game in waiting if game.pairing.is_live}
            self._fingerprint = agent_fingerprint(config)
            self._use(config, await self._load(config, sizes))
            gc.freeze()  # Or each full collection would hold up every game while it walks the libraries' objects.
            if not any(name in parts for name in SERVERS):
                logger.info("There is no server to play on. For OGS, set {} to the bot's key.", KEY_VARIABLE)
            self._crew.run()
        self._systemd.ready()

    async def _load(self, config: Config, sizes: set[Size]) -> Agent:
        return await off_loop(load_agent, config, sizes)

    def _use(self, config: Config, agent: Agent) -> None:
        scheduler, before = self._host.scheduler, self._host.scheduler.agent
        self._config, self._agent_name = config, describe_agent(config, agent)
        scheduler.switch(agent, config.pace, config.agent.level)
        if agent is not before:
            logger.info("The agent is ready: {}.", self._agent_name)
            self._spawn(scheduler.retire(before))

    def _on_stop_signal(self) -> None:
        activity = self._host.activity
        self._systemd.stopping()
        if activity.state == "draining" or not self._agent_name:
            self._stop()
            return
        activity.state = "draining"
        self._crew.set_accepting(False)
        if live := sum(game.pairing.is_live for game in activity.games.values()):
            logger.info("Finishing {} live games before stopping. A second signal stops at once.", live)
        self._spawn(self._crew.drain()).add_done_callback(lambda _: self._stop())

    def _stop(self, failure: BaseException | None = None) -> None:
        self._failure = self._failure or failure
        self._stopped.set()

    async def _reload_for_signal(self) -> None:
        with contextlib.suppress(GobotError):
            await self._reload()

    async def _reload(self) -> str:
        async with self._changing:
            try:
                config, parts, agent = await self._try_new_config()
            except Exception as error:
                logger.opt(exception=None if isinstance(error, GobotError | OSError) else error).error(
                    "The old settings stay in force: {}", error
                )
                raise GobotError(f"{error}. The old settings stay in force") from None
            self._use(config, agent)
            await self._crew.reload(parts)
        logger.info("Reloaded the config.")
        return "Reloaded."

    async def _try_new_config(self) -> tuple[Config, dict[str, Part], Agent]:
        """All of a reload that can fail."""
        config, scheduler = self._read_config(), self._host.scheduler
        if self._host.activity.state == "draining":
            raise GobotError("the daemon is stopping")
        for key in ("state_dir", "log_file"):
            if getattr(config, key) != getattr(self._config, key):
                raise GobotError(f"changing {key} takes a restart")
        parts, agent, fingerprint = validated_services(config), scheduler.agent, agent_fingerprint(config)
        await self._crew.vet(parts)
        if fingerprint != self._fingerprint:
            live = [game.position for game in self._host.activity.games.values() if game.pairing.is_live]
            agent = await self._load(config, likely_sizes(config, parts) | {(each.width, each.height) for each in live})
        try:
            await self._crew.start(parts)
        except BaseException:
            if agent is not scheduler.agent:
                in_background(agent.close)
            raise
        self._fingerprint = fingerprint
        return config, parts, agent

    async def _status(self) -> dict[str, Any]:
        return status_of(self._host, self._agent_name)

    async def _set_accepting(self, accepting: bool) -> str:
        activity = self._host.activity
        if activity.state == "draining":
            raise GobotError("the daemon is stopping")
        activity.state = "accepting" if accepting else "paused"
        self._crew.set_accepting(accepting)
        news = "Taking new games." if accepting else "Taking no new games. Those under way go on."
        try:
            mark = self._config.state_dir / _PAUSE_MARK
            mark.unlink(missing_ok=True) if accepting else mark.touch()
        except OSError as error:
            news += f" A restart will undo this, since it cannot be noted in {mark}: {error.strerror}."
        logger.info(news)
        return news

    async def _resign(self, game: str) -> str:
        found = [key for key in self._host.activity.games if game.lower() in (key[1].lower(), ":".join(key).lower())]
        if len(found) != 1:
            raise GobotError(f"no game {game!a} is under way: `gobot status` lists those that are")
        server, game_id = found[0]
        await self._crew.services[server].resign(game_id)
        return f"Resigned game {game_id}."

    async def _challenge(self, bot: str, terms: dict[str, Any]) -> str:
        from gobot.connectors.ogs.connector import OgsConnector

        if not isinstance(ogs := self._crew.services.get("ogs"), OgsConnector):
            raise GobotError("the daemon is not playing on OGS")
        return await ogs.challenge(bot, terms)

    def _spawn(self, job: Coroutine[Any, Any, Any]) -> "asyncio.Task[Any]":
        def on_done(task: "asyncio.Task[Any]") -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()):
                self._stop(error)

        task = asyncio.create_task(job)
        self._tasks.add(task)
        task.add_done_callback(on_done)
        return task
