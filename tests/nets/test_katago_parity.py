"""A wrong input plane makes a strong network quietly weak, so `kata-raw-nn` is compared with KataGo's own."""

import itertools

import numpy as np
import pytest

from gobot.engine.position import Position
from gobot.engine.rules import PRESETS
from gobot.gtp.syntax import format_move, format_moves
from tests.support.boards import random_game, real_games
from tests.support.peers import katago_command, katago_net
from tests.support.processes import GOBOT, Engine

TOLERANCE = 0.005
KEYS = ("whiteWin", "whiteLoss", "noResult", "policy", "policyPass", "whiteOwnership")
TERMS = [
    ("chinese", 7.5),
    ("japanese", 6.5),
    ("aga", 7),
    ("new-zealand", -3.5),
    ("chinese-ogs", 0.5),
    ("japanese", 0),
    ("aga", 22.5),
    ("new-zealand", 6),
]


@pytest.fixture(scope="module", params=["b6", "b10"])
def engines(request, tmp_path_factory):
    net = katago_net(request.param)
    with (
        Engine([*GOBOT, "gtp", "--model", net, "--device", "cpu", "--precision", "float32"]) as ours,
        Engine(katago_command(net, tmp_path_factory.mktemp("katago"))) as theirs,
    ):
        yield ours, theirs


def raw_nn(engine, symmetry):
    fields = {}
    for word in engine.ask(f"kata-raw-nn {symmetry}").split():
        if word[0].islower():
            values = fields[word] = []
        else:
            values.append(float(word))
    return fields


def tell(engines, *commands):
    for engine, command in itertools.product(engines, commands):
        engine.ask(command)


def assert_same_output(engines, where, symmetry=0):
    ours, theirs = (raw_nn(engine, symmetry) for engine in engines)
    for key in KEYS:
        np.testing.assert_allclose(ours[key], theirs[key], atol=TOLERANCE, rtol=0, err_msg=f"{key} at {where}")
    np.testing.assert_allclose(ours["whiteLead"], theirs["whiteLead"], atol=0.05, err_msg=where)


def compare_along(engines, game, rules, komi, every):
    tell(engines, f"boardsize {game.width} {game.height}", "clear_board", f"kata-set-rules {rules}", f"komi {komi}")
    if game.setup.black:
        tell(engines, f"set_free_handicap {format_moves(game.setup.black, game.height)}")
    for number, (color, move) in enumerate(game.turns, 1):
        tell(engines, f"play {color.letter} {format_move(move, game.height)}")
        if number % every == 0 or number > game.move_count - 3:
            assert_same_output(engines, f"move {number} under {rules}, komi {komi}")


def test_real_games(engines):
    games = real_games("KGS-2016_02-19-577-.tar.gz", 12, every=5) + real_games("small-boards.tar.xz", 12, every=45)
    assert any(game.handicap for game in games)
    for game, (rules, komi) in zip(games, itertools.cycle(TERMS)):
        compare_along(engines, game, rules, komi, every=13)


@pytest.mark.parametrize("rules", ["chinese", "chinese-ogs", "japanese", "aga-button", "tromp-taylor", "stone-scoring"])
def test_random_games_to_their_end(engines, rules):
    """These are full of what real games seldom reach: superko, dead shapes and groups that cannot be killed."""
    for seed, (width, height) in enumerate([(4, 4), (5, 5), (7, 6), (9, 9)]):
        game = random_game(Position.empty(width, height, PRESETS[rules]), seed, 120)
        compare_along(engines, game, rules, 5.5, every=2)


def test_passes_symmetries_and_moves_out_of_turn(engines):
    handicap_as_moves = ["b C3", "b G7", "b C7", "w E5", "b pass", "w D6"]
    for moves in handicap_as_moves, ["b C3", "w E5", "b F3", "b F4", "w pass", "b pass", "w G3", "b C7"]:
        tell(engines, "boardsize 9", "clear_board", "kata-set-rules chinese-ogs", "komi 7")
        for move in moves:
            tell(engines, f"play {move}")
            assert_same_output(engines, move)
    for symmetry in range(8):
        assert_same_output(engines, f"symmetry {symmetry}", symmetry)
