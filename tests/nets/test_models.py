import gzip
import pickle
import shutil
import sys
from dataclasses import replace
from subprocess import run

import numpy as np
import pytest

from gobot.engine.evaluator import evaluate
from gobot.engine.position import Position
from gobot.errors import GobotError
from gobot.nets import export
from gobot.nets.cpu import CpuEvaluator
from gobot.nets.network import write_arrays, write_network
from gobot.nets.store import find_model, read_network
from tests.support.katago_nets import write_net
from tests.support.peers import ROOT, katago_net, require_train_extra
from tests.support.processes import one_line_error, run_gobot


def refusal(path):
    return one_line_error(run_gobot("gtp", "--model", path, stdin="genmove b\n"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "neither a KataGo"),
        (b"<html>Not found</html>", "neither a KataGo"),
        (gzip.compress(b"1\n0.1 0.2 0.3\n"), "neither a KataGo"),
        (gzip.compress(b"kata1\n18\n22\n19\n"), "version 18"),
        (gzip.compress(b"x 8 22 19 trunk 6 9 9 9 9 9 conv 9999 9999 99 99 1 1 @BIN@"), "neither|limit"),
        (b"PK\x03\x04 and no more", "cut short"),
    ],
    ids=["empty", "page", "leela zero", "newer", "huge", "zip"],
)
def test_a_foreign_file_gets_one_line(tmp_path, content, cause):
    (tmp_path / "net.bin.gz").write_bytes(content)
    assert any(words in refusal(tmp_path / "net.bin.gz") for words in cause.split("|"))


def test_a_truncated_or_damaged_katago_file_is_refused(tmp_path):
    whole, path = katago_net("b6").read_bytes(), tmp_path / "net.bin.gz"
    for length in (3, 50, len(whole) // 2, len(whole) - 4):
        path.write_bytes(whole[:length])
        with pytest.raises(GobotError, match="cut short"):
            read_network(path)
    assert "cut short" in refusal(path)
    assert "cut short" in one_line_error(run_gobot("gtp", "--model", path))
    path.write_bytes(whole[:2_000_000] + bytes([whole[2_000_000] ^ 1]) + whole[2_000_001:])
    with pytest.raises(GobotError):
        read_network(path)


def test_a_missing_model_says_where_to_get_one(tmp_path):
    assert "gobot models list" in refusal(tmp_path / "nothing.bin.gz")
    assert "gobot models pull b6c96" in refusal("B6C96")


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_loading_never_runs_code_from_the_file(tmp_path):
    trap = Trap(tmp_path / "sprung")
    write_arrays(tmp_path / "model.npz", {"format": 1}, {"first/kernel": np.array([trap], object)})
    (tmp_path / "model.pkl").write_bytes(pickle.dumps(trap))
    for name in ("model.npz", "model.pkl"):
        with pytest.raises(GobotError):
            read_network(tmp_path / name)
    assert not trap.path.exists()


def test_weights_that_do_not_fit_get_one_line(tmp_path):
    network = read_network(find_model("builtin"))
    write_network(
        replace(network, architecture=network.architecture.overridden({"channels": 64})), tmp_path / "model.npz"
    )
    assert "do not fit" in refusal(tmp_path)


def test_the_export_is_keyed_on_the_models_bytes_and_the_libraries(tmp_path, monkeypatch):
    original, copy = find_model("builtin"), tmp_path / "model.npz"
    shutil.copy(original, copy)
    assert export.graph_path(copy) == export.graph_path(original)
    with copy.open("ab") as file:
        file.write(b"\0")
    assert export.graph_path(copy) != (before := export.graph_path(original))
    monkeypatch.setattr(export, "version", lambda library: "99" if library == "openvino" else "")
    assert export.graph_path(original) != before


def test_a_damaged_export_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setattr(export, "cache_dir", lambda: tmp_path)
    monkeypatch.setenv("GOBOT_CACHE_DIR", str(tmp_path))
    graph = export.graph_path(find_model("builtin"))
    graph.parent.mkdir()
    graph.write_text("<net")
    (evaluation,) = evaluate(CpuEvaluator(find_model("builtin"), "float32", 1), [Position.empty(9)], [0])
    assert np.nansum(evaluation.policy[2:7, 2:7]) > 0.9
    weights = graph.with_suffix(".bin").read_bytes()
    (tmp_path / "zeroed").write_bytes(weights[:100_000] + bytes(65_536) + weights[165_536:])
    (tmp_path / "zeroed").replace(graph.with_suffix(".bin"))
    assert export.read_graph(graph) is None
    assert not graph.exists()


def test_any_flipped_bit_in_a_models_directory_is_harmless_or_refused(tmp_path):
    write_arrays(path := tmp_path / "model.npz", {"format": 1}, {"first/kernel": np.ones(3)}, compress=True)
    whole, refusals = path.read_bytes(), 0
    for index in range(whole.index(b"PK\x01\x02"), len(whole)):
        for bit in (1, 32, 64):
            path.write_bytes(whole[:index] + bytes([whole[index] ^ bit]) + whole[index + 1 :])
            try:
                read_network(path)
            except GobotError:
                refusals += 1
    assert refusals > 50


def test_the_bundled_network_is_small_and_knows_what_komi_is():
    model = find_model("builtin")
    assert model.stat().st_size <= 5_000_000
    evaluator = CpuEvaluator(model, "float32", 1)
    for side in (9, 13, 19):
        low, fair, high = evaluate(evaluator, [Position.empty(side, komi=komi) for komi in (0.5, 7, 14.5)], [0] * 3)
        assert low.winrate.black > 0.65 > fair.winrate.black > 0.35 > high.winrate.black


GPU_RUNTIME_ON_THE_CPU = """
import sys
import numpy as np
from gobot.nets.libraries import configure_keras
configure_keras("tensorflow")
from gobot.engine.evaluator import evaluate
from gobot.engine.position import Position
from gobot.nets.cpu import CpuEvaluator
from gobot.nets.gpu import KerasEvaluator
from gobot.nets.store import find_model, read_network
from tests.support.boards import random_game

model = find_model(sys.argv[1])
positions = [random_game(Position.empty(7, 5), seed, 12) for seed in range(7)]
expected = evaluate(CpuEvaluator(model, "float32", 1), positions, range(7))
for precision, tolerance in (("float32", 1e-4), ("auto", 0.02)):
    evaluator = KerasEvaluator(read_network(model), precision, 2, batch_shapes=(4,))
    for ours, theirs in zip(evaluate(evaluator, positions, range(7)), expected, strict=True):
        np.testing.assert_allclose(ours.policy, theirs.policy, atol=tolerance)
        np.testing.assert_allclose(ours.ownership, theirs.ownership, atol=tolerance)
        np.testing.assert_allclose(ours.winrate.black, theirs.winrate.black, atol=tolerance)
"""


@pytest.mark.parametrize("transformer", [False, True])
def test_the_gpu_runtime_agrees_with_openvino(tmp_path, transformer):
    require_train_extra()
    blocks = [["learnt", "ffn"], "gpool"]
    model = write_net(tmp_path / "net.bin.gz", 17, blocks, "MISH", rms=True) if transformer else "builtin"
    done = run([sys.executable, "-c", GPU_RUNTIME_ON_THE_CPU, model], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_asking_for_a_gpu_without_one_is_an_error():
    done = run_gobot("gtp", "--device", "gpu", stdin="genmove b\n", env={"CUDA_VISIBLE_DEVICES": ""})
    assert "no NVIDIA GPU" in one_line_error(done)
