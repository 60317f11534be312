"""The running services: starting, stopping and reloading them together."""

import asyncio
from collections.abc import Callable
from typing import Any

from loguru import logger

from gobot.daemon.parts import SERVERS, Part
from gobot.errors import GobotError
from gobot.redaction import redacted
from gobot.services.service import Host, Service


class Crew:
    def __init__(self, host: Host, on_failure: Callable[[BaseException], None]) -> None:
        """`on_failure` is called when a service gives up and no server is left to play on."""
        self.services: dict[str, Service[Any]] = {}
        self._host, self._on_failure = host, on_failure
        self._runs: dict[str, asyncio.Task[None]] = {}
        self._leaving: dict[str, asyncio.Task[None]] = {}

    async def start(self, parts: dict[str, Part]) -> None:
        """Those that are new. If one cannot start, none is kept."""
        new = {name: part.kind(part.settings, self._host) for name, part in parts.items() if name not in self.services}
        for service in new.values():
            await service.start()
            service.set_accepting(self._host.activity.state == "accepting")
        self.services |= new

    def run(self) -> None:
        for name, service in self.services.items():
            if name not in self._runs:
                self._runs[name] = asyncio.create_task(service.run(), name=name)
                self._runs[name].add_done_callback(self._on_stopped)

    def set_accepting(self, accepting: bool) -> None:
        for name, service in self.services.items():
            service.set_accepting(accepting and name not in self._leaving)

    async def vet(self, parts: dict[str, Part]) -> None:
        for name, part in parts.items():
            if name in self._leaving:
                raise GobotError(f"{name} is still finishing its games after the last reload")
            if name in self.services:
                await self.services[name].vet(part.settings)

    async def reload(self, parts: dict[str, Part]) -> None:
        """One that is no longer wanted finishes its games first."""
        for name, service in self.services.copy().items():
            if name in parts and name in self._runs:
                await service.reload(parts[name].settings)
            elif name not in parts and name not in self._leaving:
                service.set_accepting(False)
                self._leaving[name] = asyncio.create_task(self._dismiss(name))
        self.run()

    async def drain(self) -> None:
        await asyncio.gather(*map(self._drain, list(self._runs)))

    async def stop(self) -> None:
        tasks = [*self._leaving.values(), *self._runs.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _drain(self, name: str) -> None:
        if name in self._runs:
            drained = asyncio.create_task(self.services[name].drain())
            try:
                await asyncio.wait([drained, self._runs[name]], return_when=asyncio.FIRST_COMPLETED)
            finally:
                drained.cancel()

    async def _dismiss(self, name: str) -> None:
        await self._drain(name)
        if run := self._runs.get(name):
            run.cancel()
            await asyncio.wait([run])
        self._host.activity.connections.pop(name, None)
        del self._leaving[name]

    def _on_stopped(self, run: "asyncio.Task[None]") -> None:
        name = run.get_name()
        del self._runs[name], self.services[name]
        if run.cancelled() or not (error := run.exception()):
            return
        if name in SERVERS:
            self._host.activity.set_connection(name, "refused", redacted(str(error)))
        # A fault of gobot's own ends the process, so that a supervisor starts a sound one.
        if any(server in self._runs for server in SERVERS) and (isinstance(error, GobotError) or name not in SERVERS):
            unexpected = None if isinstance(error, GobotError) else error
            logger.opt(exception=unexpected).error("{} has stopped, until a reload: {}", name, error)
        else:
            self._on_failure(error)
