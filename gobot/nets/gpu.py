"""Runs the Keras graph itself, compiled by XLA. Call `configure_keras` before importing this."""

import threading
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from loguru import logger

from gobot.engine.evaluator import NetInput, NetOutput
from gobot.errors import GobotError
from gobot.nets.graph import POLICIES, load_graph
from gobot.nets.network import Network
from gobot.nets.runtime import check_playable, joined

_BATCH_SHAPES = (16, 128)
"""XLA compiles each shape apart, so a batch is padded to one of these."""


class KerasEvaluator:
    """While one lane's batch is on the GPU, the others build theirs."""

    def __init__(
        self, network: Network, precision: str, lanes: int, batch_shapes: tuple[int, ...] = _BATCH_SHAPES
    ) -> None:
        precision = "float16" if precision == "auto" else precision
        if precision not in POLICIES:
            raise GobotError(f"precision {precision} is not available here: choose auto, {', '.join(POLICIES)}")
        self.lanes = lanes
        self.description = f"Keras ({keras.backend.backend()}) on the GPU in {precision}, {lanes} threads"
        self._only_side, self._batch_shapes = network.architecture.only_side, batch_shapes
        self._run = _compiled(load_graph(network, POLICIES[precision]))
        self._prepared: set[tuple[int, int]] = set()
        self._compiling = threading.Lock()

    def batch_size(self, width: int, height: int) -> int:
        return self._batch_shapes[-1]

    def prepare(self, width: int, height: int) -> None:
        if (width, height) in self._prepared:
            return
        check_playable(self._only_side, width, height)
        with self._compiling:
            if (width, height) not in self._prepared:
                logger.info("Compiling the network for {}x{} on the GPU.", width, height)
                for rows in self._batch_shapes:
                    self._run(NetInput.blank(rows, width, height)._asdict())
                self._prepared.add((width, height))

    def evaluate(self, inputs: NetInput) -> NetOutput:
        rows, height, width, _ = inputs.planes.shape
        most = self._batch_shapes[-1]
        if rows > most:
            return joined([self.evaluate(inputs.rows(start, start + most)) for start in range(0, rows, most)])
        self.prepare(width, height)
        padded_rows = next(shape for shape in self._batch_shapes if shape >= rows)
        if padded_rows > rows:
            padded = NetInput.blank(padded_rows, width, height)
            padded.planes[:rows], padded.values[:rows] = inputs
            inputs = padded
        return NetOutput(*(np.array(output[:rows]) for output in self._run(inputs._asdict())))


def _compiled(graph: keras.Model) -> Callable[[dict[str, Any]], list[Any]]:
    """`predict_on_batch` would do, but it gathers every variable anew on each call, and is not safe across threads."""
    if keras.backend.backend() == "jax":
        import jax

        state = [variable.value for variable in graph.trainable_variables]
        forward = jax.jit(lambda weights, inputs: graph.stateless_call(weights, [], inputs)[0])
        return lambda inputs: jax.device_get(forward(state, inputs))
    import tensorflow

    traced = tensorflow.function(graph, jit_compile=True, autograph=False)
    return lambda inputs: [output.numpy() for output in traced(inputs)]
