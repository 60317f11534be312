"""Plays every pair of entrants against each other, several games at a time."""

import itertools
import queue
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from functools import partial

from loguru import logger

from gobot.agents.registry import make_agent
from gobot.arena.players import Entrant
from gobot.arena.records import Fixture, MatchFolder, Result
from gobot.arena.referee import FAULTS, Referee, Side
from gobot.arena.terms import Terms
from gobot.engine.agent import Agent
from gobot.engine.threads import in_background, usable_cores
from gobot.engine.values import Color
from gobot.files import sole_use
from gobot.progress import progress_bar
from gobot.scheduler.pace import Pace, TimeSettings

_TIME = TimeSettings(lag_seconds=0.05)


def fixtures(entrants: int, games: int) -> list[Fixture]:
    """`games` between each two entrants, in an order that keeps an unfinished match balanced."""
    return [
        Fixture(*(meeting[::-1] if game % 2 else meeting), pair=game // 2)
        for game in range(games)
        for meeting in itertools.combinations(range(entrants), 2)
    ]


def play_match(
    entrants: Sequence[Entrant], terms: Terms, games: int, parallel: int, folder: MatchFolder
) -> list[Result]:
    terms.check()
    with sole_use(folder.path, f"another match is being played in {folder.path}"):
        folder.check_unclaimed_or_ours()
        results = {fixture: folder.result(fixture) for fixture in fixtures(len(entrants), games)}
        _Match(entrants, terms, folder, results).play_remaining(parallel)
    return [result for result in results.values() if result]


class _Table:
    """Where one game is played at a time, with agents of its own, so that games do not share threads or caches."""

    def __init__(self, entrants: Sequence[Entrant], number: int, threads: int) -> None:
        self._entrants, self._number, self._threads = entrants, number, threads
        self._agents: dict[int, Agent] = {}

    def agent(self, index: int) -> Agent:
        if index not in self._agents:
            settings = self._entrants[index].settings
            seed = None if settings.seed is None else (settings.seed + 1000 * self._number + index) % 2**63
            self._agents[index] = make_agent(
                settings.overridden({"threads": settings.threads or self._threads, "seed": seed})
            )
        return self._agents[index]

    def side(self, index: int) -> Side:
        entrant = self._entrants[index]
        pace = Pace(_TIME, entrant.settings.visits, entrant.settings.seconds)
        return Side(entrant.name, partial(self.agent, index), pace, entrant.settings.timeout_seconds)

    def clear(self) -> None:
        while self._agents:
            self._agents.popitem()[1].close()


class _Match:
    def __init__(
        self, entrants: Sequence[Entrant], terms: Terms, folder: MatchFolder, results: dict[Fixture, Result | None]
    ) -> None:
        self._entrants, self._terms, self._folder, self._results = entrants, terms, folder, results
        self._waiting: queue.SimpleQueue[Fixture] = queue.SimpleQueue()
        self._abort = threading.Event()
        for fixture, result in results.items():
            if result is None:
                self._waiting.put(fixture)

    def play_remaining(self, parallel: int) -> None:
        remaining = self._waiting.qsize()
        if played := len(self._results) - remaining:
            logger.info("{} of the {} games were played earlier.", played, len(self._results))
        tables = [
            _Table(self._entrants, n, max(1, usable_cores() // parallel)) for n in range(min(parallel, remaining))
        ]
        try:
            # A player that cannot start is the user's mistake, and not a run of lost games.
            for table, index in itertools.product(tables, range(len(self._entrants))):
                for size in self._terms.board_sizes():
                    table.agent(index).prepare(*size)
            self._folder.claim()
            with progress_bar("Playing", len(self._results), played) as advance:
                self._run([partial(self._serve, table, advance) for table in tables])
        finally:
            for table in tables:
                table.clear()

    def _run(self, jobs: list[Callable[[], None]]) -> None:
        running = [in_background(job) for job in jobs]
        try:
            for job in wait(running, return_when=FIRST_EXCEPTION).done:
                job.result()
        finally:
            self._abort.set()
            wait(running)

    def _serve(self, table: _Table, advance: Callable[[float], None]) -> None:
        while not self._abort.is_set():
            try:
                fixture = self._waiting.get_nowait()
            except queue.Empty:
                return
            sides = {Color.BLACK: table.side(fixture.black), Color.WHITE: table.side(fixture.white)}
            verdict = Referee(sides, self._terms.opening(fixture.pair), self._terms.time_control(), self._abort).play()
            self._results[fixture] = self._folder.record(fixture, verdict)
            if verdict.ending in FAULTS:
                loser = sides[Color.WHITE if verdict.result.startswith("B") else Color.BLACK]
                logger.warning("{} forfeits a game by {}: {}", loser.name, verdict.ending, verdict.detail)
                table.clear()
            advance(1)
