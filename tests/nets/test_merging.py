import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from gobot.engine.evaluator import NetInput, NetOutput
from gobot.nets.merging import Merger


def order(number):
    inputs = NetInput.blank(1 + number % 3, *[9 if number % 4 else 5] * 2)
    inputs.values[:] = number
    return inputs


def test_orders_that_pile_up_go_together_and_each_gets_its_own_rows():
    calls, device, everyone = [], threading.Lock(), threading.Barrier(72)

    def run(inputs):
        with device:
            calls.append(len(inputs.values))
            time.sleep(0.03)
        if (inputs.values == 77).any():
            raise MemoryError
        return NetOutput(*[inputs.values + inputs.planes.shape[1] / 100] * 4)

    def evaluate(inputs):
        everyone.wait()
        return merger.evaluate(inputs)

    merger = Merger(run, 16)
    with ThreadPoolExecutor(72) as pool:
        for number, output in enumerate(pool.map(evaluate, map(order, range(72)))):
            np.testing.assert_allclose(output.score, order(number).values + (0.09 if number % 4 else 0.05), rtol=1e-6)
    assert max(calls) <= 16
    assert len(calls) < 36
    with pytest.raises(MemoryError):
        merger.evaluate(order(77))
    assert len(merger.evaluate(order(1)).policy) == 2
