"""Each version of KataGo's format, against KataGo's own reading of the same file."""

import os

import numpy as np
import pytest

from gobot.engine.evaluator import encode_positions, evaluate
from gobot.engine.position import Position
from gobot.engine.rules import PRESETS
from gobot.errors import GobotError
from gobot.gtp.syntax import format_move
from gobot.nets.cpu import CpuEvaluator
from gobot.nets.store import read_network
from tests.nets.test_katago_parity import raw_nn
from tests.support.boards import random_game
from tests.support.katago_nets import write_net
from tests.support.peers import katago_command, katago_file
from tests.support.processes import Engine

PLAIN, NESTED = ["ordinary", "gpool"], [["ordinary", "gpool"], "ordinary"]
OLDER = {
    9: {"blocks": PLAIN},
    10: {"blocks": PLAIN},
    11: {"blocks": NESTED, "activation": "MISH"},
    12: {"blocks": PLAIN},
    13: {"blocks": PLAIN},
    14: {"blocks": NESTED, "activation": "MISH"},
    15: {"blocks": NESTED, "activation": "MISH", "metadata": True},
    16: {"blocks": PLAIN},
}
TRANSFORMERS = {
    "nested": {"blocks": [["learnt", "ffn"], "gpool"], "activation": "SILU", "rms": True, "assumes_suicide": True},
    "flat": {"blocks": ["fixed", "ffn", "blind"], "rms": False},
}
SAFE_ONLY_WITHOUT_SUICIDE = random_game(Position.empty(5, 5, PRESETS["chinese"]), 4, 32)
GAMES = [
    random_game(Position.empty(9, 9, PRESETS["japanese"]), 3, 31),
    random_game(Position.empty(7, 5, PRESETS["aga"]), 3, 12),
    SAFE_ONLY_WITHOUT_SUICIDE,
]


def newer_katago():
    """No package has KataGo 1.17 yet, so even CI goes without, and has the values that it gave."""
    return os.environ.get("GOBOT_TEST_KATAGO_117") or pytest.skip(
        "set GOBOT_TEST_KATAGO_117 to KataGo 1.17's executable"
    )


def assert_parity(net, folder, games=GAMES, executable=None):
    evaluator, command = CpuEvaluator(net, "float32", 2), katago_command(net, folder)
    profile = ["-override-config", "humanSLProfile=rank_9d"] if "human" in net.name else []
    with Engine([executable or command[0], *command[1:], *profile]) as katago:
        for game in games:
            for line in (
                f"boardsize {game.width} {game.height}",
                "clear_board",
                f"kata-set-rules {game.rules.name}",
                "komi 7.5",
            ):
                katago.ask(line)
            for color, move in game.turns:
                katago.ask(f"play {color.letter} {format_move(move, game.height)}")
            theirs, (ours,) = raw_nn(katago, 0), evaluate(evaluator, [game], [0], resume=False)
            errors = evaluator.evaluate(encode_positions([game], [0], False, evaluator.traits)[0]).errors[0]
            for key, value, tolerance in (
                ("policy", ours.policy, 1e-4),
                ("policyPass", ours.pass_policy, 1e-4),
                ("whiteOwnership", -ours.ownership, 1e-3),
                ("whiteLoss", ours.winrate.black - ours.no_result / 2, 1e-3),
                ("whiteLead", -ours.lead.black, 0.02),
                ("whiteScoreSelfplay", -ours.score.black, 0.02),
                ("shorttermWinlossError", errors[0], 0.002),
                ("shorttermScoreError", errors[1], 0.02),
            ):
                np.testing.assert_allclose(np.ravel(value), theirs[key], atol=tolerance, err_msg=key)


@pytest.mark.parametrize("version", OLDER)
def test_convolutional_versions(tmp_path, version):
    name = "human" if "metadata" in OLDER[version] else "net"
    assert_parity(write_net(tmp_path / f"{name}.bin.gz", version, **OLDER[version]), tmp_path)


def test_the_packaged_b28(tmp_path):
    if not os.environ.get("GOBOT_TEST_SLOW"):
        pytest.skip("takes two minutes; set GOBOT_TEST_SLOW")
    assert_parity(katago_file("var/katago/weights/*b28*"), tmp_path, [random_game(Position.empty(), 1, 80), GAMES[0]])


@pytest.mark.parametrize("name", TRANSFORMERS)
def test_transformers(tmp_path, name):
    assert_parity(write_net(tmp_path / "net.bin.gz", 17, **TRANSFORMERS[name]), tmp_path, executable=newer_katago())


@pytest.mark.parametrize(("name", "lead", "passing"), [("nested", -1.197, 0.312917), ("flat", 1.969, 0.372139)])
def test_transformers_give_what_katago_1_17_2_gave(tmp_path, name, lead, passing):
    evaluator = CpuEvaluator(write_net(tmp_path / "net.bin.gz", 17, **TRANSFORMERS[name]), "float32", 1)
    (evaluation,) = evaluate(evaluator, [SAFE_ONLY_WITHOUT_SUICIDE], [0])
    assert evaluation.lead.black == pytest.approx(lead, abs=0.01)
    assert evaluation.pass_policy == pytest.approx(passing, abs=1e-4)


@pytest.mark.parametrize("version", [7, 18])
def test_an_unknown_version_is_refused_by_name(tmp_path, version):
    with pytest.raises(GobotError, match=f"version {version}, and gobot reads 8 to 17"):
        read_network(write_net(tmp_path / "net.bin.gz", version, PLAIN))
