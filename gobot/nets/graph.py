"""Each architecture, written once in backend-neutral Keras. Call `configure_keras` before importing this."""

import itertools
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from gobot.engine.evaluator import NetOutput
from gobot.engine.planes import GLOBALS, PLANES
from gobot.errors import GobotError
from gobot.nets.architecture import Architecture, Block
from gobot.nets.layers import (
    ACTIVATIONS,
    CHANNELS,
    DATA_FORMAT,
    POINTS,
    Attention,
    Flattened,
    GridToList,
    ListToGrid,
    PointNorm,
    ScaledActivation,
    over_root_mean_square,
)
from gobot.nets.layers import Tensor as Tensor
from gobot.nets.network import Network, Weights

POLICIES = {"float32": "float32", "float16": "mixed_float16", "bfloat16": "mixed_bfloat16"}
"""Keras's dtype policy for each precision."""
_TYPICAL_SIDE, _FULL_AREA = 14.0, 361.0
_ERROR_CURVES = {
    "softplus": ops.softplus,
    "root_of_softplus": lambda raw: ops.sqrt(ops.softplus(raw)),
    "softplus_of_half": lambda raw: ops.softplus(0.5 * raw),
}


def build_graph(architecture: Architecture, policy: str = "float32") -> keras.Model:
    """A model from {"planes", "values"} to those fields of NetOutput that it has, under a Keras dtype policy."""
    side, extras = architecture.only_side, architecture.extras
    inputs = {
        "planes": keras.Input((side, side, PLANES), dtype="uint8", name="planes"),
        "values": keras.Input((GLOBALS,), dtype="float32", name="values"),
    }
    builder = _Builder(architecture, policy)
    build = builder.mlp if architecture.kind == "mlp" else builder.residual
    logits, hidden, ownership, hopeful = build(ops.cast(inputs["planes"], "float32"), inputs["values"])
    outcome = builder.dense(hidden, 3, "value_outcome", bias=True, last=True)
    score = ops.cast(builder.dense(hidden, 3, "value_score", bias=True, last=True), "float32")
    score = ops.concatenate([score[:, :1], ops.softplus(score[:, 1:2]), score[:, 2:]], axis=1)
    errors = None
    if extras.errors != "none":
        raw = ops.cast(builder.dense(hidden, 2, "value_errors", bias=True, last=True), "float32")
        errors = _ERROR_CURVES[extras.errors](raw) * np.array(extras.error_units, np.float32)
    outputs = NetOutput(logits, outcome, score * np.array(extras.score_units, np.float32), ownership, errors, hopeful)
    return keras.Model(inputs, [ops.cast(output, "float32") for output in outputs if output is not None])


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


