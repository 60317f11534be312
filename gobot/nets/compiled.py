"""An exported graph, compiled by OpenVINO for one board size and one precision."""

import queue
from typing import Any

import numpy as np

from gobot.engine.evaluator import NetInput, NetOutput
from gobot.engine.planes import GLOBALS, PLANES
from gobot.nets.libraries import openvino_core
from gobot.nets.runtime import joined

# An int8 graph says for itself which layers are whole numbers. The rest of it stays in float32.
_OPENVINO_TYPES = {"float32": "f32", "bfloat16": "bf16", "float16": "f16", "int8": "f32"}
_MOST_COPIED_BYTES = 8 << 20


class _Request:
    """An inference request, with its buffers as arrays."""

    def __init__(self, compiled: Any) -> None:
        self._request = compiled.create_infer_request()
        self._planes, self._values = (self._request.get_tensor(name).data for name in NetInput._fields)
        self._outputs = [self._request.get_output_tensor(index).data for index in range(len(compiled.outputs))]

    def run(self, inputs: NetInput) -> NetOutput:
        self._planes[:], self._values[:] = inputs
        self._request.infer(share_outputs=True)
        return NetOutput(*map(np.array, self._outputs))


class CompiledGraph:
    """Each thread runs the whole network on one position, which beats splitting a batch among threads."""

    def __init__(self, graph: Any, width: int, height: int, precision: str, threads: int) -> None:
        self.precision = precision
        graph = graph.clone()
        graph.reshape({"planes": [1, height, width, PLANES], "values": [1, GLOBALS]})
        weights = sum(node.get_byte_size() for node in graph.get_ops() if node.get_type_name() == "Constant")
        # A model with several streams runs on threads of its own, and handing over costs a seventh of the speed on 9x9.
        copies, streams = (threads, 1) if threads * weights <= _MOST_COPIED_BYTES else (1, threads)
        options = {
            "INFERENCE_PRECISION_HINT": _OPENVINO_TYPES[precision],
            "NUM_STREAMS": streams,
            "INFERENCE_NUM_THREADS": streams,
            # Two processes would pin themselves to the same cores.
            "ENABLE_CPU_PINNING": False,
        }
        self._idle: queue.SimpleQueue[_Request] = queue.SimpleQueue()
        for _ in range(copies):
            compiled = openvino_core().compile_model(graph, "CPU", options)
            for _ in range(streams):
                self._idle.put(_Request(compiled))

    def evaluate(self, inputs: NetInput) -> NetOutput:
        if (rows := len(inputs.values)) > 1:
            return joined([self.evaluate(inputs.rows(row, row + 1)) for row in range(rows)])
        request = self._idle.get()
        try:
            return request.run(inputs)
        finally:
            self._idle.put(request)
