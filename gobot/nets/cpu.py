"""Runs an exported graph on the CPU with OpenVINO."""

import queue
import threading
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np

from gobot.engine.evaluator import NetInput, NetOutput
from gobot.engine.planes import GLOBALS, PLANES
from gobot.errors import GobotError
from gobot.nets.export import exported_graph
from gobot.nets.libraries import best_cpu_precision, cpu_precisions, import_openvino
from gobot.nets.runtime import check_playable, joined

_OPENVINO_TYPES = {"float32": "f32", "bfloat16": "bf16", "float16": "f16"}
_SIZES_KEPT = 12


class _Request:
    """An inference request, with its buffers as arrays."""

    def __init__(self, compiled: Any) -> None:
        self._request = compiled.create_infer_request()
        self._planes, self._values = (self._request.get_tensor(name).data for name in NetInput._fields)
        self._outputs = [self._request.get_output_tensor(index).data for index in range(len(NetOutput._fields))]

    def run(self, inputs: NetInput) -> NetOutput:
        self._planes[:], self._values[:] = inputs
        self._request.infer(share_outputs=True)
        return NetOutput(*map(np.array, self._outputs))


class CpuEvaluator:
    """Each thread runs the whole network on one position, which beats splitting a batch among threads."""

    def __init__(self, model: Path, precision: str, threads: int) -> None:
        self._core = import_openvino().Core()
        native = cpu_precisions()
        if precision == "auto":
            precision = best_cpu_precision()
        if precision not in native:
            raise GobotError(f"precision {precision} is not available here: choose auto, {', '.join(native)}")
        self.lanes = threads
        self.description = f"OpenVINO on the CPU in {precision}, {threads} thread{'s' * (threads > 1)}"
        self._options = {
            "INFERENCE_PRECISION_HINT": _OPENVINO_TYPES[precision],
            "NUM_STREAMS": threads,
            "INFERENCE_NUM_THREADS": threads,
            # Two processes would pin themselves to the same cores.
            "ENABLE_CPU_PINNING": False,
        }
        self._graph = self._read(model)
        side = self._graph.input("planes").partial_shape[1]
        self._only_side = side.get_length() if side.is_static else None
        self._idle: OrderedDict[tuple[int, int], queue.SimpleQueue[_Request]] = OrderedDict()
        self._compiling = threading.Lock()

    def batch_size(self, width: int, height: int) -> int:
        return 1

    def prepare(self, width: int, height: int) -> None:
        self._requests(width, height)

    def evaluate(self, inputs: NetInput) -> NetOutput:
        rows, height, width, _ = inputs.planes.shape
        if rows > 1:
            return joined([self.evaluate(inputs.rows(row, row + 1)) for row in range(rows)])
        idle = self._requests(width, height)
        request = idle.get()
        try:
            return request.run(inputs)
        finally:
            idle.put(request)

    def _read(self, model: Path) -> Any:
        graph = exported_graph(model)
        try:
            return self._core.read_model(graph)
        except RuntimeError:  # Something has cleaned or damaged the cache.
            graph.unlink(missing_ok=True)
            return self._core.read_model(exported_graph(model))

    def _requests(self, width: int, height: int) -> "queue.SimpleQueue[_Request]":
        if idle := self._idle.get((width, height)):
            return idle
        check_playable(self._only_side, width, height)
        with self._compiling:
            idle = self._idle.get((width, height)) or self._compile(width, height)
            self._idle[width, height] = idle
            if len(self._idle) > _SIZES_KEPT:
                self._idle.popitem(last=False)
            return idle

    def _compile(self, width: int, height: int) -> "queue.SimpleQueue[_Request]":
        graph = self._graph.clone()
        graph.reshape({"planes": [1, height, width, PLANES], "values": [1, GLOBALS]})
        compiled = self._core.compile_model(graph, "CPU", self._options)
        idle: queue.SimpleQueue[_Request] = queue.SimpleQueue()
        for _ in range(self.lanes):
            idle.put(_Request(compiled))
        return idle
