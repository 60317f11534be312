"""Thinking on an opponent's time: in one game, the last that asked, and only while nothing else wants the agent."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, NamedTuple

from gobot.engine.agent import Budget

_MOST_SECONDS, _SECONDS_TO_YIELD = 60.0, 1.0
Job = Callable[[Budget], Coroutine[Any, Any, None]]


class _Run(NamedTuple):
    game: Hashable
    budget: Budget
    task: "asyncio.Task[None]"


class Pondering:
    def __init__(self, is_idle: Callable[[], bool]) -> None:
        self._is_idle = is_idle
        self._wishes: dict[Hashable, Job] = {}
        self._run: _Run | None = None

    def wish(self, game: Hashable, job: Job) -> None:
        self._wishes.pop(game, None)
        self._wishes[game] = job
        self.interrupt()
        self.resume()

    def withdraw(self, game: Hashable) -> None:
        self._wishes.pop(game, None)
        if self.runs_for(game):
            self.interrupt()

    def runs_for(self, game: Hashable) -> bool:
        return self._run is not None and self._run.game is game

    def interrupt(self) -> None:
        if self._run:
            self._run.budget.stop.set()

    async def until_stopped(self, game: Hashable | None = None) -> None:
        """After an interruption, for this game or for any. A player that does not stop is given up."""
        if (run := self._run) and game in (None, run.game):
            await asyncio.wait([run.task], timeout=_SECONDS_TO_YIELD)
            run.task.cancel()

    def resume(self) -> None:
        if self._wishes and not self._run and self._is_idle():
            (game, job), budget = self._wishes.popitem(), Budget(_MOST_SECONDS, pondering=True)
            self._run = _Run(game, budget, asyncio.create_task(job(budget)))
            self._run.task.add_done_callback(self._on_done)

    def _on_done(self, _: object) -> None:
        self._run = None
        self.resume()
