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
from gobot.files import replacing
from gobot.nets.compiled import CompiledGraph
from gobot.nets.export import save_graph
from gobot.nets.libraries import cpu_precisions, openvino_core
from gobot.nets.quantizing import quantized
from gobot.nets.runtime import joined
from gobot.nets.samples import CALIBRATING, CHECKING, Samples, samples
from gobot.nets.tuning import Errors, Trial, Tuning, Verdict
from gobot.nets.worker import work, yield_to_games


def _tune(path: str, *size: str) -> None:
    yield_to_games()
    tuning, graph = Tuning(Path(path)), openvino_core().read_model(path)
    precisions = cpu_precisions()
    tuning.folder.mkdir(exist_ok=True)
    with FileLock(tuning.folder / "lock"):
        if "int8" in precisions and tuning.int8_graph() is None:
            side = graph.input("planes").partial_shape[1]
            sides = [side.get_length()] if side.is_static else USUAL_SIDES
            save_graph(quantized(graph, [samples(each, each, CALIBRATING).inputs for each in sides]), tuning.int8_path)
        if not size:
            return
        width, height = map(int, size)
        if not tuning.verdict(width, height):
            graphs = {each: tuning.int8_graph() if each == "int8" else graph for each in precisions}
            with replacing(tuning.verdict_path(width, height)) as draft:
                draft.write_text(judge(graphs, samples(width, height, CHECKING)).model_dump_json())


def judge(graphs: dict[str, Any], positions: Samples) -> Verdict:
    runs = {precision: _timed(graph, precision, positions.inputs) for precision, graph in graphs.items()}
    exact = _Reading(runs["float32"][0], positions.legal)
    return Verdict(
        trials=[
            _Reading(output, positions.legal).against(exact, name, seconds) for name, (output, seconds) in runs.items()
        ]
    )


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
