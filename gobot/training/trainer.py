"""Runs a recipe in a folder, and goes on from the folder's checkpoint if there is one."""

import importlib.util
import itertools
import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from loguru import logger

from gobot.engine.evaluator import Evaluator
from gobot.engine.threads import mapped_ahead, usable_cores
from gobot.errors import GobotError
from gobot.files import sole_use
from gobot.nets.libraries import best_cpu_precision, configure_keras, gpu_has_bfloat16, training_backend
from gobot.nets.network import Network, Weights, read_arrays, write_arrays, write_network
from gobot.nets.runtime import use_gpu
from gobot.nets.store import MODEL_FILE, find_model, read_network
from gobot.progress import progress_bar
from gobot.training.agreement import top1_agreement
from gobot.training.batches import Batch, Batches
from gobot.training.dataset import Dataset
from gobot.training.mixture import mixture, usable_sizes
from gobot.training.recipe import Recipe

if TYPE_CHECKING:
    from gobot.training.student import Student

CHECKPOINT_FILE = "checkpoint.npz"
_WARM_UP_STEPS, _WARM_UP_SHARE, _DECAY_SHARE, _FINAL_RATE = 200, 0.05, 0.7, 0.01
_TEACHER_GPU_ROWS = (256,)
_EXTRA_PACKAGES = ("matplotlib", "tensorboard")


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    seconds_waiting: float = 0.0
    """For data."""
    history: list[dict[str, float]] = field(default_factory=list)

    def share_of(self, recipe: Recipe) -> float:
        return max(self.seconds / (60 * recipe.minutes), self.step / (recipe.steps or math.inf))


def require_train_extra() -> str:
    backend = training_backend()
    if backend is None or not all(importlib.util.find_spec(package) for package in _EXTRA_PACKAGES):
        raise GobotError("training needs the `train` extra: pip install tensorflow tensorboard matplotlib")
    return backend


def train(recipe: Recipe, records: Dataset, folder: Path, device: str = "auto", start: str | None = None) -> Progress:
    """`start` names a model whose weights and architecture a new run begins with."""
    configure_keras(require_train_extra())
    with sole_use(folder, f"another run is training in {folder}"):
        return _Run(recipe, records, folder, use_gpu(device), start).finish()


def learning_rate(recipe: Recipe, progress: Progress) -> float:
    share = progress.share_of(recipe)
    warm = max((progress.step + 1) / _WARM_UP_STEPS, share / _WARM_UP_SHARE)
    return recipe.learning_rate * min(1.0, warm, max(_FINAL_RATE, (1 - share) / _DECAY_SHARE))


