"""Each recipe that learns without labels, shrunk to run for seconds, through the commands."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from gobot.engine.position import Position
from gobot.engine.scoring import count
from gobot.engine.sgf import format_sgf, read_sgf
from gobot.nets.network import read_arrays, write_arrays
from gobot.nets.store import read_network
from gobot.training.checkpoints import snapshots
from tests.support.boards import random_game
from tests.support.peers import require_train_extra
from tests.support.processes import one_line_error, run_gobot

SMALL = "architecture={blocks: 1, channels: 16, head_channels: 16, value_hidden: 16}"


@pytest.fixture(scope="module")
def attempt():
    require_train_extra()
    command = [sys.executable, Path(__file__).with_name("resident.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def run(*arguments):
            print(json.dumps(list(map(str, arguments))), file=process.stdin, flush=True)
            return subprocess.CompletedProcess(arguments, *json.loads(process.stdout.readline()))

        yield run
        process.kill()


@pytest.fixture
def gobot(attempt):
    def run(*arguments, keys=()):
        done = attempt(*arguments, *(word for key in keys for word in ("--set", key)))
        assert done.returncode == 0, done.stderr
        return done

    return run


def history(folder):
    return read_arrays(folder / "checkpoint.npz")[0]["history"]


def score(gobot, folder, player, *rest):
    table = gobot("match", f"learner={player}", *rest, "--seed", 1, "--out", folder / "match").stdout
    won, games = re.search(r"learner .* ([\d.]+)/(\d+) =", table).groups()
    return float(won) / int(games)


def plot(gobot, folder, *options):
    """The titles and labels in the drawing."""
    gobot("models", "info", folder, "--plot", "--out", folder / "plot.svg", *options)
    return re.findall(r"<!-- (.*) -->", (folder / "plot.svg").read_text())


def test_qtable_takes_the_whole_of_3x3_from_minimax(gobot, tmp_path):
    gobot("train", "qtable", "--steps", 30, "--out", tmp_path)
    assert "Resuming from step 30" in gobot("train", "qtable", "--steps", 60, "--out", tmp_path).stderr
    terms = ["--size", 3, "--komi", 0, "--rules", "tromp-taylor", "--opening-moves", 0, "--games", 8]
    score(gobot, tmp_path, f"qlearning:model={tmp_path}", "minimax", *terms)
    assert [read_sgf(path).info["RE"] for path in (tmp_path / "match").glob("*1v2.sgf")] == ["B+9"] * 4
    replies = run_gobot("gtp", "--model", tmp_path, stdin="boardsize 3\ngenmove b\nboardsize 4\ngenmove b\n").stdout
    assert "= B2" in replies and "plays only 3x3" in replies
    assert {"step 0", "step 60"} <= set(plot(gobot, tmp_path))


def test_qtable_learns_from_records_alone(gobot, attempt, tmp_path):
    games = [random_game(Position.empty(3), seed, 40) for seed in range(300)]
    (tmp_path / "games.sgf").write_text("".join(format_sgf(game, {"RE": str(count(game))}) for game in games))
    command = ["train", "qtable", "--data", tmp_path / "games.sgf", "--steps", 60, "--out", tmp_path / "run"]
    assert "no 4x4 games" in one_line_error(attempt(*command, "--size", 4))
    gobot(*command, keys=["games=0"])
    assert history(tmp_path / "run")[-1]["first_move"] > 1
    assert history(tmp_path / "run")[-1]["against_random"] > 0.6


def test_dqn_beats_random_through_a_resume(gobot, tmp_path):
    command = ["train", "dqn", "--size", 4, "--out", tmp_path]
    keys = [SMALL, "batch_size=64", "games=32", "guide.visits=20", "learning_rate=0.005"]
    gobot(*command, "--steps", 110, keys=keys)
    replayed = read_arrays(tmp_path / "checkpoint.npz")[1]["window/turns"]
    gobot(*command, "--steps", 200, keys=keys)
    assert np.array_equal(read_arrays(tmp_path / "checkpoint.npz")[1]["window/turns"][: len(replayed)], replayed)
    terms = ["--size", 4, "--komi", 0.5, "--opening-moves", 0, "--games", 60]
    assert score(gobot, tmp_path, f"qlearning:model={tmp_path}", "random", *terms) > 0.7
    assert any("filters" in label for label in plot(gobot, tmp_path))


def test_reinforce_beats_its_first_policy_and_then_fits_only_the_value(gobot, attempt, tmp_path):
    gobot("train", "dqn", "--steps", 1, "--out", tmp_path / "new", keys=[SMALL, "guided=0", "games=2"])
    untrained = snapshots(tmp_path / "new")[0]
    keys = ["trace=1", "komi=0.5", "learning_rate=0.005", "policy_boost=3", "pool_steps=10", "value_share=0.25"]
    gobot("train", "reinforce", "--from", untrained, "--size", 4, "--steps", 40, "--out", tmp_path / "run", keys=keys)
    other = ["--from", tmp_path / "new", "--size", 4, "--out", tmp_path / "run"]
    assert "--from" in one_line_error(attempt("train", "reinforce", *other))
    policy, value = tmp_path / "run" / "first-stage", tmp_path / "run"
    assert [entry["against_first"] for entry in history(policy) if "against_first" in entry][-1] > 0.62
    assert history(value)[-1]["outcome"] < history(value)[-1]["outcome_before"]
    before, after = (read_network(folder / "model.npz").weights for folder in (policy, value))
    assert {name.split("_")[0] for name in before if not np.array_equal(before[name], after[name])} == {"value"}


def test_selfplay_promotes_a_network_that_beats_an_untrained_one(gobot, tmp_path):
    keys = [SMALL, "komi=0.5", "games=60", "gate_games=30", "search.visits=32", "search.full_share=0.5"]
    gobot("train", "selfplay", "--size", 4, "--steps", 150, "--out", tmp_path, keys=keys)
    latest = history(tmp_path)[-1]
    assert (latest["games"], latest["promotions"]) == (90, 1)
    assert latest["gate"] > 0.65
    assert read_network(tmp_path / "model.npz").weights["policy_points/kernel"].any()
    more = [*keys, "games=4", "gate_games=2"]
    gobot("train", "selfplay", "--size", 4, "--steps", 152, "--out", tmp_path, "--cluster", "local", keys=more)
    assert history(tmp_path)[-1]["games"] == 96
    (tmp_path / "game.sgf").write_text("(;SZ[4];B[bb];W[cc];B[bc])")
    assert "Policy, %, White to play" in plot(gobot, tmp_path, "--position", tmp_path / "game.sgf", "--move", 1)


def test_pretrain_guesses_stones_and_reports_both_accuracies(gobot, tmp_path, sgf_texts):
    (tmp_path / "games.sgf").write_text("".join(sgf_texts))
    command = ["train", "pretrain", "--data", tmp_path / "games.sgf", "--steps", 400, "--out", tmp_path / "run"]
    done = gobot(*command, keys=[SMALL, "labelled_games=100", "learning_rate=0.01", "validation_positions=256"])
    assert re.search(r"[\d.]+% after pretraining, and [\d.]+% from scratch", done.stdout)
    assert done.stderr.count("from 100 games") == 2
    # Guessing evenly costs log 2 for whether there is a stone, and more for its colour.
    masked = history(tmp_path / "run" / "first-stage")
    assert 0.3 < masked[-1]["stones"] < masked[0]["stones"] - 0.1
    for folder in (tmp_path / "run", tmp_path / "run" / "from-scratch"):
        assert history(folder)[-1]["step"] == 100
        assert history(folder)[-1]["policy"] < np.log(26) - 0.4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["qtable", "--size", 5], "size: Input should be less than or equal to 4"),
        (["qtable", "--from", "builtin"], "no use for --from"),
        (["selfplay", "--size", 19, "--set", "window_games=5000"], "a checkpoint can hold"),
        (["dqn", "--set", "window_games=010"], "from `games`, 64"),
        (["dqn", "--set", "seed=4294967296"], "seed"),
        (["dqn", "--games", 9], "--set games=N"),
        (["cnn", "--size", 9], "no use for --size"),
        (["dqn", "--set", "guide.vists=3"], "the nearest is 'visits'"),
        (["dqn", "--set", "guide"], "write KEY=VALUE"),
        (["dqn", "--set", "method=qtable"], "method"),
        (["selfplay", "--cluster", "nowhere"], "HOST:PORT"),
    ],
)
def test_mistakes_get_one_line(attempt, tmp_path, arguments, cause):
    assert cause in one_line_error(attempt("train", *arguments, "--out", tmp_path))


def test_a_recipe_file_cannot_run_a_program(attempt, tmp_path):
    (tmp_path / "recipe.yaml").write_text("method: dqn\nguide: {kind: gtp, command: gnugo}")
    assert "may not run a program" in one_line_error(attempt("train", tmp_path / "recipe.yaml", "--out", tmp_path))


def test_a_folder_is_not_taken_by_another_run_or_read_in_a_newer_format(gobot, attempt, tmp_path):
    command = ["train", "qtable", "--steps", 1, "--out", tmp_path]
    gobot(*command, "--size", 2)
    assert "board size" in one_line_error(attempt(*command))
    assert "another method" in one_line_error(attempt("train", "reinforce", "--out", tmp_path))
    assert "a table" in one_line_error(attempt("train", "dqn", "--from", tmp_path, "--out", tmp_path / "other"))
    header, arrays = read_arrays(tmp_path / "checkpoint.npz")
    write_arrays(tmp_path / "checkpoint.npz", header | {"format": 2}, arrays)
    assert "has format 2" in one_line_error(attempt(*command))
    write_arrays(tmp_path / "model.npz", {"q_learning": {"format": 2}}, {})
    assert "its format is 2" in one_line_error(
        attempt("match", "random", f"qlearning:model={tmp_path}", "--out", tmp_path / "m")
    )
