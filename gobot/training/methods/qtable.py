"""Tabular Q-learning (Watkins, 1989), from its own games and from recorded ones."""

from pathlib import Path

import numpy as np
from pydantic import Field

from gobot.agents.q_models import LARGEST_TABLE_SIDE, UNTRIED, QTable
from gobot.engine.jit import Array
from gobot.engine.values import MIN_SIDE
from gobot.errors import GobotError
from gobot.training.dataset import Dataset
from gobot.training.examples import Examples, numbered_positions, pick_positions
from gobot.training.lockstep import empty_boards, play_together
from gobot.training.method import Job, Measures, Method, State, Step
from gobot.training.q_learning import Transitions, explored, tested
from gobot.training.recipe import Recipe, Share
from gobot.training.trainer import run


class Plan(Recipe):
    takes = ("--data",)

    size: int = Field(3, ge=MIN_SIDE, le=LARGEST_TABLE_SIDE)
    games: int = Field(256, ge=0, le=8192)
    """Played in each step."""
    epsilon: Share = 0.6
    discount: Share = 0.995
    learning_rate: float = Field(0.8, gt=0, le=1)


def train(recipe: Plan, job: Job) -> str:
    latest = run(_Tabular(recipe, job), recipe, job.folder).history[-1]
    return f"The table holds {latest['states']:,} positions, and values the first move at {latest['first_move']:+.1f}."


class _Tabular(Method):
    def __init__(self, recipe: Plan, job: Job) -> None:
        self._recipe, self._table = recipe, QTable(recipe.size)
        self._records = job.records and _played_out(job.records, recipe.size)
        if not (recipe.games or self._records):
            raise GobotError("with games: 0 there is nothing to learn from but --data")
        self.kind = {"size": recipe.size}
        self.summary = f"on {recipe.size}x{recipe.size}"
        self.summary += f", with {len(self._records.games):,} recorded games" if self._records else ""

    def learn(self, step: Step) -> Measures:
        recipe, lessons = self._recipe, []
        if recipe.games:
            boards = empty_boards(recipe.games, recipe.size)
            played = play_together(boards, lambda each, _: explored(self._values(each), recipe.epsilon, step.rng))
            lessons.append((played, numbered_positions(played, np.arange(played.positions), None)))
        if self._records:
            lessons.append((self._records, pick_positions(self._records, recipe.batch_size, step.rng)))
        errors = np.concatenate(
            [self._update(Transitions.at(games, source.turns, picks), step) for source, (games, picks) in lessons]
        )
        self.positions = len(errors)
        return {"q_error": float(np.abs(errors).mean())}

    def measure(self, finished: bool) -> Measures:
        return tested(self._values, self._recipe.size) | {"states": len(self._table)}

    def state(self) -> State:
        return {"table": self._table.arrays()}

    def restore(self, state: State) -> None:
        self._table = QTable(self._recipe.size, state["table"])

    def write_model(self, path: Path) -> None:
        self._table.write(path)

    def _values(self, examples: Examples) -> Array:
        return np.where(examples.legal, self._table.values(examples.inputs), -np.inf)

    def _update(self, moves: Transitions, step: Step) -> Array:
        # Only moves that have been tried count. A guess at the others would never be put right by records.
        best = self._values(moves.after).max(axis=1)
        targets = moves.targets(np.where(best == UNTRIED, 0, best), self._recipe.discount)
        return self._table.nudge(moves.before.inputs, moves.before.picks["move"], targets, step.learning_rate)


def _played_out(records: Dataset, side: int) -> Dataset:
    """The games of one size, under the rules that the table learns. Their own could hide a pass from it."""
    records = records.of_size(side, side)
    if not records.positions:
        raise GobotError(f"the data has no {side}x{side} games to train on")
    first = records.games["terms"]["first"].copy()
    records.games["terms"] = empty_boards(1, side)[0].game["terms"]
    records.games["terms"]["first"] = first
    return records
