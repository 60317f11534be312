"""Ponders the moves that one opponent is likely to play."""

from collections.abc import Iterator
from dataclasses import replace

from gobot.agents.wrappers import Wrapper
from gobot.engine.agent import Analysis, Budget, Choice, Player
from gobot.engine.habits import Habits
from gobot.engine.position import Position


class Expecting(Wrapper):
    def __init__(self, inner: Player, habits: Habits) -> None:
        super().__init__(inner)
        self._habits = habits

    def choose(self, position: Position, budget: Budget) -> Choice:
        return self._inner.choose(position, budget)

    def analyze(self, position: Position, budget: Budget, interval: float) -> Iterator[Analysis]:
        focus = replace(budget.focus, forecast=self._habits.forecast) if budget.pondering else budget.focus
        return self._inner.analyze(position, replace(budget, focus=focus), interval)
