"""What the methods that train a network have in common."""

import importlib.util
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from gobot.agents.q_models import read_q_file
from gobot.errors import GobotError
from gobot.files import sha256_of
from gobot.nets.libraries import best_cpu_precision, configure_keras, gpu_has_bfloat16, training_backend
from gobot.nets.network import Network, Weights, write_network
from gobot.nets.runtime import check_playable, use_gpu
from gobot.nets.store import find_model, read_network
from gobot.training.checkpoints import RunFolder
from gobot.training.method import FIRST_STAGE, Job, Method, State
from gobot.training.recipe import NetworkRecipe

if TYPE_CHECKING:
    from gobot.training.student import Runner

R = TypeVar("R", bound=NetworkRecipe)
_EXTRA_PACKAGES = ("matplotlib", "tensorboard")


def require_train_extra() -> str:
    backend = training_backend()
    if backend is None or not all(importlib.util.find_spec(package) for package in _EXTRA_PACKAGES):
        raise GobotError("training needs the `train` extra: pip install tensorflow tensorboard matplotlib")
    return backend


class NetworkMethod(Method, Generic[R]):
    def __init__(self, recipe: R, job: Job, side: int | None = None, **kind: Any) -> None:
        """`side` is that of the board which the method plays on, if it plays. A run must keep to it, and to `kind`."""
        configure_keras(require_train_extra())
        if job.start and (found := read_q_file(find_model(job.start))) and found.table is not None:
            raise GobotError(f"{job.start} is a table, and --from takes a network")
        self._first = read_network(find_model(job.start)) if job.start else None
        self._recipe = recipe.overridden({"architecture": self._first.architecture}) if self._first else recipe
        self._job, self._on_gpu = job, use_gpu(job.device)
        self._precision = _precision(recipe, self._on_gpu)
        self.positions = recipe.batch_size
        self.summary = f"on the {'GPU' if self._on_gpu else 'CPU'} in {self._precision}"
        # Only float16 adds variables, for scaling the loss.
        scaled = self._precision == "float16"
        self.kind = {
            "architecture": self._recipe.architecture.model_dump(mode="json", exclude_defaults=True),
            "scaled": scaled,
            **kind,
        }
        # A first stage may go on learning, which the trainer sees to.
        if job.start and Path(job.start) != job.folder / FIRST_STAGE:
            self.kind["from"] = sha256_of(find_model(job.start))
        if side:
            check_playable(self._recipe.architecture.only_side, side, side)
            self.kind["size"] = side
        # Now, since what follows takes seconds, or with a teacher minutes.
        RunFolder(job.folder, recipe.method).check_unclaimed_or_ours(self.kind)

    def _enrol(
        self, losses: str, weights: Mapping[str, float], trains: Callable[[str], bool] | None = None, **muon: Any
    ) -> None:
        """Make the student. `losses` is a function of gobot.training.losses, and `trains` picks layers by name."""
        import keras

        from gobot.training import losses as functions
        from gobot.training.optimizer import Muon
        from gobot.training.student import Student

        keras.utils.set_random_seed(self._recipe.seed)
        graph = self._new_graph()
        if trains:
            for layer in graph.layers:
                layer.trainable = trains(layer.name)
        optimizer = Muon(self._recipe.learning_rate, self._recipe.weight_decay, **muon)
        self._student = Student(graph, optimizer, getattr(functions, losses), weights, self._policy(), self._on_gpu)

    def _twin(self) -> "Runner":
        """Another network of the student's shape, which learns nothing."""
        from gobot.training.student import Runner

        twin = Runner(self._new_graph(), self._on_gpu)
        twin.assign(self._student.weights())
        return twin

    def state(self) -> State:
        return {"student": self._student.state()}

    def restore(self, state: State) -> None:
        self._student.restore(state["student"])

    def write_model(self, path: Path) -> None:
        write_network(self._network(self._student.weights()), path)

    def _network(self, weights: Weights) -> Network:
        return Network(self._job.folder.resolve().name, self._recipe.architecture, weights)

    def _policy(self) -> str:
        from gobot.nets.graph import POLICIES

        return POLICIES[self._precision]

    def _new_graph(self) -> Any:
        from gobot.nets.graph import build_graph, load_graph

        policy = self._policy()
        return load_graph(self._first, policy) if self._first else build_graph(self._recipe.architecture, policy)


def _precision(recipe: NetworkRecipe, on_gpu: bool) -> str:
    if recipe.precision != "auto":
        return recipe.precision
    if on_gpu:
        return "bfloat16" if gpu_has_bfloat16() else "float16"
    return best_cpu_precision()