class _Builder:
    """Its networks return the policy, the value head's hidden layer, the ownership and any hopeful policy."""

    def __init__(self, architecture: Architecture, policy: str) -> None:
        self._shape, self._extras, self._policy = architecture, architecture.extras, policy
        self._activation = ACTIVATIONS[self._extras.activation]

    def residual(self, planes: Tensor, values: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        shape, extras = self._shape, self._extras
        area = ops.sum(planes[..., :1], axis=(1, 2))
        size = (ops.sqrt(area) - _TYPICAL_SIDE) * 0.1
        planes = planes if CHANNELS == 3 else ops.transpose(planes, (0, 3, 1, 2))
        trunk = self._conv(planes, shape.channels, shape.first_kernel, "first")
        trunk = self._add_to_points(trunk, self.dense(values, shape.channels, "globals"))
        if extras.metadata_hidden:
            hidden = 0.5 * ops.log(area / _FULL_AREA)
            for index, units in enumerate(extras.metadata_hidden):
                hidden = self._activation(self.dense(hidden, units, f"metadata{index}", bias=True))
            trunk = self._add_to_points(trunk, self.dense(hidden, shape.channels, "metadata"))
        trunk = self._stack(trunk, size, shape.stack, "block")
        if extras.last_norm != "none":
            axes = (CHANNELS,) if extras.last_norm == "point" else (1, 2, 3)
            trunk = over_root_mean_square(trunk, axes, extras.last_epsilon)
        trunk = self._activate(trunk, "trunk")
        logits, hopeful = self._policy_head(trunk, size)

        spatial = self._conv(trunk, extras.value_channels or shape.head_channels, 1, "value_spatial")
        spatial = self._activate(spatial, "value")
        mean = ops.mean(spatial, axis=POINTS)
        size = ops.cast(size, mean.dtype)
        summary = ops.concatenate([mean, mean * size, mean * (size * size - 0.1)], axis=1)
        hidden = self._activation(self.dense(summary, shape.value_hidden, "value_hidden", bias=True))
        return logits, hidden, self._per_point(spatial, "value_ownership"), hopeful

    def mlp(self, planes: Tensor, values: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        shape, area = self._shape, self._shape.board_size**2
        hidden = ops.concatenate([layers.Flatten()(planes), values], axis=1)
        for index in range(shape.blocks):
            hidden = ops.relu(self.dense(hidden, shape.channels, f"hidden{index}", bias=True))
        return (
            self.dense(hidden, area + 1, "policy_moves", bias=True, last=True),
            ops.relu(self.dense(hidden, shape.value_hidden, "value_hidden", bias=True)),
            self.dense(hidden, area, "value_ownership", bias=True, last=True),
            None,
        )

    def dense(self, features: Tensor, units: int, name: str, bias: bool = False, last: bool = False) -> Tensor:
        return layers.Dense(units, use_bias=bias, **self._options(name, last))(features)

    def _conv(self, features: Tensor, channels: int, kernel: int, name: str, last: bool = False) -> Tensor:
        options = self._options(name, last)
        return layers.Conv2D(channels, kernel, padding="same", data_format=DATA_FORMAT, use_bias=False, **options)(
            features
        )

    def _options(self, name: str, last: bool) -> dict[str, str]:
        # Each branch starts at zero, which keeps a deep net stable with no normalisation.
        return {"name": name, "dtype": self._policy, "kernel_initializer": "zeros" if last else "he_normal"}

    def _activate(self, features: Tensor, name: str) -> Tensor:
        return ScaledActivation(self._extras.activation, name=f"{name}_norm", dtype=self._policy)(features)

    def _stack(self, trunk: Tensor, size: Tensor, blocks: tuple[Block, ...], prefix: str) -> Tensor:
        for transformers, run in itertools.groupby(enumerate(blocks), lambda numbered: numbered[1].is_transformer):
            if transformers:
                points = GridToList(dtype=self._policy)(trunk)
                for index, block in run:
                    points = points + self._transformer(points, trunk, block, f"{prefix}{index}")
                trunk = ListToGrid(dtype=self._policy)(points, trunk)
            else:
                for index, block in run:
                    trunk = trunk + self._convolutions(trunk, size, block, f"{prefix}{index}")
        return trunk

    def _convolutions(self, trunk: Tensor, size: Tensor, block: Block, name: str) -> Tensor:
        kernel = 1 if block.kind == "nested" else 3
        entry = self._activate(trunk, f"{name}_entry")
        spatial = self._conv(entry, block.channels, kernel, f"{name}_spatial")
        if block.kind == "pooling":
            summary = self._summarise(entry, size, block.pooled, kernel, name)
            spatial = self._add_to_points(spatial, self.dense(summary, block.channels, f"{name}_summary"))
        middle = self._activate(self._stack(spatial, size, block.inner, f"{name}_"), f"{name}_middle")
        return self._conv(middle, trunk.shape[CHANNELS], kernel, f"{name}_exit", last=True)

    def _transformer(self, points: Tensor, grid: Tensor, block: Block, name: str) -> Tensor:
        entry = PointNorm(block.epsilon, name=f"{name}_norm", dtype=self._policy)(points)
        if block.kind == "attention":
            widths = {
                "queries": block.heads * block.channels,
                "keys": block.shared_heads * block.channels,
                "values": block.shared_heads * block.value_channels,
            }
            parts = [self.dense(entry, width, f"{name}_{role}") for role, width in widths.items()]
            middle = Attention(block, name=f"{name}_attention", dtype=self._policy)([*parts, grid])
        else:
            hidden, gate = (self.dense(entry, block.channels, f"{name}_{role}") for role in ("hidden", "gate"))
            middle = ops.silu(hidden) * gate
        return self.dense(middle, points.shape[2], f"{name}_exit", last=True)

    def _policy_head(self, trunk: Tensor, size: Tensor) -> tuple[Tensor, Tensor]:
        channels, extras = self._shape.head_channels, self._extras
        spatial = self._conv(trunk, channels, 1, "policy_spatial")
        summary = self._summarise(trunk, size, extras.policy_pooled or channels, 1, "policy")
        spatial = self._activate(
            self._add_to_points(spatial, self.dense(summary, channels, "policy_summary")), "policy"
        )
        if extras.pass_hidden:
            summary = self._activation(self.dense(summary, channels, "policy_pass_hidden", bias=True))

        def logits(name: str) -> Tensor:
            passing = self.dense(summary, 1, f"{name}_pass", last=True)
            return ops.concatenate([self._per_point(spatial, f"{name}_points"), passing], axis=1)

        return logits("policy"), logits("hopeful") if extras.hopeful_policy else None

    def _summarise(self, features: Tensor, size: Tensor, channels: int, kernel: int, name: str) -> Tensor:
        pooled = self._activate(self._conv(features, channels, kernel, f"{name}_pooled"), f"{name}_pooled")
        mean = ops.mean(pooled, axis=POINTS)
        return ops.concatenate([mean, mean * ops.cast(size, mean.dtype), ops.max(pooled, axis=POINTS)], axis=1)

    def _per_point(self, features: Tensor, name: str) -> Tensor:
        return Flattened(dtype=self._policy)(self._conv(features, 1, 1, name, last=True))

    @staticmethod
    def _add_to_points(spatial: Tensor, per_board: Tensor) -> Tensor:
        return spatial + ops.expand_dims(ops.expand_dims(per_board, POINTS[0]), POINTS[1])
