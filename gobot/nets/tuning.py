"""What is known of a network's precisions on this CPU, as kept in the user's cache."""

from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from gobot.nets.export import cache_key, read_graph
from gobot.nets.libraries import cpu_identity
from gobot.nets.worker import run_worker

_SOURCES = ("quantizing", "samples", "trials", "tuning")


class Errors(BaseModel):
    """Mean differences from float32."""

    policy: float
    """The Kullback-Leibler divergence, in nats."""
    winrate: float
    score: float
    ownership: float


MOST_ERRORS = Errors(policy=0.02, winrate=0.03, score=1.5, ownership=0.02)


class Trial(BaseModel):
    precision: str
    seconds: float
    """Of one core, for one position."""
    errors: Errors
    same_move: float

    @property
    def faults(self) -> list[str]:
        return [name for name, most in MOST_ERRORS if not getattr(self.errors, name) <= most]


class Verdict(BaseModel):
    trials: list[Trial]
    failures: dict[str, str] = {}
    """The precisions that this network could not be run in, and why."""

    @property
    def precision(self) -> str:
        faithful = [trial for trial in self.trials if not trial.faults]
        return min(faithful, key=lambda trial: trial.seconds).precision if faithful else "float32"


class Tuning:
    def __init__(self, graph: Path) -> None:
        self.graph = graph

    @cached_property
    def folder(self) -> Path:
        # A cache may be copied to another kind of machine, in a disk image.
        return self.graph.parent / f"{self.graph.stem}-{cache_key(cpu_identity(), _SOURCES, ['nncf'])}"

    @property
    def int8_path(self) -> Path:
        return self.folder / "int8.xml"

    def verdict_path(self, width: int, height: int) -> Path:
        return self.folder / f"{width}x{height}.json"

    def verdict(self, width: int, height: int) -> Verdict | None:
        try:
            return Verdict.model_validate_json(self.verdict_path(width, height).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def verdicts(self) -> dict[str, Verdict]:
        sizes = sorted(tuple(map(int, path.stem.split("x"))) for path in self.folder.glob("[0-9]*x*[0-9].json"))
        return {f"{width}x{height}": found for width, height in sizes if (found := self.verdict(width, height))}

    def int8_graph(self, wait: bool = False) -> Any:
        """None if the network is not calibrated, unless `wait` has that done now."""
        if (graph := read_graph(self.int8_path)) or not wait:
            return graph
        self.run()
        return read_graph(self.int8_path)

    def run(self, *size: int) -> None:
        """Calibrate the network for int8, and judge each precision on a board of this width and height, if given."""
        run_worker("gobot.nets.trials", "tune the network", self.graph, *size)
