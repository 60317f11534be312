"""What the trainer needs from a way of learning."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gobot.nets.network import Weights
from gobot.training.dataset import Dataset

FIRST_STAGE = "first-stage"
"""Within a run's folder, where a recipe of two stages keeps the first."""
Measures = dict[str, float]
State = dict[str, Weights]
"""Arrays, in named groups."""


@dataclass(frozen=True)
class Job:
    """What the command line adds to a recipe."""

    folder: Path
    records: Dataset | None = None
    start: str | None = None
    """A model whose weights and architecture a new run begins with."""
    device: str = "auto"
    cluster: str | None = None

    def within(self, name: str) -> "Job":
        return replace(self, folder=self.folder / name)


class Step(NamedTuple):
    number: int
    share: float
    """Of the run, done before this step."""
    learning_rate: float
    rng: np.random.Generator
    """Depends on the seed and the number alone, so a resumed run repeats nothing."""


class Method(ABC):
    kind: dict[str, Any]
    """What the arrays of its state depend on."""
    summary: str
    """Such as "on the CPU in bfloat16"."""
    positions = 0
    """How many the last step learnt from."""

    @abstractmethod
    def learn(self, step: Step) -> Measures:
        """Take one step. What it returns is averaged from one checkpoint to the next."""

    def measure(self, finished: bool) -> Measures:
        """Called before each checkpoint."""
        return {}

    @abstractmethod
    def state(self) -> State: ...

    @abstractmethod
    def restore(self, state: State) -> None: ...

    @abstractmethod
    def write_model(self, path: Path) -> None: ...

    def close(self) -> None:  # noqa: B027
        """Release threads and processes."""
