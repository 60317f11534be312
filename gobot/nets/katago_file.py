"""Reads the layers of KataGo's networks, which come in a fixed order that depends on the file's version."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gobot.engine.evaluator import Traits
from gobot.nets.architecture import Architecture
from gobot.nets.human_profile import AREA_INPUT, strongest_profile
from gobot.nets.katago_stream import Stream, Unreadable, opened
from gobot.nets.network import Network, Weights

OLDEST_VERSION, NEWEST_VERSION = 8, 17
_SCORE_OUTPUTS, _ERROR_OUTPUTS = slice(0, 3), slice(4, 6)
_DEEPEST_NESTING = 4


def read_katago_network(path: Path) -> Network:
    with opened(path) as stream:
        return _Reader(stream).network()


def read_katago_traits(path: Path) -> Traits:
    with opened(path) as stream:
        return Traits(knows_advantage=True, assumes_suicide=_Preamble.read(stream).assumes_suicide)


@dataclass(frozen=True)
class _Preamble:
    name: str
    version: int
    units: list[float]
    """Of the score's mean, its deviation and the lead, and of the two squared errors."""
    has_metadata: bool
    assumes_suicide: bool

    @classmethod
    def read(cls, stream: Stream) -> "_Preamble":
        name, version = stream.word(), int(stream.word())
        if not OLDEST_VERSION <= version <= NEWEST_VERSION:
            raise Unreadable(
                f"it is a KataGo network of version {version}, and gobot reads {OLDEST_VERSION} to {NEWEST_VERSION}"
            )
        stream.numbers(2)
        units = [20.0, 20.0, 20.0, 0.25, 30.0] if version > 9 else [20.0, 20.0, 20.0, 1.0, 100.0]
        if version >= 13:
            given = [float(stream.word()) for _ in range(7)]
            units = given[1:4] + given[5:]
        metadata, assumes_suicide, *spare = stream.numbers(8) if version >= 15 else (0, 0)
        _refuse_unknown(metadata > 1, *spare)
        return cls(name, version, units, bool(metadata), bool(assumes_suicide))


def _refuse_unknown(*flags: int) -> None:
    if any(flags):
        raise Unreadable("it uses an option of a newer KataGo, which gobot does not know")


