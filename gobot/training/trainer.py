"""Runs a method in a folder, and goes on from the folder's checkpoint if there is one."""

import math
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import fmean

import numpy as np
from loguru import logger

from gobot.errors import GobotError
from gobot.progress import progress_bar
from gobot.training.checkpoints import Progress, RunFolder
from gobot.training.curves import Curves, describe
from gobot.training.method import Measures, Method, Step
from gobot.training.recipe import Recipe

_WARM_UP_STEPS, _WARM_UP_SHARE, _DECAY_SHARE, _FINAL_RATE = 200, 0.05, 0.7, 0.01
_FEWEST_CHECKPOINTS = 8


def run(method: Method, recipe: Recipe, folder: Path, after: Progress | None = None) -> Progress:
    """`after` is the stage whose model this one begins with."""
    with closing(method):
        return _Run(method, recipe, RunFolder(folder, recipe.method), after.step if after else 0).finish()


def learning_rate(recipe: Recipe, step: int, share: float) -> float:
    warm = max((step + 1) / _WARM_UP_STEPS, share / _WARM_UP_SHARE)
    return recipe.learning_rate * min(1.0, warm, max(_FINAL_RATE, (1 - share) / _DECAY_SHARE))


class _Run:
    def __init__(self, method: Method, recipe: Recipe, folder: RunFolder, after: int) -> None:
        self._method, self._recipe, self._folder = method, recipe, folder
        self._progress, self._compiled = folder.resume(method, after), False
        self._curves = Curves(folder.path)

    def finish(self) -> Progress:
        progress, path = self._progress, self._folder.path
        if self._share() >= 1:
            logger.info("The run in {} is complete already: more --minutes or --steps would extend it.", path)
            return progress
        if progress.step:
            logger.info("Resuming from step {}.", progress.step)
        logger.info("Training {} {}.", path, self._method.summary)
        with progress_bar("Training", 1000, 1000 * self._share()) as advance:
            while (share := self._share()) < 1:
                due_seconds = progress.seconds + self._recipe.checkpoint_seconds
                due_share = (math.floor(share * _FEWEST_CHECKPOINTS) + 1) / _FEWEST_CHECKPOINTS
                measured = defaultdict(list)
                while progress.seconds < due_seconds and (share := self._share()) < due_share:
                    for name, value in self._step().items():
                        measured[name].append(value)
                    advance(1000 * (self._share() - share))
                self._save({name: fmean(values) for name, values in measured.items()})
        return progress

    def _share(self) -> float:
        return self._recipe.share_done(self._progress.step, self._progress.seconds)

    def _step(self) -> Measures:
        progress, share, began = self._progress, self._share(), time.monotonic()
        rate = learning_rate(self._recipe, progress.step, share)
        rng = np.random.default_rng([self._recipe.seed, progress.step])
        measures = self._method.learn(Step(progress.step, share, rate, rng))
        if not math.isfinite(sum(measures.values())):
            raise GobotError("the loss is no longer finite: lower learning_rate. The last checkpoint is kept")
        # The first step is mostly compilation, which would eat a short run's time.
        if self._compiled:
            progress.seconds += time.monotonic() - began
        progress.step, self._compiled = progress.step + 1, True
        progress.positions += self._method.positions
        return measures | {"learning_rate": rate}

    def _save(self, means: Measures) -> None:
        progress, finished = self._progress, self._share() >= 1
        entry = means | self._method.measure(finished) | {"step": progress.step, "positions": progress.positions}
        progress.history.append(entry)
        self._folder.save(self._method, progress)
        self._curves.report(progress.history, finished)
        rate = f", {progress.positions / progress.seconds:,.0f} a second" if progress.seconds else ""
        logger.info("{:,} positions{}. {}.", progress.positions, rate, describe(entry))
