import platform
import shutil
from dataclasses import replace

import numpy as np
import pytest

from gobot.engine.evaluator import evaluate
from gobot.engine.position import Position
from gobot.files import cache_dir
from gobot.nets import cpu, libraries
from gobot.nets.cpu import CpuEvaluator
from gobot.nets.export import exported_graph
from gobot.nets.network import write_network
from gobot.nets.store import find_model, read_network
from gobot.nets.tuning import Tuning
from tests.support.processes import run_gobot

pytestmark = pytest.mark.skipif(platform.machine().lower() not in ("x86_64", "amd64"), reason="tuning is for x86")


def variant(folder, change):
    """The bundled network as a file that no cache has seen."""
    network = read_network(find_model("builtin"))
    write_network(replace(network, name=str(folder), weights=change(dict(network.weights))), folder / "model.npz")
    return folder / "model.npz"


@pytest.fixture
def forgotten():
    """Keeps the shared cache from growing with each run."""
    before = set((cache_dir() / "graphs").glob("*"))
    models = []
    yield models
    for model in models:
        for path in set((cache_dir() / "graphs").glob(f"{exported_graph(model).stem}*")) - before:
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def test_play_begins_in_float32_and_moves_to_the_verdict(tmp_path, forgotten):
    forgotten.append(model := variant(tmp_path, dict))
    assert "not tuned yet" in run_gobot("models", "info", model).stdout
    evaluator, position = CpuEvaluator(model, "auto", 1), Position.empty(9)
    (before,) = evaluate(evaluator, [position], [0])
    assert "float32 until it is tuned" in evaluator.description

    precision = evaluator.tune(9, 9)
    verdict = Tuning(exported_graph(model)).verdict(9, 9)
    trials = {trial.precision: trial for trial in verdict.trials}
    assert precision == verdict.precision == min(trials, key=lambda name: trials[name].seconds)
    assert 0 < trials["int8"].errors.policy < 0.03
    (after,) = evaluate(evaluator, [position], [0])
    np.testing.assert_allclose(after.policy, before.policy, atol=0.1)
    assert f"9x9 runs in {precision}" in run_gobot("models", "info", model).stdout

    again = CpuEvaluator(model, "auto", 1)
    again.prepare(9, 9)
    assert again.description == evaluator.description == f"OpenVINO on the CPU in {precision}, 1 thread"


def test_a_network_that_int8_would_ruin_falls_back(tmp_path, forgotten):
    def with_a_huge_offset(weights):
        """The heads cancel it out, but it leaves what they need no room in a byte."""
        weights["trunk_norm/shift"] = weights["trunk_norm/shift"] + 200
        for name in ("policy_spatial/kernel", "policy_pooled/kernel", "value_spatial/kernel"):
            weights[name] = weights[name] - weights[name].mean(axis=2, keepdims=True)
        return weights

    forgotten.append(model := variant(tmp_path, with_a_huge_offset))
    assert CpuEvaluator(model, "auto", 1).tune(9, 9) != "int8"
    assert "unfaithful in policy" in run_gobot("models", "info", model).stdout


def test_int8_stays_faithful_on_a_cpu_without_vnni():
    script = "boardsize 9\nplay b E5\nplay w C4\nkata-raw-nn 0\n"

    def policy(precision, env):
        words = run_gobot("gtp", "--precision", precision, stdin=script, env=env).stdout.split()
        return np.array(words[words.index("policy") + 1 :][:81], float)

    np.testing.assert_allclose(policy("int8", {"ONEDNN_MAX_CPU_ISA": "AVX2"}), policy("float32", {}), atol=0.08)


def test_a_size_in_use_stays_compiled_while_others_come_and_go(monkeypatch):
    compiled, compile_graph = [], cpu.CompiledGraph
    monkeypatch.setattr(cpu, "CompiledGraph", lambda *terms: compiled.append(terms[1:3]) or compile_graph(*terms))
    evaluator, passing = CpuEvaluator(find_model("builtin"), "float32", 1), [(width, 2) for width in range(2, 13)]
    for size in [*passing, passing[0]]:
        evaluate(evaluator, [Position.empty(5)], [0])
        evaluator.prepare(*size)
    assert compiled == [(5, 5), *passing, passing[0]]


def test_arm_keeps_to_float32(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    assert libraries.cpu_precisions.__wrapped__() == ["float32"]
