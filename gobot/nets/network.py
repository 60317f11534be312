"""A network as plain data, and gobot's own file for it."""

import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gobot.errors import GobotError
from gobot.files import replacing
from gobot.nets.architecture import Architecture as Architecture

FORMAT_VERSION = 1
MAX_WEIGHT_BYTES = 2 << 30
_HEADER = "header"

Weights = dict[str, NDArray[Any]]
"""By layer and role, such as "block0_first/kernel"."""


class BadModel(GobotError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"cannot load the model {path}: {reason}")


@dataclass(frozen=True)
class Network:
    name: str
    architecture: Architecture
    weights: Weights

    @property
    def parameters(self) -> int:
        return sum(array.size for array in self.weights.values())


def write_network(network: Network, path: Path, notes: dict[str, Any] | None = None) -> None:
    """Weights are kept in float16, which halves the file at no cost in play."""
    header = {"format": FORMAT_VERSION, "name": network.name, "architecture": network.architecture.model_dump()}
    header |= notes or {}
    write_arrays(path, header, {name: array.astype(np.float16) for name, array in network.weights.items()}, True)


def read_own_network(path: Path) -> Network:
    header, weights = read_arrays(path)
    if header.get("format") != FORMAT_VERSION:
        raise BadModel(path, f"its format is {header.get('format')!r:.20}, and this gobot reads {FORMAT_VERSION}")
    if not all(array.dtype.kind == "f" and np.isfinite(array).all() for array in weights.values()):
        raise BadModel(path, "some weights are not finite numbers")
    architecture = Architecture.checked(header.get("architecture"), str(path))
    return Network(str(header.get("name")), architecture, {name: a.astype(np.float32) for name, a in weights.items()})


def write_arrays(path: Path, header: dict[str, Any], arrays: Weights, compress: bool = False) -> None:
    save: Any = np.savez_compressed if compress else np.savez
    with replacing(path) as draft:
        save(draft, **{_HEADER: np.array(json.dumps(header))}, **arrays)


def read_arrays(path: Path) -> tuple[dict[str, Any], Weights]:
    """Reads numbers and JSON alone, so nothing in the file can run."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_WEIGHT_BYTES:
                raise BadModel(path, f"it unpacks to over the limit of {MAX_WEIGHT_BYTES >> 30} GiB")
        with np.load(path, allow_pickle=False) as arrays:
            header = dict(json.loads(str(arrays[_HEADER])))
            return header, {name: np.asarray(arrays[name]) for name in arrays.files if name != _HEADER}
    except OSError as error:
        raise BadModel(path, error.strerror or str(error)) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, RuntimeError, MemoryError):
        raise BadModel(path, "it is cut short, or was not written by gobot") from None