class _Reader:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._preamble = _Preamble.read(stream)
        self._version = self._preamble.version
        self._weights: Weights = {}
        self._extras: dict[str, Any] = {}

    def network(self) -> Network:
        blocks, channels, *_ = self._stream.header(6)
        has_rms_norm, *spare = self._stream.numbers(6) if self._version >= 15 else (0,)
        _refuse_unknown(has_rms_norm > 1, *spare)
        self._conv("first")
        self._dense("globals")
        if self._preamble.has_metadata:
            self._metadata()
        self._extras["stack"] = [self._block(f"block{index}", 0) for index in range(blocks)]
        self._last_rms_norm() if has_rms_norm else self._norm("trunk")
        shape = {
            "blocks": blocks,
            "channels": channels,
            "first_kernel": self._weights["first/kernel"].shape[0],
            "head_channels": self._policy_head(),
            "value_hidden": self._value_head(),
            "extras": self._extras,
        }
        self._stream.expect_end()
        return Network(self._preamble.name, Architecture.checked(shape, self._preamble.name), self._weights)

    def _metadata(self) -> None:
        """A network that imitates people is told who is playing. Of that, only the board's area varies here."""
        self._stream.header(1)
        first = self._dense("metadata0", bias=True)
        self._activation()
        second = self._dense("metadata1", bias=True)
        self._activation()
        self._dense("metadata")
        kernel = self._weights["metadata0/kernel"]
        self._weights["metadata0/bias"] = self._weights["metadata0/bias"] + strongest_profile() @ kernel
        self._weights["metadata0/kernel"] = kernel[AREA_INPUT, None]
        self._extras["metadata_hidden"] = [first, second]

    def _block(self, name: str, nesting: int) -> dict[str, Any]:
        kind = self._stream.word()
        if kind in ("ordinary_block", "gpool_block"):
            self._stream.header(0)
            self._norm(f"{name}_entry")
            block = {"kind": "plain", "channels": self._conv(f"{name}_spatial")}
            if kind == "gpool_block":
                block |= {"kind": "pooling", "pooled": self._pooling(name)}
        elif kind == "nested_bottleneck_block" and nesting < _DEEPEST_NESTING:
            (count,) = self._stream.header(1)
            self._norm(f"{name}_entry")
            block = {"kind": "nested", "channels": self._conv(f"{name}_spatial")}
            block["inner"] = [self._block(f"{name}_{index}", nesting + 1) for index in range(count)]
        elif kind == "transformer_attention_block":
            return self._attention(name)
        elif kind == "transformer_ffn_block":
            return self._feed_forward(name)
        else:
            raise Unreadable(f"it has a kind of block, {kind[:40]!a}, that gobot does not know")
        self._norm(f"{name}_middle")
        self._conv(f"{name}_exit")
        return block

    def _attention(self, name: str) -> dict[str, Any]:
        heads, shared_heads, channels, value_channels, rotary, learnt = self._stream.header(6)
        if shared_heads < 1 or heads % shared_heads or (rotary and channels % 2):
            raise ValueError
        epsilon = self._point_norm(name)
        for role in ("queries", "keys", "values", "exit"):
            self._dense(f"{name}_{role}")
        if rotary and learnt:
            self._weights[f"{name}_attention/frequencies"] = self._stream.floats(*self._stream.header(3))
        elif rotary:
            self._stream.word()
            frequencies = _fixed_frequencies(float(self._stream.word()), channels)
            self._weights[f"{name}_attention/frequencies"] = np.stack([frequencies] * shared_heads)
        sizes = {"channels": channels, "heads": heads, "shared_heads": shared_heads, "value_channels": value_channels}
        return {"kind": "attention", "rotary": bool(rotary), "epsilon": epsilon, **sizes}

    def _feed_forward(self, name: str) -> dict[str, Any]:
        _, channels, gated = self._stream.header(3)
        if not gated:
            raise Unreadable("it has feed-forward blocks with no gate, which gobot does not run")
        epsilon = self._point_norm(name)
        for role in ("hidden", "gate", "exit"):
            self._dense(f"{name}_{role}")
        return {"kind": "feed_forward", "channels": channels, "epsilon": epsilon}

    def _pooling(self, name: str) -> int:
        channels = self._conv(f"{name}_pooled")
        self._norm(f"{name}_pooled")
        self._dense(f"{name}_summary")
        return channels

    def _policy_head(self) -> int:
        _refuse_unknown(*self._stream.header(4 if self._version >= 17 else 0)[1:])
        channels = self._conv("policy_spatial")
        self._extras["policy_pooled"] = self._pooling("policy")
        self._norm("policy")
        self._conv("policy_points")
        if self._version >= 15:
            self._dense("policy_pass_hidden", bias=True)
            self._activation()
        self._dense("policy_pass")
        hopeful = self._version >= 12 and not self._preamble.has_metadata
        self._extras |= {"pass_hidden": self._version >= 15, "hopeful_policy": hopeful}
        # Any further channels predict each move's value, which no search uses.
        for part in ("points", "pass"):
            kernel = self._weights[f"policy_{part}/kernel"]
            self._weights[f"policy_{part}/kernel"] = kernel[..., :1]
            if hopeful:
                self._weights[f"hopeful_{part}/kernel"] = kernel[..., 1:2]
        return channels

    def _value_head(self) -> int:
        _refuse_unknown(*self._stream.header(3 if self._version >= 17 else 0))
        self._extras["value_channels"] = self._conv("value_spatial")
        self._norm("value")
        hidden = self._dense("value_hidden", bias=True)
        self._activation()
        self._dense("value_outcome", bias=True)
        self._dense("value_score", bias=True)
        self._conv("value_ownership")
        for role in ("kernel", "bias"):
            outputs = self._weights[f"value_score/{role}"]
            self._weights[f"value_score/{role}"] = outputs[..., _SCORE_OUTPUTS]
            if self._version >= 9:
                self._weights[f"value_errors/{role}"] = outputs[..., _ERROR_OUTPUTS]
        units = self._preamble.units
        self._extras |= {"score_units": units[:3], "error_units": [math.sqrt(unit) for unit in units[3:]]}
        if self._version >= 9:
            later = "softplus_of_half" if self._version >= 14 else "root_of_softplus"
            self._extras["errors"] = "softplus" if self._version == 9 else later
        return hidden

    def _conv(self, name: str) -> int:
        *shape, row_dilation, col_dilation = self._stream.header(6)
        if (row_dilation, col_dilation) != (1, 1):
            raise Unreadable("it has dilated convolutions, which gobot does not run")
        self._weights[f"{name}/kernel"] = self._stream.floats(*shape)
        return shape[-1]

    def _dense(self, name: str, bias: bool = False) -> int:
        shape = self._stream.header(2)
        self._weights[f"{name}/kernel"] = self._stream.floats(*shape)
        if bias:
            self._weights[f"{name}/bias"] = self._stream.floats(*self._stream.header(1))
        return shape[-1]

    def _norm(self, name: str) -> None:
        """A batch normalisation, folded into a scale and a shift, and the activation after it."""
        stream = self._stream
        (channels,), epsilon, (has_scale, has_bias) = stream.header(1), float(stream.word()), stream.numbers(2)
        mean, variance = stream.floats(channels), stream.floats(channels)
        scale = (stream.floats(channels) if has_scale else 1) / np.sqrt(variance + np.float32(epsilon))
        self._weights[f"{name}_norm/scale"] = scale
        self._weights[f"{name}_norm/shift"] = (stream.floats(channels) if has_bias else 0) - mean * scale
        self._activation()

    def _point_norm(self, name: str) -> float:
        (channels,), epsilon = self._stream.header(1), float(self._stream.word())
        self._weights[f"{name}_norm/scale"] = self._stream.floats(channels)
        return epsilon

    def _last_rms_norm(self) -> None:
        stream = self._stream
        (channels,), epsilon, (whole_board, groups) = stream.header(1), float(stream.word()), stream.numbers(2)
        _refuse_unknown(groups)
        self._weights["trunk_norm/scale"], self._weights["trunk_norm/shift"] = (
            stream.floats(channels),
            stream.floats(channels),
        )
        self._extras |= {"last_norm": "board" if whole_board else "point", "last_epsilon": epsilon}
        self._activation()

    def _activation(self) -> None:
        self._stream.word()
        kind = self._stream.word().removeprefix("ACTIVATION_").lower() if self._version >= 11 else "relu"
        if kind not in ("relu", "mish", "silu") or self._extras.setdefault("activation", kind) != kind:
            raise Unreadable(f"it has an activation, {kind[:40]!a}, that gobot does not run, or not beside the others")


def _fixed_frequencies(base: float, channels: int) -> Any:
    """For each pair of channels, its turn for each column and row. The first half of the pairs follow the row."""
    if not 0 < base < math.inf:
        raise ValueError
    pairs, by_row = np.arange(channels // 2), channels // 4
    rates = base ** (-2 * np.where(pairs < by_row, pairs, pairs - by_row) / (channels // 2))
    return np.stack([rates * (pairs >= by_row), rates * (pairs < by_row)], axis=1).astype(np.float32)
