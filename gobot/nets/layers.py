"""The layers that Keras lacks. Call `configure_keras` before importing this."""

from collections.abc import Callable
from typing import Any, TypeAlias

import keras
from keras import layers, ops

from gobot.nets.architecture import Block

Tensor: TypeAlias = Any
# OpenVINO's convolutions take channels first. Given the other order, it spends a quarter of its time transposing.
DATA_FORMAT = "channels_first" if keras.backend.backend() == "openvino" else "channels_last"
CHANNELS, POINTS = (1, (2, 3)) if DATA_FORMAT == "channels_first" else (3, (1, 2))


def _mish(features: Tensor) -> Tensor:
    if len(features.shape) == 4:
        return features * ops.tanh(ops.softplus(features))
    # OpenVINO recognises the form above, and then fails to compile it between two dense layers.
    return features * (1 - 2 / (ops.square(1 + ops.exp(features)) + 1))


ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {"relu": ops.relu, "mish": _mish, "silu": ops.silu}


class _KeepsShape(layers.Layer):
    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape


class ScaledActivation(_KeepsShape):
    """Stands where a batch normalisation would. Statistics of a batch would differ from one board size to the next."""

    def __init__(self, activation: str, **options: str) -> None:
        super().__init__(**options)
        self._activate = ACTIVATIONS[activation]

    def build(self, shape: tuple[int, ...]) -> None:
        self.scale = self.add_weight(shape=(shape[CHANNELS],), initializer="ones", name="scale")
        self.shift = self.add_weight(shape=(shape[CHANNELS],), initializer="zeros", name="shift")

    def call(self, features: Tensor) -> Tensor:
        along_channels = [-1 if axis == CHANNELS else 1 for axis in range(4)]
        return self._activate(
            features * ops.reshape(self.scale, along_channels) + ops.reshape(self.shift, along_channels)
        )


def over_root_mean_square(features: Tensor, axes: tuple[int, ...], epsilon: float) -> Tensor:
    wide = ops.cast(features, "float32")  # The squares would overflow float16.
    return ops.cast(wide / ops.sqrt(ops.mean(wide * wide, axis=axes, keepdims=True) + epsilon), features.dtype)


class PointNorm(_KeepsShape):
    """For a list of points."""

    def __init__(self, epsilon: float, **options: str) -> None:
        super().__init__(**options)
        self._epsilon = epsilon

    def build(self, shape: tuple[int, ...]) -> None:
        self.scale = self.add_weight(shape=(shape[-1],), initializer="ones", name="scale")

    def call(self, points: Tensor) -> Tensor:
        return over_root_mean_square(points, (2,), self._epsilon) * self.scale


class Flattened(layers.Layer):
    """Keras's own would write the number of points into an export, which serves every board size."""

    def call(self, grid: Tensor) -> Tensor:
        return ops.reshape(grid, (ops.shape(grid)[0], -1))

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int | None, ...]:
        return shape[0], None


class GridToList(layers.Layer):
    """To [batch, point, channel]."""

    def call(self, grid: Tensor) -> Tensor:
        channels_last = ops.moveaxis(grid, CHANNELS, 3)
        return ops.reshape(channels_last, (ops.shape(grid)[0], -1, grid.shape[CHANNELS]))

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int | None, ...]:
        return shape[0], None, shape[CHANNELS]


class ListToGrid(layers.Layer):
    def call(self, points: Tensor, grid: Tensor) -> Tensor:
        shape = ops.shape(grid)
        return ops.moveaxis(
            ops.reshape(points, (shape[0], *(shape[axis] for axis in POINTS), points.shape[2])), 3, CHANNELS
        )

    def compute_output_shape(self, points_shape: tuple[int, ...], grid_shape: tuple[int, ...]) -> tuple[int, ...]:
        return grid_shape


class Attention(layers.Layer):
    """Among a list of points. Each pair of a query's or key's channels is rotated by where on `grid` its point lies."""

    def __init__(self, block: Block, **options: str) -> None:
        super().__init__(**options)
        self._block = block
        if block.rotary:
            shape = (block.shared_heads, block.channels // 2, 2)
            self.frequencies = self.add_weight(shape=shape, initializer="zeros", name="frequencies", autocast=False)

    def call(self, parts: list[Tensor]) -> Tensor:
        queries, keys, values, grid = parts
        block, batch = self._block, ops.shape(queries)[0]
        group = block.heads // block.shared_heads

        def by_head(points: Tensor, heads: int) -> Tensor:
            return ops.transpose(ops.reshape(points, (batch, -1, heads, points.shape[2] // heads)), (0, 2, 1, 3))

        def for_each_head(shared: Tensor) -> Tensor:
            return ops.take(shared, [head // group for head in range(block.heads)], axis=1) if group > 1 else shared

        queries, keys = by_head(queries, block.heads), by_head(keys, block.shared_heads)
        if block.rotary:
            angles = self._angles(grid)
            queries, keys = self._rotated(queries, for_each_head(angles)), self._rotated(keys, angles)
        scores = ops.matmul(queries * block.channels**-0.5, ops.transpose(for_each_head(keys), (0, 1, 3, 2)))
        mixed = ops.matmul(ops.softmax(scores), for_each_head(by_head(values, block.shared_heads)))
        return ops.reshape(ops.transpose(mixed, (0, 2, 1, 3)), (batch, -1, block.heads * block.value_channels))

    def compute_output_shape(self, shapes: list[tuple[int, ...]]) -> tuple[int | None, ...]:
        return shapes[0][0], None, self._block.heads * self._block.value_channels

    def _angles(self, grid: Tensor) -> Tensor:
        """[1, shared head, point, channel]. They depend on the board's shape alone, so they compile to constants."""
        rows, cols = (ops.cast(ops.arange(ops.shape(grid)[axis], dtype="int32"), "float32") for axis in POINTS)
        pairs = [channel // 2 for channel in range(self._block.channels)]
        rates = ops.reshape(ops.take(self.frequencies, pairs, axis=1), (-1, 1, 1, len(pairs), 2))
        angles = rates[..., 0] * ops.reshape(cols, (1, 1, -1, 1)) + rates[..., 1] * ops.reshape(rows, (1, -1, 1, 1))
        return ops.reshape(angles, (1, self._block.shared_heads, -1, len(pairs)))

    def _rotated(self, heads: Tensor, angles: Tensor) -> Tensor:
        channels = range(self._block.channels)
        partners = ops.take(heads, [channel ^ 1 for channel in channels], axis=3)
        sines = ops.sin(angles) * ops.convert_to_tensor([1.0 if channel & 1 else -1.0 for channel in channels])
        return heads * ops.cast(ops.cos(angles), heads.dtype) + partners * ops.cast(sines, heads.dtype)
