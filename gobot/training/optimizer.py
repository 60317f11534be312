"""Muon (Jordan and others, 2024), which learns a small network from far fewer positions than Adam does.

Keras's own Muon leaves convolutions to Adam.
"""

import math
from typing import Any

import keras
from keras import ops

from gobot.nets.graph import Tensor

_MOMENTUM, _ADAM_FIRST, _ADAM_SECOND, _EPSILON = 0.95, 0.9, 0.99, 1e-8
_NEWTON_SCHULZ, _ITERATIONS = (3.4445, -4.7750, 2.0315), 5
_ADAM_STEP_SIZE = 0.2
"""The root mean square of Adam's updates. Muon's are scaled to it, so that one learning rate serves both."""
_NARROWEST_MATRIX = 8


class Muon(keras.optimizers.Optimizer):
    """Orthogonalised momentum for weight matrices, and Adam for vectors and output layers."""

    def __init__(self, learning_rate: float, matrix_decay: float, policy_boost: float = 1.0) -> None:
        """`policy_boost` multiplies the learning rate of the policy head."""
        super().__init__(learning_rate=learning_rate, global_clipnorm=5.0, name="muon")
        self._matrix_decay, self._policy_boost = matrix_decay, policy_boost

    def build(self, variables: list[Any]) -> None:
        super().build(variables)
        self._means = [self.add_variable_from_reference(variable, "mean") for variable in variables]
        self._boosts = [self._policy_boost if variable.path.startswith("policy_") else 1.0 for variable in variables]
        self._squares = [
            None if _is_matrix(variable) else self.add_variable_from_reference(variable, "square")
            for variable in variables
        ]

    def update_step(self, gradient: Tensor, variable: Any, learning_rate: Tensor) -> None:
        index = self._get_variable_index(variable)
        mean, square = self._means[index], self._squares[index]
        if square is None:
            momentum = _MOMENTUM * mean + gradient
            self.assign(mean, momentum)
            step = _orthogonalised(_MOMENTUM * momentum + gradient) + self._matrix_decay * variable
        else:
            steps = ops.cast(self.iterations + 1, "float32")
            first = _ADAM_FIRST * mean + (1 - _ADAM_FIRST) * gradient
            second = _ADAM_SECOND * square + (1 - _ADAM_SECOND) * gradient * gradient
            self.assign(mean, first)
            self.assign(square, second)
            spread = ops.sqrt(second / (1 - ops.power(_ADAM_SECOND, steps))) + _EPSILON
            step = first / (1 - ops.power(_ADAM_FIRST, steps)) / spread
        self.assign_sub(variable, learning_rate * self._boosts[index] * step)


def _is_matrix(variable: Any) -> bool:
    return len(variable.shape) > 1 and variable.shape[-1] >= _NARROWEST_MATRIX


def _orthogonalised(update: Tensor) -> Tensor:
    matrix = ops.reshape(update, (-1, update.shape[-1]))
    rows, columns = matrix.shape
    matrix = matrix if rows >= columns else ops.transpose(matrix)
    matrix = matrix / (ops.sqrt(ops.sum(matrix * matrix)) + _EPSILON)
    linear, cubic, quintic = _NEWTON_SCHULZ
    for _ in range(_ITERATIONS):
        gram = ops.matmul(ops.transpose(matrix), matrix)
        matrix = linear * matrix + ops.matmul(matrix, cubic * gram + quintic * ops.matmul(gram, gram))
    matrix = matrix if rows >= columns else ops.transpose(matrix)
    return ops.reshape(matrix, update.shape) * (_ADAM_STEP_SIZE * math.sqrt(max(rows, columns)))
