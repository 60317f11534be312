"""Each architecture, written once in backend-neutral Keras. Call `configure_keras` before importing this."""

from typing import Any, TypeAlias

import keras
import numpy as np
from keras import layers, ops

from gobot.engine.evaluator import NetOutput
from gobot.engine.planes import GLOBALS, PLANES
from gobot.errors import GobotError
from gobot.nets.network import Architecture, Network, Weights

Tensor: TypeAlias = Any
POLICIES = {"float32": "float32", "float16": "mixed_float16", "bfloat16": "mixed_bfloat16"}
"""Keras's dtype policy for each precision."""
_SCORE_UNIT = 20.0
_TYPICAL_SIDE = 14.0
# OpenVINO's convolutions take channels first. Given the other order, it spends a quarter of its time transposing.
_DATA_FORMAT = "channels_first" if keras.backend.backend() == "openvino" else "channels_last"
_CHANNELS, _POINTS = (1, (2, 3)) if _DATA_FORMAT == "channels_first" else (3, (1, 2))


def build_graph(architecture: Architecture, policy: str = "float32") -> keras.Model:
    """A model from {"planes", "values"} to the fields of NetOutput, computing under a Keras dtype policy."""
    side = architecture.only_side
    inputs = {
        "planes": keras.Input((side, side, PLANES), dtype="uint8", name="planes"),
        "values": keras.Input((GLOBALS,), dtype="float32", name="values"),
    }
    builder = _Builder(architecture, policy)
    build = builder.mlp if architecture.kind == "mlp" else builder.residual
    logits, hidden, ownership = build(ops.cast(inputs["planes"], "float32"), inputs["values"])
    outcome = builder.dense(hidden, 3, "value_outcome", bias=True, last=True)
    score = ops.cast(builder.dense(hidden, 3, "value_score", bias=True, last=True), "float32")
    score = _SCORE_UNIT * ops.concatenate([score[:, :1], ops.softplus(score[:, 1:2]), score[:, 2:]], axis=1)
    outputs = NetOutput(logits, outcome, score, ownership)
    return keras.Model(inputs, [ops.cast(output, "float32") for output in outputs])


def load_graph(network: Network, policy: str = "float32") -> keras.Model:
    graph = build_graph(network.architecture, policy)
    variables = _named_variables(graph)
    shapes = {name: array.shape for name, array in network.weights.items()}
    if shapes != {name: tuple(variable.shape) for name, variable in variables.items()}:
        raise GobotError(f"cannot load the model {network.name}: its weights do not fit its architecture")
    for name, variable in variables.items():
        variable.assign(network.weights[name])
    return graph


def graph_weights(graph: keras.Model) -> Weights:
    return {name: np.asarray(variable.numpy()) for name, variable in _named_variables(graph).items()}


def _named_variables(graph: keras.Model) -> dict[str, Any]:
    return {f"{layer.name}/{variable.name}": variable for layer in graph.layers for variable in layer.weights}


def _along_channels(vector: Tensor) -> Tensor:
    return ops.reshape(vector, [-1 if axis == _CHANNELS else 1 for axis in range(4)])


class _ScaledRelu(layers.Layer):
    """Stands where a batch normalisation would. Statistics of a batch would differ from one board size to the next."""

    def build(self, shape: tuple[int, ...]) -> None:
        self.scale = self.add_weight(shape=(shape[_CHANNELS],), initializer="ones", name="scale")
        self.shift = self.add_weight(shape=(shape[_CHANNELS],), initializer="zeros", name="shift")

    def call(self, features: Tensor) -> Tensor:
        return ops.relu(features * _along_channels(self.scale) + _along_channels(self.shift))

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape


class _ListPoints(layers.Layer):
    """Flatten would write the number of points into an export, which serves every board size."""

    def call(self, grid: Tensor) -> Tensor:
        return ops.reshape(grid, (ops.shape(grid)[0], -1))

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int | None, ...]:
        return shape[0], None