class _Run:
    def __init__(self, recipe: Recipe, records: Dataset, folder: Path, on_gpu: bool, start: str | None) -> None:
        first = read_network(find_model(start)) if start else None
        self._recipe = recipe = recipe.overridden({"architecture": first.architecture}) if first else recipe
        self._folder, self._compiled = folder, False
        self._precision = _precision(recipe, on_gpu)
        self._progress, state = self._checkpoint()
        training = records.split(held_out=False)
        self._validation = records.split(held_out=True).of_size(*next(iter(usable_sizes(recipe, training))))
        if not len(self._validation.games):
            logger.warning("There are too few games to hold any out, so accuracy is not measured.")
        teacher = _load_teacher(recipe, on_gpu)
        self._batches = Batches(mixture(recipe, training, teacher, folder), teacher, recipe.seed)
        self._student = self._new_student(first, on_gpu)
        if state:
            self._student.restore(state)
            self._write_model()  # The run may have been killed between writing the two files.
            if self._progress.share_of(recipe) < 1:
                logger.info("Resuming from step {}.", self._progress.step)
            else:
                logger.warning("The run in {} is complete already: give more --minutes, or another --out.", folder)
        device = "GPU" if on_gpu else "CPU"
        logger.info("Training on the {} in {}, from {:,} games.", device, self._precision, len(training.games))

    def finish(self) -> Progress:
        progress, recipe, workers = self._progress, self._recipe, usable_cores()
        with (
            ThreadPoolExecutor(workers, "encode") as pool,
            closing(mapped_ahead(pool, self._batches.batch, itertools.count(progress.step), workers)) as batches,
            progress_bar("Training", 1000, 1000 * progress.share_of(recipe)) as advance,
        ):
            while progress.share_of(recipe) < 1:
                losses, due = [], progress.seconds + recipe.checkpoint_seconds
                while progress.seconds < due and (share := progress.share_of(recipe)) < 1:
                    losses.append(self._step(batches))
                    advance(1000 * (progress.share_of(recipe) - share))
                self._save({name: sum(each[name] for each in losses) / len(losses) for name in losses[0]})
        return progress

    def _step(self, batches: Iterator[Batch]) -> dict[str, float]:
        progress, began = self._progress, time.monotonic()
        batch, rate = next(batches), learning_rate(self._recipe, progress)
        waited = time.monotonic() - began
        losses = self._student.learn(batch, rate)
        if not math.isfinite(sum(losses.values())):
            raise GobotError("the loss is no longer finite: lower learning_rate. The last checkpoint is kept")
        # The first step is mostly compilation, which would eat a short run's time.
        if self._compiled:
            progress.seconds += time.monotonic() - began
            progress.seconds_waiting += waited
        progress.step, self._compiled = progress.step + 1, True
        return losses | {"learning_rate": rate}

    def _save(self, means: dict[str, float]) -> None:
        from gobot.training.curves import report

        progress, recipe, student = self._progress, self._recipe, self._student
        entry = means | {"step": progress.step, "positions": progress.step * self._batches.rows}
        if len(self._validation.games):
            entry["accuracy"] = top1_agreement(student.policy, self._validation, recipe.validation_positions)
        progress.history.append(entry)
        write_arrays(self._folder / CHECKPOINT_FILE, asdict(progress) | {"kind": self._kind()}, student.state())
        self._write_model()
        report(progress.history, self._folder)
        logger.info(
            "{positions:,} positions, {rate:,.0f} a second, {waiting:.0%} waiting for data. Loss {policy:.3f}{top1}.",
            rate=entry["positions"] / max(progress.seconds, 1e-3),
            waiting=progress.seconds_waiting / max(progress.seconds, 1e-3),
            top1=f", accuracy {entry['accuracy']:.1%}" if "accuracy" in entry else "",
            **entry,
        )

    def _write_model(self) -> None:
        from gobot.nets.graph import graph_weights

        network = Network(self._folder.resolve().name, self._recipe.architecture, graph_weights(self._student.graph))
        write_network(network, self._folder / MODEL_FILE)

    def _kind(self) -> dict[str, Any]:
        """What a checkpoint's arrays depend on. Only float16 adds variables, for scaling the loss."""
        return {
            "architecture": self._recipe.architecture.model_dump(mode="json"),
            "scaled": self._precision == "float16",
        }

    def _checkpoint(self) -> tuple[Progress, Weights]:
        path = self._folder / CHECKPOINT_FILE
        if not path.exists():
            if (self._folder / MODEL_FILE).exists():
                raise GobotError(f"{self._folder} holds a model, which this run would replace: choose another --out")
            return Progress(), {}
        header, state = read_arrays(path)
        if header.pop("kind", None) != self._kind():
            raise GobotError(f"{self._folder} holds a run of another architecture or precision: choose another --out")
        return Progress(**header), state

    def _new_student(self, first: Network | None, on_gpu: bool) -> "Student":
        import keras

        from gobot.nets.graph import POLICIES, build_graph, load_graph
        from gobot.training.student import Student

        keras.utils.set_random_seed(self._recipe.seed)
        policy = POLICIES[self._precision]
        graph = load_graph(first, policy) if first else build_graph(self._recipe.architecture, policy)
        return Student(graph, self._recipe, policy, on_gpu)


def _precision(recipe: Recipe, on_gpu: bool) -> str:
    if recipe.precision != "auto":
        return recipe.precision
    if on_gpu:
        return "bfloat16" if gpu_has_bfloat16() else "float16"
    return best_cpu_precision()


def _load_teacher(recipe: Recipe, on_gpu: bool) -> Evaluator | None:
    if recipe.teacher is None:
        return None
    model = find_model(recipe.teacher.model)
    if on_gpu:
        from gobot.nets.gpu import KerasEvaluator

        return KerasEvaluator(read_network(model), "auto", usable_cores(), _TEACHER_GPU_ROWS)
    from gobot.nets.cpu import CpuEvaluator

    return CpuEvaluator(model, "auto", usable_cores())
