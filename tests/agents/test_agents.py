import functools
import re
import threading

import pytest

from gobot.agents.registry import make_agent
from gobot.agents.settings import AgentSettings
from gobot.agents.wrappers import Resigning
from gobot.engine.agent import Analysis, Budget, Choice, Estimate, Lead, Opponent, Player, Winrate
from gobot.engine.playouts import sensible_grid
from gobot.engine.position import Position
from gobot.engine.rules import PRESETS
from gobot.engine.values import PASS, RESIGN, Color, Point
from tests.support.boards import drawn, played, random_game
from tests.support.peers import ROOT
from tests.support.processes import run_gobot

KINDS = ["random", "minimax", "mcts", "policy", "cnn-mcts"]
FINISHED = """
. . . X O . . . .
. . . X O . . . .
. o . X O . . O .
. . . X O . . . .
X X X X O O O O O
. . . X X X O . .
. . X . . X O . .
. . . . . X O . .
. . . . . X O . .
"""


@functools.cache
def agent(kind, **settings):
    return make_agent(AgentSettings(kind=kind, seed=1, device="cpu", **settings))


def choose(kind, position, visits=200, **settings):
    return agent(kind, **settings).new_player(Opponent()).choose(position, Budget(visits=visits))


@pytest.mark.parametrize("kind", KINDS)
def test_moves_are_legal_on_any_board_under_any_rules(kind):
    for seed, (size, rules) in enumerate(zip([(2, 2), (3, 2), (4, 4), (25, 3)] * 3, PRESETS.values(), strict=False)):
        position, player = Position.empty(*size, rules), agent(kind, resign_winrate=0).new_player(Opponent())
        position = random_game(position, seed, seed)
        for _ in range(25):
            move = player.choose(position, Budget(visits=12)).move
            assert position.is_legal(move)
            position = position.play(move)


@pytest.mark.parametrize("kind", ["minimax", "mcts", "cnn-mcts"])
def test_budgets_end_the_search(kind):
    position, player = Position.empty(9), agent(kind).new_player(Opponent())
    assert 50 <= player.choose(position, Budget(visits=150)).analysis.estimate.visits <= 150
    assert position.is_legal(player.choose(position, Budget(seconds=0.05)).move)
    threading.Timer(0.05, (endless := Budget()).stop.set).start()
    assert position.is_legal(player.choose(position, endless).move)


@pytest.mark.parametrize("kind", KINDS[1:])
def test_wins_a_race_that_decides_the_game(kind):
    race = drawn(". X O X X O .\nX X O X X O O\n. X O X X O .\nX X O X X O O\n. X O O X O .\nX X O . X O O", komi=0.5)
    assert choose(kind, race, 2000).move == Point(3, 5)


@pytest.mark.parametrize(("kind", "settings"), [("random", {}), ("policy", {"temperature": 50})])
def test_never_fills_an_own_eye(kind, settings):
    for seed in range(20):
        position = random_game(Position.empty(5), seed, 24)
        move = choose(kind, position, **settings).move
        assert move is PASS or sensible_grid(position)[move.row, move.col]
    assert choose(kind, drawn(". X .\nX X X"), **settings).move is PASS


def test_temperature_spreads_the_policys_moves():
    cold, hot = ({choose("policy", Position.empty(9), temperature=t).move for _ in range(40)} for t in (0, 3))
    assert len(cold) <= 8 < len(hot)


@pytest.mark.parametrize("rules", ["chinese-ogs", "japanese"])
@pytest.mark.parametrize("kind", ["policy", "cnn-mcts"])
def test_passes_back_only_when_the_borders_are_closed(kind, rules):
    assert choose(kind, played(drawn(FINISHED, rules, 0.5, Color.WHITE), "pass")).move is PASS
    open_border = FINISHED.replace(". . . . . X O . .\n. . . . . X O . .", ". . . . . X O . .\n. . . . . . O . .")
    assert choose(kind, played(drawn(open_border, rules, 0.5, Color.WHITE), "pass")).move is not PASS
    assert choose(kind, played(Position.empty(9, rules=PRESETS[rules]), "E5 pass")).move is not PASS


def test_captures_dead_stones_where_they_would_count():
    assert choose("cnn-mcts", played(drawn(FINISHED, "tromp-taylor", 0.5, Color.WHITE), "pass")).move is not PASS


class Gloomy(Player):
    def __init__(self, winrates):
        self.winrates = iter(winrates)

    def choose(self, position, budget):
        return Choice(Point(0, 0), Analysis(Estimate(100, Winrate(next(self.winrates)), Lead(-30)), ()))


@pytest.mark.parametrize(
    ("first_turn", "winrates", "resigns"),
    [(40, [0.01, 0.01, 0.01], True), (40, [0.01, 0.5, 0.01, 0.01], False), (2, [0.01, 0.01, 0.01], False)],
)
def test_resigns_only_after_several_hopeless_turns_late_enough(first_turn, winrates, resigns):
    player = Resigning(Gloomy(winrates), 0.02)
    moves = [
        player.choose(random_game(Position.empty(9), 0, first_turn + 2 * n), Budget()).move
        for n in range(len(winrates))
    ]
    assert [move is RESIGN for move in moves] == [False] * (len(moves) - 1) + [resigns]


def test_the_documented_plug_in_plays(tmp_path):
    page = (ROOT / "docs" / "agents.md").read_text()
    (tmp_path / "greedy.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    name, target = re.search(r'\[project.entry-points."gobot.agents"\]\n(\w+) = "(.*)"', page).groups()
    (info := tmp_path / "greedy-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: greedy\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[gobot.agents]\n{name} = {target}\n")
    script = "boardsize 5\nplay w E1\nplay b E2\ngenmove b\nfinal_score\n"
    done = run_gobot("gtp", "--agent", name, stdin=script, env={"PYTHONPATH": str(tmp_path)})
    assert "= D1" in done.stdout
    assert "?" not in done.stdout


@pytest.mark.parametrize("rules", ["chinese-ogs", "tromp-taylor"])
@pytest.mark.parametrize("kind", ["mcts", "cnn-mcts"])
def test_leaves_a_winning_seki_alone(kind, rules):
    seki = drawn(". O X . O X .\nO O X . O X X\n. O X X O X .\nO O X O O X X", rules, komi=-0.5)
    assert choose(kind, seki, 3000).move is PASS
    assert choose(kind, played(seki.with_to_move(Color.WHITE), "pass"), 3000).move is PASS
