"""Who thinks next, and for how long: the nearest deadline first, with everyone's time cut alike under load."""

import asyncio
import bisect
import math
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

_PLANNED_SHARE = 0.8
"""Of the time until a deadline. The rest absorbs what each move costs beyond its search."""
_SECONDS_TO_YIELD = 0.5
"""A thinker that goes on this long past its share, being hung or deaf to `hurry`, no longer holds others up."""


@dataclass(eq=False)
class Claim:
    """A wish to think. Instants are those of `time.monotonic`."""

    wanted: float
    """Seconds."""
    due: float
    keeps_lane: bool = False
    """However long it overstays, as when the lane is an engine that nobody else could use."""
    hurry: threading.Event = field(default_factory=threading.Event)
    started: float = math.inf
    share: float = math.inf
    """The seconds that it may take of `wanted`. Infinite while nobody is kept waiting."""
    expected: float = 0.0
    """The seconds for which it should keep its lane."""
    displaced: bool = False
    """It was hurried for a nearer deadline, and may ask again."""
    _granted: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def overdue_at(self) -> float:
        return math.inf if self.keeps_lane else self.started + self.share + _SECONDS_TO_YIELD


class Lanes:
    """Lets `count` claims think at a time."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.waiting: list[Claim] = []
        self.running: list[Claim] = []
        self._timer: asyncio.TimerHandle | None = None

    @asynccontextmanager
    async def hold(self, claim: Claim) -> AsyncIterator[None]:
        bisect.insort(self.waiting, claim, key=lambda each: each.due)
        try:
            self._plan()
            await claim._granted.wait()
            yield
        finally:
            for claims in (self.waiting, self.running):
                if claim in claims:
                    claims.remove(claim)
            self._plan()

    @property
    def seconds_blocked(self) -> float:
        """Until a lane should come free, where none can be taken from its claim. A late one may take as long again."""
        kept = [(claim.expected, time.monotonic() - claim.started) for claim in self.running if claim.keeps_lane]
        waits = [expected - spent if spent < expected else spent for expected, spent in kept]
        return min(waits) if len(waits) >= self.count else 0.0

    def _plan(self) -> None:
        now = time.monotonic()
        if self._timer:
            self._timer.cancel()
        self.running = [claim for claim in self.running if now < claim.overdue_at]
        while self.waiting and len(self.running) < self.count:
            claim = self.waiting.pop(0)
            claim.started = now
            claim._granted.set()
            self.running.append(claim)
        wake = math.inf
        for claim in self.running:
            if not claim.hurry.is_set():
                claim.share = self._share(claim, now) if self.waiting else math.inf
            end = claim.started + claim.share
            if now >= end:
                claim.hurry.set()
            wake = min(wake, claim.overdue_at if claim.hurry.is_set() else end)
        if wake < math.inf:
            self._timer = asyncio.get_running_loop().call_later(wake - now, self._plan)

    def _share(self, claim: Claim, now: float) -> float:
        """The same part of what each wants, and the largest with which all of those waiting meet their deadlines."""
        spent, nearest = now - claim.started, self.waiting[0]
        if nearest.due < claim.due and claim.started + claim.wanted > nearest.due - nearest.wanted:
            claim.displaced = True
            return spent
        part, work = 1.0, sum(each.wanted for each in self.running)
        for other in self.waiting:
            work += other.wanted
            if work:
                part = min(part, _PLANNED_SHARE * self.count * (other.due - claim.started) / work)
        return max(spent, part * claim.wanted)
