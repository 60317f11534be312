"""Runs the Keras graph itself, compiled by XLA. Call `configure_keras` before importing this."""

import threading
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from loguru import logger

from gobot.engine.evaluator import NO_TRAITS, NetInput, NetOutput, Traits
from gobot.errors import GobotError
from gobot.nets.graph import POLICIES, load_graph
from gobot.nets.merging import Merger
from gobot.nets.network import Network
from gobot.nets.runtime import check_playable, joined

_BATCH_SHAPES = (16, 64, 128)
"""XLA compiles each shape apart, so a batch is padded to one of these."""


class KerasEvaluator:
    """While one batch is on the GPU, the other lanes and games build the next."""

    games_at_once = 8

    def __init__(
        self,
        network: Network,
        precision: str,
        lanes: int,
        batch_shapes: tuple[int, ...] = _BATCH_SHAPES,
        traits: Traits = NO_TRAITS,
    ) -> None:
        if precision != "auto" and precision not in POLICIES:
            raise GobotError(f"precision {precision} is not available here: choose auto, {', '.join(POLICIES)}")
        self.lanes, self.traits = lanes, traits
        self._network, self._batch_shapes, self._may_widen = network, batch_shapes, precision == "auto"
        self._merger = Merger(self._run_padded, batch_shapes[-1])
        self._compiling = threading.Lock()
        self._load("float16" if precision == "auto" else precision)

    @property
    def description(self) -> str:
        return f"Keras ({keras.backend.backend()}) on the GPU in {self._precision}, {self.lanes} threads"

    def batch_size(self, width: int, height: int) -> int:
        return self._batch_shapes[-1]

    def prepare(self, width: int, height: int) -> None:
        if (width, height) in self._prepared:
            return
        check_playable(self._network.architecture.only_side, width, height)
        with self._compiling:
            if (width, height) not in self._prepared:
                logger.info("Compiling the network for {}x{} on the GPU.", width, height)
                for rows in self._batch_shapes:
                    self._run(NetInput.blank(rows, width, height)._asdict())
                self._prepared.add((width, height))

    def tune(self, width: int, height: int) -> str:
        self.evaluate(NetInput.blank(1, width, height))
        self.prepare(width, height)
        return self._precision

    def evaluate(self, inputs: NetInput) -> NetOutput:
        rows, height, width, _ = inputs.planes.shape
        most = self._batch_shapes[-1]
        if rows > most:
            return joined([self.evaluate(inputs.rows(start, start + most)) for start in range(0, rows, most)])
        self.prepare(width, height)
        return self._merger.evaluate(inputs)

    def _load(self, precision: str) -> None:
        self._run, self._precision = _compiled(load_graph(self._network, POLICIES[precision])), precision
        self._prepared: set[tuple[int, int]] = set()

    def _run_padded(self, inputs: NetInput) -> NetOutput:
        rows, height, width, _ = inputs.planes.shape
        padded = NetInput.blank(next(shape for shape in self._batch_shapes if shape >= rows), width, height)
        padded.planes[:rows], padded.values[:rows] = inputs
        run = self._run
        output = NetOutput(*(np.array(field[:rows]) for field in run(padded._asdict())))
        if not self._may_widen or np.isfinite(output.policy.sum() + output.outcome.sum() + output.score.sum()):
            return output
        with self._compiling:
            if self._precision != "float32":
                logger.warning("This network overflows float16, so it runs in float32 from now on.")
                self._load("float32")
        return output if run is self._run else self._run_padded(inputs)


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