class _Builder:
    def __init__(self, architecture: Architecture, policy: str) -> None:
        self._shape, self._policy = architecture, policy

    def residual(self, planes: Tensor, values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        shape = self._shape
        size = (ops.sqrt(ops.sum(planes[..., :1], axis=(1, 2))) - _TYPICAL_SIDE) * 0.1
        planes = planes if _CHANNELS == 3 else ops.transpose(planes, (0, 3, 1, 2))
        trunk = self._conv(planes, shape.channels, shape.first_kernel, "first")
        trunk = self._add_to_points(trunk, self.dense(values, shape.channels, "globals"))
        for index in range(shape.blocks):
            trunk = trunk + self._block(trunk, size, f"block{index}", index in shape.pooling_blocks)
        trunk = self._activate(trunk, "trunk")

        spatial = self._conv(trunk, shape.head_channels, 1, "policy_spatial")
        summary = self._summarise(trunk, size, shape.head_channels, 1, "policy")
        spatial = self._add_to_points(spatial, self.dense(summary, shape.head_channels, "policy_summary"))
        points = self._per_point(self._activate(spatial, "policy"), "policy_points")
        logits = ops.concatenate([points, self.dense(summary, 1, "policy_pass", last=True)], axis=1)

        spatial = self._activate(self._conv(trunk, shape.head_channels, 1, "value_spatial"), "value")
        mean = ops.mean(spatial, axis=_POINTS)
        size = ops.cast(size, mean.dtype)
        summary = ops.concatenate([mean, mean * size, mean * (size * size - 0.1)], axis=1)
        hidden = ops.relu(self.dense(summary, shape.value_hidden, "value_hidden", bias=True))
        return logits, hidden, self._per_point(spatial, "value_ownership")

    def mlp(self, planes: Tensor, values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        shape, area = self._shape, self._shape.board_size**2
        hidden = ops.concatenate([layers.Flatten()(planes), values], axis=1)
        for index in range(shape.blocks):
            hidden = ops.relu(self.dense(hidden, shape.channels, f"hidden{index}", bias=True))
        return (
            self.dense(hidden, area + 1, "policy_moves", bias=True, last=True),
            ops.relu(self.dense(hidden, shape.value_hidden, "value_hidden", bias=True)),
            self.dense(hidden, area, "value_ownership", bias=True, last=True),
        )

    def dense(self, features: Tensor, units: int, name: str, bias: bool = False, last: bool = False) -> Tensor:
        return layers.Dense(units, use_bias=bias, **self._options(name, last))(features)

    def _conv(self, features: Tensor, channels: int, kernel: int, name: str, last: bool = False) -> Tensor:
        options = self._options(name, last)
        return layers.Conv2D(channels, kernel, padding="same", data_format=_DATA_FORMAT, use_bias=False, **options)(
            features
        )

    def _options(self, name: str, last: bool) -> dict[str, str]:
        # Each branch starts at zero, which keeps a deep net stable with no normalisation.
        return {"name": name, "dtype": self._policy, "kernel_initializer": "zeros" if last else "he_normal"}

    def _activate(self, features: Tensor, name: str) -> Tensor:
        return _ScaledRelu(name=f"{name}_norm", dtype=self._policy)(features)

    def _block(self, trunk: Tensor, size: Tensor, name: str, pooling: bool) -> Tensor:
        shape = self._shape
        channels = shape.channels - shape.pooled_channels if pooling else shape.channels
        entry = self._activate(trunk, f"{name}_entry")
        spatial = self._conv(entry, channels, 3, f"{name}_spatial")
        if pooling:
            summary = self._summarise(entry, size, shape.pooled_channels, 3, name)
            spatial = self._add_to_points(spatial, self.dense(summary, channels, f"{name}_summary"))
        return self._conv(self._activate(spatial, f"{name}_middle"), shape.channels, 3, f"{name}_exit", last=True)

    def _summarise(self, features: Tensor, size: Tensor, channels: int, kernel: int, name: str) -> Tensor:
        pooled = self._activate(self._conv(features, channels, kernel, f"{name}_pooled"), f"{name}_pooled")
        mean = ops.mean(pooled, axis=_POINTS)
        return ops.concatenate([mean, mean * ops.cast(size, mean.dtype), ops.max(pooled, axis=_POINTS)], axis=1)

    def _per_point(self, features: Tensor, name: str) -> Tensor:
        return _ListPoints(dtype=self._policy)(self._conv(features, 1, 1, name, last=True))

    @staticmethod
    def _add_to_points(spatial: Tensor, per_board: Tensor) -> Tensor:
        return spatial + ops.expand_dims(ops.expand_dims(per_board, _POINTS[0]), _POINTS[1])
