"""A network as plain data, and gobot's own file for it."""

import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from gobot.engine.values import MAX_SIDE, MIN_SIDE
from gobot.errors import GobotError
from gobot.files import replacing
from gobot.settings import AnyCase, Settings

FORMAT_VERSION = 1
MAX_WEIGHT_BYTES = 2 << 30
_HEADER = "header"

Width = Annotated[int, Field(ge=1, le=4096)]
Weights = dict[str, NDArray[Any]]
"""By layer and role, such as "block0_first/kernel"."""


class BadModel(GobotError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"cannot load the model {path}: {reason}")


class Architecture(Settings):
    kind: Annotated[Literal["residual", "mlp"], AnyCase] = "residual"
    blocks: int = Field(6, ge=1, le=128)
    """Residual blocks, or an MLP's hidden layers."""
    channels: Width = 64
    pooling_blocks: tuple[int, ...] = ()
    """The blocks, counted from 0, in which `pooled_channels` are summarised over the whole board."""
    pooled_channels: Width = 16
    first_kernel: Literal[3, 5] = 3
    head_channels: Width = 32
    value_hidden: Width = 64
    board_size: int = Field(19, ge=MIN_SIDE, le=MAX_SIDE)
    """The one size that an MLP plays."""

    @model_validator(mode="after")
    def _pooling_fits(self) -> Self:
        if not set(self.pooling_blocks) <= set(range(self.blocks)):
            raise ValueError(f"pooling_blocks must be from 0 to {self.blocks - 1}")
        if self.pooling_blocks and self.pooled_channels >= self.channels:
            raise ValueError("pooled_channels must be fewer than channels")
        return self

    @property
    def only_side(self) -> int | None:
        return self.board_size if self.kind == "mlp" else None


@dataclass(frozen=True)
class Network:
    name: str
    architecture: Architecture
    weights: Weights

    @property
    def parameters(self) -> int:
        return sum(array.size for array in self.weights.values())


def write_network(network: Network, path: Path) -> None:
    """Weights are kept in float16, which halves the file at no cost in play."""
    header = {"format": FORMAT_VERSION, "name": network.name, "architecture": network.architecture.model_dump()}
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
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, MemoryError):
        raise BadModel(path, "it is cut short, or was not written by gobot") from None
