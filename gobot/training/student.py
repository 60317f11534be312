"""A network in training: running it, taking a step, and its state as arrays."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

import keras
import numpy as np
from keras import ops

from gobot.engine.evaluator import NetInput, NetOutput
from gobot.nets.graph import Tensor, graph_weights
from gobot.nets.network import Weights
from gobot.training.targets import Batch

Losses = Callable[[NetOutput, Any], dict[str, Tensor]]
_FEWEST_COMPILED_ROWS = 16


class _Lesson(keras.Model):
    """Runs the graph on each board size of a batch, so that one step learns from them all."""

    def __init__(self, graph: keras.Model, losses: Losses, weights: Mapping[str, float], policy: str) -> None:
        super().__init__(name="lesson", dtype=policy, autocast=False)
        self.graph = graph
        self._losses_of, self._part_weights = losses, tuple(weights.values())
        self.parts = [keras.metrics.Mean(name=name) for name in weights]
        self.built = True

    def call(self, inputs: dict[str, Any]) -> dict[str, Any]:
        return {size: self.graph(each) for size, each in inputs.items()}

    def compute_loss(
        self, x: Any = None, y: Any = None, y_pred: Any = None, sample_weight: Any = None, training: bool = True
    ) -> Tensor:
        by_size = [self._losses_of(NetOutput(*y_pred[size]), y[size]) for size in y]
        total = 0.0
        for metric, weight in zip(self.parts, self._part_weights, strict=True):
            loss = ops.mean(ops.concatenate([losses[metric.name] for losses in by_size]))
            metric.update_state(loss)
            total += weight * loss
        return total


class Runner:
    """Runs a graph whose weights keep changing, which an export could not follow."""

    def __init__(self, graph: keras.Model, on_gpu: bool) -> None:
        self._graph = graph
        # On a CPU, TensorFlow's own convolutions are several times faster than XLA's.
        graph.jit_compile = self._compiled = on_gpu or keras.backend.backend() == "jax"

    def evaluate(self, inputs: NetInput) -> NetOutput:
        rows = len(inputs.planes)
        if self._compiled:  # XLA compiles each number of rows apart.
            padded = np.arange(max(_FEWEST_COMPILED_ROWS, 1 << (rows - 1).bit_length())) % rows
            inputs = NetInput(*(field[padded] for field in inputs))
        return NetOutput(*(output[:rows] for output in self._graph.predict_on_batch(inputs._asdict())))

    def weights(self) -> Weights:
        return graph_weights(self._graph)

    def assign(self, weights: Weights) -> None:
        for layer in self._graph.layers:
            for variable in layer.weights:
                variable.assign(weights[f"{layer.name}/{variable.name}"].astype(np.float32))


class Student(Runner):
    def __init__(
        self,
        graph: keras.Model,
        optimizer: keras.optimizers.Optimizer,
        losses: Losses,
        weights: Mapping[str, float],
        policy: str,
        on_gpu: bool,
    ) -> None:
        super().__init__(graph, on_gpu)
        self._lesson = _Lesson(graph, losses, weights, policy)
        self._lesson.compile(optimizer=optimizer, jit_compile=self._compiled)
        self._lesson.optimizer.build(graph.trainable_variables)

    def learn(self, batch: Batch, learning_rate: float) -> dict[str, float]:
        """Take one step, and return each part of the loss."""
        self._lesson.optimizer.learning_rate = learning_rate
        self._lesson.reset_metrics()
        inputs = {size: each._asdict() for size, (each, _) in batch.items()}
        targets = {size: tuple(each) for size, (_, each) in batch.items()}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Gradients do not exist")  # For the heads that a method leaves alone.
            losses = self._lesson.train_on_batch(inputs, targets, return_dict=True)
        return {part.name: float(losses[part.name]) for part in self._lesson.parts}

    def state(self) -> Weights:
        return {str(index): np.asarray(variable.numpy()) for index, variable in enumerate(self._variables())}

    def restore(self, state: Weights) -> None:
        for index, variable in enumerate(self._variables()):
            variable.assign(state[str(index)])

    def _variables(self) -> list[Any]:
        return [*self._graph.weights, *self._lesson.optimizer.variables]
