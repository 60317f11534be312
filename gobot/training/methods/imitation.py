"""Supervised learning, from game records or from a teacher's verdicts on them."""

import itertools
import time
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from typing import ClassVar

from loguru import logger
from pydantic import Field

from gobot.engine.evaluator import Evaluator
from gobot.engine.threads import mapped_ahead, usable_cores
from gobot.nets.libraries import best_cpu_precision
from gobot.nets.runtime import load_evaluator
from gobot.nets.store import find_model, read_network
from gobot.training.agreement import top1_agreement
from gobot.training.batches import Batches
from gobot.training.method import Job, Measures, Step
from gobot.training.mixture import Teaching, mixture, usable_sizes
from gobot.training.network_method import NetworkMethod
from gobot.training.recipe import LossWeights, NetworkRecipe
from gobot.training.targets import Batch
from gobot.training.trainer import run

_TEACHER_GPU_ROWS = (256,)


class Plan(NetworkRecipe):
    takes: ClassVar[tuple[str, ...]] = ("--data", "--from")
    needs_data = True

    teacher: Teaching | None = None
    loss: LossWeights = LossWeights()
    validation_positions: int = Field(2048, ge=1)


def train(recipe: Plan, job: Job) -> str:
    progress = run(Imitation(recipe, job), recipe, job.folder)
    latest = progress.history[-1]
    accuracy = f", to a validation accuracy of {latest['accuracy']:.1%}" if "accuracy" in latest else ""
    return f"Trained on {progress.positions:,} positions{accuracy}."


class Imitation(NetworkMethod[Plan]):
    def __init__(self, recipe: Plan, job: Job, most_games: int | None = None) -> None:
        super().__init__(recipe, job, labelled_games=most_games)
        assert job.records is not None
        recipe, training = self._recipe, job.records.split(held_out=False)
        training = training.sample(most_games) if most_games else training
        commonest = next(iter(usable_sizes(recipe.architecture, training)))
        self._validation = job.records.split(held_out=True).of_size(*commonest)
        if not len(self._validation.games):
            logger.warning("There are too few games to hold any out, so accuracy is not measured.")
        teacher = self._load_teacher()
        self._batches = Batches(mixture(recipe, recipe.teacher, training, teacher, job.folder), teacher, recipe.seed)
        self._encoders = ThreadPoolExecutor(usable_cores(), "encode")
        self._ahead: Generator[Batch, None, None] | None = None
        self.positions = self._batches.rows
        self.summary += f", from {len(training.games):,} games"
        self._enrol("imitation", dict(recipe.loss))

    def learn(self, step: Step) -> Measures:
        if self._ahead is None:
            self._ahead = mapped_ahead(
                self._encoders, self._batches.batch, itertools.count(step.number), usable_cores()
            )
        began = time.monotonic()
        batch, waited = next(self._ahead), time.monotonic() - began
        return self._student.learn(batch, step.learning_rate) | {"waiting": waited / (time.monotonic() - began)}

    def measure(self, finished: bool) -> Measures:
        if not len(self._validation.games):
            return {}
        return {"accuracy": top1_agreement(self._student.evaluate, self._validation, self._recipe.validation_positions)}

    def close(self) -> None:
        self._encoders.shutdown(cancel_futures=True)

    def _load_teacher(self) -> Evaluator | None:
        if self._recipe.teacher is None:
            return None
        model = find_model(self._recipe.teacher.model)
        if self._on_gpu:
            from gobot.nets.gpu import KerasEvaluator

            return KerasEvaluator(read_network(model), "auto", usable_cores(), _TEACHER_GPU_ROWS)
        return load_evaluator(model, "cpu", best_cpu_precision(), usable_cores())
