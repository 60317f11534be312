"""Reads KataGo's `.bin.gz` files: layers in a fixed order, each a few words and then blocks of float32."""

import gzip
import math
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gobot.errors import GobotError
from gobot.nets.network import MAX_WEIGHT_BYTES, Architecture, BadModel, Network, Weights

SUPPORTED_VERSION = 8
_LONGEST_WORD = 200
_FLOATS_MARK = b"@BIN@"
_SCORE_OUTPUTS = 3
FOREIGN = "it is neither a KataGo .bin.gz network nor one trained by gobot"


class _Unreadable(Exception):
    pass


def read_katago_network(path: Path) -> Network:
    try:
        with gzip.open(path) as stream:
            return _Reader(stream).network()
    except EOFError:
        raise BadModel(path, "the file is cut short; download it again") from None
    except (gzip.BadGzipFile, zlib.error):
        raise BadModel(path, "the file is damaged; download it again") from None
    except OSError as error:
        raise BadModel(path, str(error.strerror)) from None
    except _Unreadable as error:
        raise BadModel(path, str(error)) from None
    except (ValueError, GobotError):
        raise BadModel(path, FOREIGN) from None


class _Reader:
    def __init__(self, stream: gzip.GzipFile) -> None:
        self._stream = stream
        self._weights: Weights = {}

    def network(self) -> Network:
        name, version = self._word(), int(self._word())
        if version != SUPPORTED_VERSION:
            raise _Unreadable(f"it is a KataGo network of version {version}, and gobot reads {SUPPORTED_VERSION}")
        self._word(), self._word()
        blocks, channels, _, _, _, pooled_channels = self._header(6)
        self._conv("first")
        self._dense("globals")
        pooling_blocks = [index for index in range(blocks) if self._block(f"block{index}")]
        self._norm("trunk")
        self._heads()
        # Only at the end of the stream does gzip check the checksum.
        if self._stream.read(_LONGEST_WORD).strip():
            raise ValueError
        shape = {
            "blocks": blocks,
            "channels": channels,
            "pooling_blocks": pooling_blocks,
            "pooled_channels": pooled_channels,
            "first_kernel": self._weights["first/kernel"].shape[0],
            "head_channels": self._weights["policy_spatial/kernel"].shape[-1],
            "value_hidden": self._weights["value_hidden/kernel"].shape[-1],
        }
        return Network(name, Architecture.checked(shape, name), self._weights)

    def _block(self, name: str) -> bool:
        kind, _ = self._word(), self._word()
        if kind not in ("ordinary_block", "gpool_block"):
            raise _Unreadable(f"it has a kind of block, {kind[:40]!a}, that gobot does not know")
        self._norm(f"{name}_entry")
        self._conv(f"{name}_spatial")
        if kind == "gpool_block":
            self._pooling(name)
        self._norm(f"{name}_middle")
        self._conv(f"{name}_exit")
        return kind == "gpool_block"

    def _pooling(self, name: str) -> None:
        self._conv(f"{name}_pooled")
        self._norm(f"{name}_pooled")
        self._dense(f"{name}_summary")

    def _heads(self) -> None:
        self._word()
        self._conv("policy_spatial")
        self._pooling("policy")
        self._norm("policy")
        self._conv("policy_points")
        self._dense("policy_pass")
        self._word()
        self._conv("value_spatial")
        self._norm("value")
        self._dense("value_hidden", bias=True)
        self._word()
        self._dense("value_outcome", bias=True)
        self._dense("value_score", bias=True)
        for role in ("value_score/kernel", "value_score/bias"):
            self._weights[role] = self._weights[role][..., :_SCORE_OUTPUTS]
        self._conv("value_ownership")

    def _conv(self, name: str) -> None:
        *shape, row_dilation, col_dilation = self._header(6)
        if (row_dilation, col_dilation) != (1, 1):
            raise _Unreadable("it has dilated convolutions, which gobot does not run")
        self._weights[f"{name}/kernel"] = self._floats(*shape)

    def _dense(self, name: str, bias: bool = False) -> None:
        self._weights[f"{name}/kernel"] = self._floats(*self._header(2))
        if bias:
            self._weights[f"{name}/bias"] = self._floats(*self._header(1))

    def _norm(self, name: str) -> None:
        """A batch normalisation, folded into a scale and a shift, and the ReLU after it."""
        (channels,) = self._header(1)
        epsilon, has_scale, has_bias = float(self._word()), int(self._word()), int(self._word())
        mean, variance = self._floats(channels), self._floats(channels)
        scale = (self._floats(channels) if has_scale else 1) / np.sqrt(variance + np.float32(epsilon))
        self._weights[f"{name}_norm/scale"] = scale
        self._weights[f"{name}_norm/shift"] = (self._floats(channels) if has_bias else 0) - mean * scale
        self._word()

    def _header(self, numbers: int) -> list[int]:
        self._word()
        return [int(self._word()) for _ in range(numbers)]

    def _floats(self, *shape: int) -> NDArray[Any]:
        size = 4 * math.prod(shape)
        if min(shape) < 1:
            raise ValueError
        if self._stream.tell() + size > MAX_WEIGHT_BYTES:
            raise _Unreadable(f"it unpacks to over the limit of {MAX_WEIGHT_BYTES >> 30} GiB")
        if self._first_byte() + self._read(len(_FLOATS_MARK) - 1) != _FLOATS_MARK:
            raise _Unreadable("its weights are text; use the .bin.gz file of this network")
        floats = np.frombuffer(self._read(size), "<f4").reshape(shape)
        if not np.isfinite(floats).all():
            raise _Unreadable("some weights are not finite numbers")
        return floats

    def _word(self) -> str:
        word = self._first_byte()
        while not (byte := self._read(1)).isspace():
            word += byte
            if len(word) > _LONGEST_WORD:
                raise ValueError
        return word.decode("ascii")

    def _first_byte(self) -> bytes:
        for _ in range(_LONGEST_WORD):
            if not (byte := self._read(1)).isspace():
                return byte
        raise ValueError

    def _read(self, size: int) -> bytes:
        data = self._stream.read(size)
        if len(data) < size:
            raise EOFError if self._weights else ValueError
        return data
