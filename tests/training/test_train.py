"""Each recipe, shrunk to run for seconds, through the command."""

import itertools
import math
import subprocess
import sys
import time

import pytest
import yaml

from gobot.errors import GobotError
from gobot.nets.network import read_arrays
from gobot.nets.store import read_network
from gobot.training.catalog import changed, find_recipe, load_recipe, recipe_names
from gobot.training.dataset import Dataset
from gobot.training.recipe import NetworkRecipe
from tests.support.peers import require_train_extra
from tests.support.processes import GOBOT, one_line_error, run_gobot

SMALL = {"blocks": 2, "channels": 24, "pooling_blocks": [1], "pooled_channels": 8, "board_size": 5}


@pytest.fixture
def command(tmp_path, sgf_texts):
    require_train_extra()
    (games := tmp_path / "games").mkdir()
    for index, text in enumerate(sgf_texts):
        (games / f"{index}.sgf").write_text(text)

    def shrunk(name, **changes):
        recipe = yaml.safe_load(find_recipe(name).read_text()) | {
            "steps": 150,
            "batch_size": 32,
            "checkpoint_seconds": 0.2,
        }
        recipe["architecture"] |= SMALL
        (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(recipe | {"validation_positions": 64} | changes))
        return ["train", tmp_path / "recipe.yaml", "--data", games, "--out", tmp_path / "run", "--device", "cpu"]

    return shrunk


def history(folder):
    return read_arrays(folder / "run" / "checkpoint.npz")[0]["history"]


def assert_learnt_and_plays(done, folder):
    assert done.returncode == 0, done.stderr
    # An untrained network spreads its policy evenly over the 25 points and the pass.
    assert min(entry["policy"] for entry in history(folder)) < math.log(26) - 0.4
    assert max(entry["accuracy"] for entry in history(folder)) > 2 / 26
    assert (folder / "run" / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert list((folder / "run" / "tensorboard").glob("events.out.tfevents.*"))
    script = "boardsize 5\ngenmove b\nboardsize 7\ngenmove b\n"
    return [
        reply[0]
        for reply in run_gobot("gtp", "--model", folder / "run", "--visits", 5, stdin=script).stdout.split("\n\n")[:4]
    ]


def test_mlp_learns_and_plays_its_one_size(command, tmp_path):
    done = run_gobot(*command("mlp", steps=600, learning_rate=0.01, precision="float16"))
    assert assert_learnt_and_plays(done, tmp_path) == ["=", "=", "=", "?"]


def test_cnn_learns_through_a_kill_and_plays_any_size(command, tmp_path):
    with subprocess.Popen([*GOBOT, *map(str, command("cnn", steps=10**6))], stderr=subprocess.DEVNULL) as process:
        while not (tmp_path / "run" / "model.npz").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    before = history(tmp_path)
    done = run_gobot(*command("cnn", steps=(steps := before[-1]["step"] + 280)))
    assert assert_learnt_and_plays(done, tmp_path) == ["="] * 4
    assert f"Resuming from step {before[-1]['step']}" in done.stderr
    assert (history(tmp_path)[: len(before)], history(tmp_path)[-1]["step"]) == (before, steps)
    assert "another architecture" in one_line_error(run_gobot(*command("mlp")))


def test_distill_learns_from_finished_games_of_the_teachers(command, tmp_path):
    done = run_gobot(*command("distill", teacher={"boards": {5: {"games": 24, "share": 0.5}}}), "--teacher", "builtin")
    assert assert_learnt_and_plays(done, tmp_path) == ["="] * 4
    assert min(entry["ownership"] for entry in history(tmp_path)) < 0.8 * math.log(2)
    games = Dataset.open(tmp_path / "run" / "teacher-5").games
    assert len(games) == 24
    assert len(set(games["terms"]["white_bonus"][:, 0])) > 3
    assert set(games["terms"]["scoring"][:, 0]) == {0, 1}


def test_goes_on_from_the_bundled_network(command, tmp_path):
    assert run_gobot(*command("cnn", steps=2), "--from", "builtin").returncode == 0
    assert read_network(tmp_path / "run" / "model.npz").architecture == load_recipe(find_recipe("builtin")).architecture


def test_every_recipe_loads_by_name():
    assert {name: load_recipe(find_recipe(name), continuing=True).method for name in recipe_names()} == {
        **dict.fromkeys(["builtin", "cnn", "distill", "mlp"], "imitation"),
        **{name: name for name in ("qtable", "dqn", "reinforce", "selfplay", "pretrain")},
    }


def test_keys_that_limit_each_other_can_be_changed_in_any_order():
    changes = {"games": 900, "search.visits": 9, "window_games": 901, "search": {"noise": 0.5}}
    for order in itertools.permutations(changes.items()):
        recipe = changed(load_recipe(find_recipe("selfplay")), dict(order))
        assert (recipe.games, recipe.window_games, recipe.search.visits, recipe.search.noise) == (900, 901, 9, 0.5)


@pytest.mark.parametrize("shape", [{"blocks": 2, "pooling_blocks": [2]}, {"channels": 16, "pooling_blocks": [0]}])
def test_an_impossible_architecture_is_refused(shape):
    with pytest.raises(GobotError, match="architecture: pool"):
        NetworkRecipe.checked({"architecture": shape}, "recipe")


def test_without_the_extra_the_error_says_how_to_get_it():
    code = "import sys; sys.modules['tensorflow'] = None; from gobot.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "train", "cnn"], capture_output=True, text=True)
    assert "pip install" in one_line_error(done)
