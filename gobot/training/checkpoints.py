"""A run's folder: the checkpoint that it resumes from, its latest model, and a few earlier ones."""

import shutil
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from gobot.errors import GobotError
from gobot.files import replacing
from gobot.nets.network import MAX_WEIGHT_BYTES, read_arrays, write_arrays
from gobot.nets.store import MODEL_FILE
from gobot.training.method import Measures, Method, State

FORMAT_VERSION = 1
CHECKPOINT_FILE = "checkpoint.npz"
_SNAPSHOT_FOLDER = "snapshots"
_MOST_SNAPSHOTS = 6
_ROOM_FOR_HEADERS = 64 << 20


@dataclass
class Progress:
    step: int = 0
    positions: int = 0
    seconds: float = 0.0
    after: int = 0
    """The steps of the stage that this one began from."""
    history: list[Measures] = field(default_factory=list)


def snapshots(folder: Path) -> dict[int, Path]:
    """The models that a run has kept, by step, the earliest first."""
    files = (path for path in (folder / _SNAPSHOT_FOLDER).glob("*.npz") if path.stem.isdecimal())
    return dict(sorted((int(path.stem), path) for path in files))


def played_size(folder: Path) -> int | None:
    """The side of the board that a run learnt on, if it learnt by playing."""
    path = folder / CHECKPOINT_FILE
    return read_arrays(path)[0].get("kind", {}).get("size") if path.is_file() else None


class RunFolder:
    def __init__(self, path: Path, method_name: str) -> None:
        self.path, self._method_name = path, method_name

    def check_unclaimed_or_ours(self, kind: dict[str, Any] | None = None) -> tuple[dict[str, Any], State]:
        """Returns the checkpoint, which is empty for a new run."""
        if not (self.path / CHECKPOINT_FILE).exists():
            if (self.path / MODEL_FILE).exists():
                raise GobotError(f"{self.path} holds a model, which this run would replace: choose another --out")
            return {}, {}
        header, arrays = read_arrays(self.path / CHECKPOINT_FILE)
        if (found := header.pop("format", None)) != FORMAT_VERSION:
            raise GobotError(
                f"the checkpoint in {self.path} has format {found!r:.20}, and this gobot reads {FORMAT_VERSION}"
            )
        if header.pop("method") != self._method_name:
            raise GobotError(f"{self.path} holds a run of another method: choose another --out")
        if kind not in (header.pop("kind"), None):
            raise GobotError(
                f"{self.path} holds a run of another architecture, board size, precision, --from or labelled_games: "
                "choose another --out"
            )
        state: State = defaultdict(dict)
        for name, array in arrays.items():
            group, _, member = name.partition("/")
            state[group][member] = array
        return header, state

    def resume(self, method: Method, after: int) -> Progress:
        """A stage starts again if the one before it has been trained further."""
        header, state = self.check_unclaimed_or_ours(method.kind)
        if header.get("after") != after:
            for path in snapshots(self.path).values():
                path.unlink()
            method.write_model(self._snapshot(0))
            return Progress(after=after)
        method.restore(state)
        method.write_model(self.path / MODEL_FILE)  # The run may have been killed between writing the two files.
        return Progress(**header)

    def save(self, method: Method, progress: Progress) -> None:
        header = {"format": FORMAT_VERSION, "method": self._method_name, "kind": method.kind} | asdict(progress)
        arrays = {
            f"{group}/{name}": each for group, members in method.state().items() for name, each in members.items()
        }
        if sum(array.nbytes for array in arrays.values()) > MAX_WEIGHT_BYTES - _ROOM_FOR_HEADERS:
            raise GobotError(
                f"the checkpoint would be over the limit of {MAX_WEIGHT_BYTES >> 30} GiB. The last is kept"
            )
        write_arrays(self.path / CHECKPOINT_FILE, header, arrays)
        method.write_model(self.path / MODEL_FILE)
        with replacing(self._snapshot(progress.step)) as draft:
            shutil.copyfile(self.path / MODEL_FILE, draft)
        kept = snapshots(self.path)
        if len(steps := list(kept)) > _MOST_SNAPSHOTS:
            most_crowded = min(range(1, len(steps) - 1), key=lambda index: steps[index + 1] - steps[index - 1])
            kept[steps[most_crowded]].unlink()

    def _snapshot(self, step: int) -> Path:
        return self.path / _SNAPSHOT_FOLDER / f"{step}.npz"
