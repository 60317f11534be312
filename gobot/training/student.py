"""A network in training: its loss, its optimiser, and its state as arrays."""

from typing import Any

import keras
import numpy as np
from keras import ops

from gobot.engine.evaluator import SCORE_MEAN, NetInput, NetOutput
from gobot.engine.jit import Array
from gobot.nets.graph import Tensor
from gobot.nets.network import Weights
from gobot.training.batches import UNKNOWN_STDEV, Batch, Targets
from gobot.training.optimizer import Muon
from gobot.training.recipe import Recipe

LOSS_PARTS = ("policy", "outcome", "score", "ownership")
_HUBER_POINTS = 2.0
_STDEV_PER_MEAN_ERROR = 1.25


class _Lesson(keras.Model):
    """Runs the graph on each board size of a batch, so that one step learns from them all."""

    def __init__(self, graph: keras.Model, recipe: Recipe, policy: str) -> None:
        super().__init__(name="lesson", dtype=policy, autocast=False)
        self.graph = graph
        self._loss_weights = recipe.loss
        self.parts = [keras.metrics.Mean(name=name) for name in LOSS_PARTS]
        self.built = True

    def call(self, inputs: dict[str, Any]) -> dict[str, Any]:
        return {size: self.graph(each) for size, each in inputs.items()}

    def compute_loss(
        self, x: Any = None, y: Any = None, y_pred: Any = None, sample_weight: Any = None, training: bool = True
    ) -> Tensor:
        by_size = [_losses(NetOutput(*y_pred[size]), Targets(**y[size])) for size in y]
        total = 0.0
        for metric, rows in zip(self.parts, zip(*by_size, strict=True), strict=True):
            loss = ops.mean(ops.concatenate(rows))
            metric.update_state(loss)
            total += getattr(self._loss_weights, metric.name) * loss
        return total


def _losses(output: NetOutput, target: Targets) -> list[Tensor]:
    # A record gives one score. The spread that the net should expect is then its own error.
    error = ops.stop_gradient(ops.abs(target.score - output.score))[:, SCORE_MEAN, None]
    unknown = ops.logical_and(target.score == UNKNOWN_STDEV, np.array([False, True, False]))
    miss = ops.abs(ops.where(unknown, _STDEV_PER_MEAN_ERROR * error, target.score) - output.score)
    huber = ops.where(miss < _HUBER_POINTS, miss * miss / (2 * _HUBER_POINTS), miss - _HUBER_POINTS / 2)
    ownership = ops.binary_crossentropy((1 + target.ownership) / 2, 2 * output.ownership, from_logits=True)
    return [
        -ops.sum(target.policy * ops.log_softmax(output.policy), axis=1),
        -ops.sum(target.outcome * ops.log_softmax(output.outcome), axis=1),
        target.counted * ops.mean(huber, axis=1),
        target.counted * ops.mean(ownership, axis=1),
    ]


class Student:
    def __init__(self, graph: keras.Model, recipe: Recipe, policy: str, on_gpu: bool) -> None:
        self.graph = graph
        self._lesson = _Lesson(graph, recipe, policy)
        # On a CPU, TensorFlow's own convolutions are several times faster than XLA's.
        compiled = on_gpu or keras.backend.backend() == "jax"
        self._lesson.compile(optimizer=Muon(recipe.learning_rate, recipe.weight_decay), jit_compile=compiled)
        self._lesson.optimizer.build(graph.trainable_variables)

    def learn(self, batch: Batch, learning_rate: float) -> dict[str, float]:
        """Take one step, and return each part of the loss."""
        self._lesson.optimizer.learning_rate = learning_rate
        self._lesson.reset_metrics()
        inputs = {size: each._asdict() for size, (each, _) in batch.items()}
        targets = {size: each._asdict() for size, (_, each) in batch.items()}
        losses = self._lesson.train_on_batch(inputs, targets, return_dict=True)
        return {name: float(losses[name]) for name in LOSS_PARTS}

    def policy(self, inputs: NetInput) -> Array:
        return NetOutput(*self._lesson.predict_on_batch({"any": inputs._asdict()})["any"]).policy

    def state(self) -> Weights:
        return {str(index): np.asarray(variable.numpy()) for index, variable in enumerate(self._variables())}

    def restore(self, state: Weights) -> None:
        for index, variable in enumerate(self._variables()):
            variable.assign(state[str(index)])

    def _variables(self) -> list[Any]:
        return [*self.graph.weights, *self._lesson.optimizer.variables]
