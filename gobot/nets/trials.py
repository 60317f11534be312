"""The process that calibrates a network, and tries each precision that this CPU has against float32."""

import time
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from gobot.engine.evaluator import SCORE_LEAD, NetInput, NetOutput
from gobot.engine.jit import Array
from gobot.engine.threads import run_together, usable_cores
from gobot.engine.values import USUAL_SIDES
from gobot.errors import GobotError
from gobot.files import replacing
from gobot.nets.compiled import CompiledGraph
from gobot.nets.export import only_side_of, save_graph
from gobot.nets.libraries import cpu_precisions, openvino_core
from gobot.nets.quantizing import quantized
from gobot.nets.runtime import joined
from gobot.nets.samples import CALIBRATING, CHECKING, Samples, samples
from gobot.nets.tuning import Errors, Trial, Tuning, Verdict
from gobot.nets.worker import work, yield_to_games


def _tune(path: str, *size: str) -> None:
    yield_to_games()
    tuning, graph = Tuning(Path(path)), openvino_core().read_model(path)
    tuning.folder.mkdir(exist_ok=True)
    with FileLock(tuning.folder / "lock"):
        if not size:
            _calibrated(tuning, graph)
            return
        width, height = map(int, size)
        verdict = tuning.verdict(width, height)
        if verdict is None or (verdict.precision == "int8" and tuning.int8_graph() is None):
            verdict = _judge(tuning, graph, samples(width, height, CHECKING))
            with replacing(tuning.verdict_path(width, height)) as draft:
                draft.write_text(verdict.model_dump_json())


def _calibrated(tuning: Tuning, graph: Any) -> Any:
    if made := tuning.int8_graph():
        return made
    sides = [only_side] if (only_side := only_side_of(graph)) else USUAL_SIDES
    save_graph(quantized(graph, [samples(side, side, CALIBRATING).inputs for side in sides]), tuning.int8_path)
    return tuning.int8_graph()


def _judge(tuning: Tuning, graph: Any, positions: Samples) -> Verdict:
    verdict, exact = Verdict(trials=[]), None
    for precision in cpu_precisions():
        try:
            output, seconds = _timed(
                _calibrated(tuning, graph) if precision == "int8" else graph, precision, positions.inputs
            )
        except (OSError, MemoryError, GobotError):
            raise
        except Exception as error:  # A library's limit, which another try would meet again.
            if exact is None:
                raise
            verdict.failures[precision] = (str(error).strip().splitlines() or [repr(error)])[-1]
            continue
        reading = _Reading(output, positions.legal)
        exact = exact or reading  # float32 comes first.
        verdict.trials.append(reading.against(exact, precision, seconds))
    return verdict


def _timed(graph: Any, precision: str, inputs: NetInput) -> tuple[NetOutput, float]:
    """The time is the processor's, which games that are running meanwhile do not add to."""
    rows, height, width, _ = inputs.planes.shape
    threads = min(usable_cores(), rows // 8)
    compiled, outputs = CompiledGraph(graph, width, height, precision, threads), {}
    run_together(lambda _: compiled.evaluate(inputs.rows(0, 1)), range(threads))

    def run(thread: int) -> None:
        outputs[thread] = compiled.evaluate(inputs.rows(rows * thread // threads, rows * (thread + 1) // threads))

    began = time.process_time()
    run_together(run, range(threads))
    return joined([outputs[thread] for thread in range(threads)]), (time.process_time() - began) / rows


class _Reading:
    def __init__(self, output: NetOutput, legal: Array) -> None:
        self.log_policy = _log_softmax(np.where(legal, output.policy, -1e4))
        self.winrate = np.exp(_log_softmax(output.outcome[:, :2]))[:, 0]
        self.lead, self.ownership = output.score[:, SCORE_LEAD], np.tanh(output.ownership)

    def against(self, exact: "_Reading", precision: str, seconds: float) -> Trial:
        errors = {
            "policy": (np.exp(exact.log_policy) * (exact.log_policy - self.log_policy)).sum(axis=1),
            "winrate": self.winrate - exact.winrate,
            "score": self.lead - exact.lead,
            "ownership": self.ownership - exact.ownership,
        }
        means = Errors(**{name: float(np.nan_to_num(np.abs(each).mean(), nan=1e9)) for name, each in errors.items()})
        same_move = float(np.mean(self.log_policy.argmax(axis=1) == exact.log_policy.argmax(axis=1)))
        return Trial(precision=precision, seconds=seconds, errors=means, same_move=same_move)


def _log_softmax(logits: Array) -> Array:
    return logits - np.logaddexp.reduce(logits.astype(np.float64), axis=1, keepdims=True)


if __name__ == "__main__":
    work(_tune)
