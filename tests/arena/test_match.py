import functools
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from sgfmill import sgf

from gobot.arena.players import parse_entrants
from gobot.arena.ratings import elo, win_rate_interval
from gobot.arena.records import MatchFolder
from gobot.arena.terms import Terms
from gobot.engine.sgf import read_sgf
from gobot.nets.store import find_model
from tests.support.peers import gnugo_command
from tests.support.processes import GOBOT, faulty_engine, one_line_error, run_gobot


def match(folder, *arguments):
    done = run_gobot("match", *arguments, "--out", folder)
    assert done.returncode == 0, done.stderr
    return done.stdout


def ranking(output):
    return [line.split("|")[2].strip() for line in output.splitlines()[2:] if line.startswith("|")]


def test_a_round_robin_ranks_the_agents_and_writes_paired_games(tmp_path):
    # With one game at a time the seed fixes the games, and minimax does lose some to random play.
    terms = ["--size", 7, "--games", 4, "--seed", 1, "--parallel", 1]
    output = match(tmp_path, "random", "deep=minimax:depth=2", "cnn-mcts:visits=8", *terms)
    assert ranking(output) == ["cnn-mcts:visits=8", "deep", "random"]
    games = {path.stem: read_sgf(path) for path in tmp_path.glob("*.sgf")}
    assert len(games) == 12
    assert (
        games["0001-1v2"].position.turns[:2]
        == games["0001-2v1"].position.turns[:2]
        != games["0002-1v2"].position.turns[:2]
    )
    assert sgf.Sgf_game.from_bytes((tmp_path / "0002-3v1.sgf").read_bytes()).get_winner() == "b"


def test_sizes_handicap_rules_and_a_clock_against_gnugo(tmp_path):
    terms = ["--size", "7,9", "--handicap", 2, "--rules", "japanese", "--clock", "fischer:30+2", "--games", 4]
    output = match(tmp_path, "random", shlex.join(gnugo_command("--level", "1")), *terms)
    assert ranking(output) == ["gnugo", "random"]
    assert " lost " not in output
    positions = [read_sgf(path).position for path in sorted(tmp_path.glob("*.sgf"))]
    assert [(p.width, p.handicap, p.komi, p.rules.name) for p in positions[1:3]] == [
        (n, 2, 0.5, "japanese") for n in (7, 9)
    ]


@pytest.mark.parametrize(
    ("fault", "ending", "clock"),
    [
        ("crash", "crash", "none"),
        ("hang", "hang", "none"),
        ("illegal", "illegal move", "none"),
        ("slow", "time", "simple:1"),
    ],
)
def test_faults_are_recorded_and_the_match_goes_on(tmp_path, fault, ending, clock):
    patience = 3 if fault == "hang" else 60
    engine = f"bad=gtp:timeout_seconds={patience},command={shlex.join(faulty_engine(tmp_path / 'log', fault))}"
    output = match(tmp_path, engine, "random", "--size", 9, "--games", 2, "--parallel", 1, "--clock", clock)
    assert f"bad lost 2 by {ending}." in output
    assert read_sgf(tmp_path / "0001-1v2.sgf").info["GC"].startswith(ending)


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL])
def test_resumes_without_replaying(tmp_path, interruption):
    arguments = ["mcts:visits=300", "random", "--size", "7", "--games"]
    # A shell has its background jobs, and so their children, ignore SIGINT.
    heed = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    command = [*GOBOT, "match", *arguments, "1000", "--out", tmp_path]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed)
    while not list(tmp_path.glob("0*.sgf")):
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(interruption)
    assert "Traceback" not in process.communicate()[1]
    finished = {path: path.stat().st_mtime_ns for path in tmp_path.glob("0*.sgf")}
    arguments.append(games := 2 * max(int(path.name[:4]) for path in finished) + 10)
    assert games < 1000
    assert f"/{games} = " in match(tmp_path, *arguments)
    assert finished == {path: path.stat().st_mtime_ns for path in finished}
    assert "other players or terms" in one_line_error(run_gobot("match", *arguments, "--komi", 5, "--out", tmp_path))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["random"], "two or more"),
        (["random", "random", "--parallel", "2", "--cluster", "127.0.0.1:1"], "--parallel does not apply"),
        (["random", "no-such-engine --gtp"], "cannot run no-such-engine"),
        (["random", "mcts:vists=3"], "the nearest is 'visits'"),
        (["random", "random", "--size", "30"], "30x30"),
        (["random", "random", "--clock", "5 minutes"], "fischer:60+5"),
    ],
)
def test_mistakes_get_one_line(tmp_path, arguments, cause):
    assert cause in one_line_error(run_gobot("match", *arguments, cwd=tmp_path))


def test_extending_a_seeded_match_plays_new_games(tmp_path):
    arguments = ["random", "random", "--size", 5, "--opening-moves", 0, "--seed", 1, "--parallel", 1, "--games"]
    for games in (2, 4):
        match(tmp_path, *arguments, games)
    assert len({read_sgf(path).position.turns for path in tmp_path.glob("*.sgf")}) == 4
    (tmp_path / "match.json").write_text('{"format": 2}')
    assert "has format 2" in one_line_error(run_gobot("match", *arguments, 4, "--out", tmp_path))


def test_ratings_recover_the_truth_within_their_intervals():
    rng, truth, inside = np.random.default_rng(0), np.array([0, 100, 300, -150]), []
    chance = 1 / (1 + 10 ** ((truth[None, :] - truth[:, None]) / 400))
    for _ in range(200):
        wins = np.triu(rng.binomial(100, chance), 1)
        ratings, errors = elo(wins + np.triu(100 - wins, 1).T)
        inside.extend(np.abs(ratings - truth)[1:] <= errors[1:])
    assert 0.92 < np.mean(inside) < 0.98
    assert win_rate_interval(38, 40) == pytest.approx((0.835, 0.986), abs=0.001)


def test_a_changed_model_gets_a_match_of_its_own(tmp_path):
    model = Path(shutil.copy(find_model("builtin"), tmp_path))
    entrants, terms = parse_entrants([f"policy:model={model}", "random"], {}), Terms(("9",), "aga")
    before = MatchFolder(entrants, terms, None).path
    assert MatchFolder(entrants, terms, None).path == before
    model.write_bytes(b"trained further")
    assert MatchFolder(entrants, terms, None).path != before
