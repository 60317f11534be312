"""Carries a model to a worker that may be on another machine."""

import hashlib
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gobot.files import cache_dir, replacing
from gobot.nets.export import graph_path
from gobot.nets.tuning import Tuning


@dataclass(frozen=True)
class Parcel:
    digest: str
    content: bytes = field(repr=False, compare=False)

    @classmethod
    def of(cls, model: Path) -> "Parcel":
        content = model.read_bytes()
        return cls(hashlib.sha256(content).hexdigest()[:24], content)

    def unpacked(self) -> Path:
        path = _path(self.digest)
        if not path.exists():
            with replacing(path) as draft:
                draft.write_bytes(self.content)
        return path


def discard(digest: str) -> None:
    """Remove a model that will not play again from this machine's cache, with its export and its tuning."""
    with suppress(FileNotFoundError):  # It never came here, or another worker was first.
        graph = graph_path(_path(digest))
        shutil.rmtree(Tuning(graph).folder, ignore_errors=True)
        for file in (*graph.parent.glob(f"{graph.stem}.*"), _path(digest)):
            file.unlink(missing_ok=True)


def _path(digest: str) -> Path:
    return cache_dir() / "parcels" / digest
