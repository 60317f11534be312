"""Plays every pair of entrants against each other, several games at a time."""

import itertools
import threading
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial

from loguru import logger

from gobot.agents.registry import make_agent
from gobot.arena.parcels import Parcel
from gobot.arena.players import Entrant
from gobot.arena.pool import Pool, Worker
from gobot.arena.records import Fixture, MatchFolder, Result
from gobot.arena.referee import FAULTS, Referee, Side, Verdict
from gobot.arena.terms import Terms
from gobot.engine.agent import Agent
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


def play_match(entrants: Sequence[Entrant], terms: Terms, games: int, pool: Pool, folder: MatchFolder) -> list[Result]:
    with sole_use(folder.path, f"another match is being played in {folder.path}"):
        folder.check_unclaimed_or_ours()
        results = {fixture: folder.result(fixture) for fixture in fixtures(len(entrants), games)}
        remaining = [fixture for fixture, result in results.items() if result is None]
        if played := len(results) - len(remaining):
            logger.info("{} of the {} games were played earlier.", played, len(results))
        models = {} if pool.shares_files else {n: Parcel.of(e.model) for n, e in enumerate(entrants) if e.model}
        with (
            closing(
                pool.results(partial(_Table, entrants, terms, models, pool.threads_each, played), remaining)
            ) as verdicts,
            progress_bar("Playing", len(results), played) as advance,
        ):
            for fixture, verdict in verdicts:
                results[fixture] = folder.record(fixture, verdict)
                if verdict.ending in FAULTS:
                    loser = entrants[fixture.white if verdict.result.startswith("B") else fixture.black]
                    logger.warning("{} forfeits a game by {}: {}", loser.name, verdict.ending, verdict.detail)
                advance(1)
    return [result for result in results.values() if result]


class _Table(Worker[Fixture, Verdict]):
    """Where one game is played at a time, with agents of its own, so that games do not share threads or caches."""

    def __init__(
        self,
        entrants: Sequence[Entrant],
        terms: Terms,
        models: Mapping[int, Parcel],
        threads: int,
        played: int,
        number: int,
    ) -> None:
        self._entrants, self._terms, self._number, self._threads = entrants, terms, number, threads
        self._models = {index: str(parcel.unpacked()) for index, parcel in models.items()}
        self._agents: dict[int, Agent] = {}
        self._played = played
        try:
            # A player that cannot start is the user's mistake, and not a run of lost games.
            for index, size in itertools.product(range(len(entrants)), terms.board_sizes()):
                self._agent(index).prepare(*size)
        except BaseException:
            self.close()
            raise

    def do(self, job: Fixture, abort: threading.Event) -> Verdict:
        sides = {Color.BLACK: self._side(job.black), Color.WHITE: self._side(job.white)}
        verdict = Referee(sides, self._terms.opening(job.pair), self._terms.time_control(), abort).play()
        self._played += 1
        if verdict.ending in FAULTS:
            self.close()
        return verdict

    def close(self) -> None:
        while self._agents:
            self._agents.popitem()[1].close()

    def _agent(self, index: int) -> Agent:
        if index not in self._agents:
            settings = self._entrants[index].settings
            # An agent made after some games, on resuming or after a fault, must not play those games over again.
            offset = 10**13 * self._played + 1000 * self._number + index
            seed = None if settings.seed is None else (settings.seed + offset) % 2**63
            changes = {"threads": settings.threads or self._threads, "seed": seed, "model": self._models.get(index)}
            self._agents[index] = make_agent(settings.overridden(changes))
        return self._agents[index]

    def _side(self, index: int) -> Side:
        entrant = self._entrants[index]
        pace = Pace(_TIME, entrant.settings.visits, entrant.settings.seconds)
        return Side(entrant.name, partial(self._agent, index), pace, entrant.settings.timeout_seconds)
