"""Runs a network on the CPU, in the best precision known so far for each board size."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from loguru import logger

from gobot.engine.evaluator import NetInput, NetOutput
from gobot.engine.threads import in_background
from gobot.engine.values import USUAL_SIDES
from gobot.errors import GobotError
from gobot.nets.compiled import CompiledGraph
from gobot.nets.export import exported_graph, only_side_of, read_graph
from gobot.nets.libraries import cpu_precisions
from gobot.nets.runtime import check_playable
from gobot.nets.store import read_traits
from gobot.nets.tuning import Tuning

Size = tuple[int, int]
_USUAL_SIZES = {(side, side) for side in USUAL_SIDES}
_UNUSUAL_SIZES_KEPT = 9
_SECONDS_WORTH_TUNING = 10.0


class _Untuned(CompiledGraph):
    """Runs in float32, and asks for tuning once its size has proved to be more than a passing interest."""

    def __init__(self, graph: Any, size: Size, threads: int, start_tuning: Callable[[Size], object]) -> None:
        super().__init__(graph, *size, "float32", threads)
        self._size, self._start_tuning, self._seconds = size, start_tuning, 0.0

    def evaluate(self, inputs: NetInput) -> NetOutput:
        began = time.monotonic()
        output = super().evaluate(inputs)
        self._seconds += time.monotonic() - began
        if self._seconds > _SECONDS_WORTH_TUNING:
            self._start_tuning(self._size)
        return output


class CpuEvaluator:
    """Under `auto`, a size that has not been tuned runs in float32 meanwhile, so that no game waits for tuning."""

    games_at_once = 1

    def __init__(self, model: Path, precision: str, threads: int) -> None:
        if precision != "auto" and precision not in cpu_precisions():
            raise GobotError(f"precision {precision} is not available here: choose auto, {', '.join(cpu_precisions())}")
        self.lanes, self.traits = threads, read_traits(model)
        self._precision = "float32" if cpu_precisions() == ["float32"] else precision
        self._graph = read_graph(path := exported_graph(model)) or read_graph(exported_graph(model))
        self._only_side = only_side_of(self._graph)
        self._tuning = Tuning(path)
        self._compiled: dict[Size, CompiledGraph] = {}
        self._last_used: dict[Size, float] = {}
        self._tunings: dict[Size, threading.Event] = {}
        self._compiling, self._one_tuner = threading.Lock(), threading.Lock()

    @property
    def description(self) -> str:
        precisions = " and ".join(sorted({each.precision for each in list(self._compiled.values())}))
        precisions = precisions or self._precision.replace("auto", "the best precision for each board size")
        waiting = " until it is tuned" * any(not each.is_set() for each in list(self._tunings.values()))
        return f"OpenVINO on the CPU in {precisions}{waiting}, {self.lanes} thread{'s' * (self.lanes > 1)}"

    def batch_size(self, width: int, height: int) -> int:
        return 1

    def prepare(self, width: int, height: int) -> None:
        self._compiled_for((width, height))

    def tune(self, width: int, height: int) -> str:
        if isinstance(self._compiled_for((width, height)), _Untuned):
            self._start_tuning((width, height)).wait()
        return self._compiled_for((width, height)).precision

    def evaluate(self, inputs: NetInput) -> NetOutput:
        _, height, width, _ = inputs.planes.shape
        return self._compiled_for((width, height)).evaluate(inputs)

    def _compiled_for(self, size: Size) -> CompiledGraph:
        self._last_used[size] = time.monotonic()
        if compiled := self._compiled.get(size):
            return compiled
        check_playable(self._only_side, *size)
        with self._compiling:
            if compiled := self._compiled.get(size):
                return compiled
            compiled = self._compile(size) or _Untuned(self._graph, size, self.lanes, self._start_tuning)
            self._compiled[size] = compiled
            if size not in _USUAL_SIZES:
                if len(unusual := self._compiled.keys() - _USUAL_SIZES) > _UNUSUAL_SIZES_KEPT:
                    del self._compiled[min(unusual, key=self._last_used.__getitem__)]
            elif isinstance(compiled, _Untuned):
                self._start_tuning(size)
            return compiled

    def _compile(self, size: Size) -> CompiledGraph | None:
        """None while the size is yet to be tuned."""
        precision = self._precision
        if precision == "auto":
            if not (verdict := self._tuning.verdict(*size)):
                return None
            precision = verdict.precision
        graph = self._tuning.int8_graph(wait=self._precision == "int8") if precision == "int8" else self._graph
        return None if graph is None else CompiledGraph(graph, *size, precision, self.lanes)

    def _start_tuning(self, size: Size) -> threading.Event:
        fresh = threading.Event()
        if (done := self._tunings.setdefault(size, fresh)) is fresh:
            # Not `in_background`, whose threads are waited for when the process ends.
            threading.Thread(target=self._tune_and_switch, args=(size,), name="tuning", daemon=True).start()
        return done

    def _tune_and_switch(self, size: Size) -> None:
        try:
            with self._one_tuner:
                self._tuning.run(*size)
            compiled = in_background(self._compile, size).result()
            with self._compiling:
                if compiled and size in self._compiled:
                    self._compiled[size] = compiled
                    logger.info("{}x{} is tuned, and runs in {}. This happens once.", *size, compiled.precision)
        except Exception as error:
            logger.warning("{}x{} stays in float32: {}", *size, error)
        finally:
            self._tunings[size].set()
