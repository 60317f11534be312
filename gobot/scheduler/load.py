"""How busy the agent is."""

import math
import time
from collections import deque
from dataclasses import dataclass

from gobot.engine.agent import Analysis

_WINDOW_SECONDS = 60.0


@dataclass(frozen=True)
class Load:
    seats: int
    thinking: int
    waiting: int
    visits: int
    """Since the start."""
    visits_per_second: float
    """While thinking, over the last minute."""


class VisitMeter:
    def __init__(self) -> None:
        self.total = 0
        self._searches: deque[tuple[float, float, int]] = deque(maxlen=10_000)

    def count(self, started: float, analysis: Analysis | None) -> None:
        if analysis:
            visits = analysis.estimate.visits if analysis.new_visits is None else analysis.new_visits
            self.total += visits
            self._searches.append((started, time.monotonic(), visits))

    @property
    def per_second(self) -> float:
        while self._searches and self._searches[0][1] < time.monotonic() - _WINDOW_SECONDS:
            self._searches.popleft()
        seconds, covered = 0.0, -math.inf
        for start, end, _ in sorted(self._searches):  # Searches can overlap.
            seconds, covered = seconds + max(0.0, end - max(start, covered)), max(covered, end)
        return sum(visits for *_, visits in self._searches) / seconds if seconds else 0.0
