"""Merges the batches that several threads ask for at once, whichever games they are searching."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gobot.engine.evaluator import NetInput, NetOutput

_CALLS_AT_ONCE = 2
"""While one batch is on the device, the next is on its way there."""


@dataclass(eq=False)
class _Order:
    inputs: NetInput
    result: NetOutput | BaseException | None = None


class Merger:
    """Nothing waits for a batch to fill. Orders pile up while the device is busy, and then go together."""

    def __init__(self, run: Callable[[NetInput], NetOutput], most_rows: int) -> None:
        self._run, self._most_rows = run, most_rows
        self._waiting: list[_Order] = []
        self._calls = 0
        self._changed = threading.Condition(threading.Lock())

    def evaluate(self, inputs: NetInput) -> NetOutput:
        order = _Order(inputs)
        with self._changed:
            self._waiting.append(order)
            try:
                self._changed.wait_for(lambda: order.result is not None or self._is_next(order))
            except KeyboardInterrupt:
                self._waiting = [each for each in self._waiting if each is not order]
                self._changed.notify_all()
                raise
            batch = self._take() if order.result is None else []
        if batch:
            self._serve(batch)
        if isinstance(order.result, BaseException):
            raise order.result
        assert order.result is not None
        return order.result

    def _is_next(self, order: _Order) -> bool:
        return self._calls < _CALLS_AT_ONCE and self._waiting[:1] == [order]

    def _take(self) -> list[_Order]:
        batch = self._waiting[:1]
        rows, shape = len(batch[0].inputs.values), batch[0].inputs.planes.shape[1:]
        for order in self._waiting[1:]:
            if order.inputs.planes.shape[1:] == shape and rows + len(order.inputs.values) <= self._most_rows:
                batch.append(order)
                rows += len(order.inputs.values)
        self._waiting = [order for order in self._waiting if order not in batch]
        self._calls += 1
        self._changed.notify_all()
        return batch

    def _serve(self, batch: list[_Order]) -> None:
        results: list[NetOutput | BaseException]
        try:
            output = self._run(NetInput(*map(np.concatenate, zip(*(order.inputs for order in batch), strict=True))))
            ends = np.cumsum([len(order.inputs.values) for order in batch])[:-1]
            parts = (np.split(field, ends) for field in output if field is not None)
            results = [NetOutput(*fields) for fields in zip(*parts, strict=True)]
        except BaseException as error:
            results = [error] * len(batch)
        with self._changed:
            for order, result in zip(batch, results, strict=True):
                order.result = result
            self._calls -= 1
            self._changed.notify_all()
