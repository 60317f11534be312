"""Passing, cleaning up, the verdict and resigning, as a controller sees them."""

import time
from dataclasses import replace

import pytest

from benchmarks.endings import counted_games, misjudged, scored
from gobot.agents.network_player import NetworkPlayer
from gobot.agents.settings import AgentSettings
from gobot.agents.wrappers import with_manners
from gobot.engine.agent import Agent, Analysis, Budget, Candidate, Choice, Estimate, Lead, Opponent, Winrate
from gobot.engine.clock import TimeControl
from gobot.engine.position import Position
from gobot.engine.values import PASS, Color, Point
from gobot.gtp.syntax import parse_move
from tests.gtp.dialogue import Gtp, Scripted, agent
from tests.support.boards import drawn, marked, random_game
from tests.support.peers import katago_net, reference_data

FINISHED = """
. . . X O . . . .
. . . X O . . x .
. o . X O . . O .
. o . X O . . . .
X X X X O O O O O
. . . X X X O . .
. . X . . X O . .
. . . . . X O . .
. . . . . X O . .
"""
OPEN_BORDER = FINISHED.removesuffix(". . . . . X O . .\n") + ". . . . . . O . .\n"
SEKI = """
. X X X . O X . .
O O O O O O X . .
X X X X X X X . .
. . . . . . . X .
X X X X X X X X X
O O O O O O O O O
. . . . . . . . .
. . O . . . O . .
. . . . . . . . .
"""


class Stubborn(Agent, NetworkPlayer):
    """Judges with the real network, but its search always wants one move and has looked at no other."""

    def __init__(self, move, winrate=0.5, lead=0.0, opponent=None):
        NetworkPlayer.__init__(self, agent("cnn-mcts").evaluator)
        self.move, self.estimate, self.opponent = move, Estimate(100, Winrate(winrate), Lead(lead), 0, 1), opponent

    def new_player(self, opponent):
        return with_manners(self, AgentSettings(), self.opponent)

    def choose(self, position, budget):
        move = self.move or position.legal_points()[0]
        return Choice(move, Analysis(self.estimate, (Candidate(move, 1.0, self.estimate, (move,)),)))


def at(picture, rules="chinese", playing=None, komi=0.5):
    gtp = Gtp(playing or agent("cnn-mcts"), visits=40)
    gtp.session.position = drawn(picture, rules, komi)
    return gtp


def named(gtp, status):
    return {parse_move(word, 9) for word in gtp(f"final_status_list {status}").split()}


@pytest.mark.parametrize("rules", ["chinese", "japanese", "aga-button"])
def test_the_verdict_is_the_same_before_and_after_the_passes(rules):
    gtp = at(FINISHED, rules)
    before = named(gtp, "dead"), gtp("final_score")
    assert before[0] == set(marked(FINISHED, "xo"))
    for color in "bwb":
        assert gtp(f"play {color} pass", "clear_cache", "final_score") == before[1]
        assert named(gtp, "dead") == before[0]


def test_seki_is_neither_dead_nor_broken_by_a_cleanup():
    gtp = at(SEKI, playing=Stubborn(PASS))
    assert (named(gtp, "dead"), len(named(gtp, "seki"))) == (set(), 3 + 7)
    assert gtp("kgs-genmove_cleanup b") == gtp("kgs-genmove_cleanup w") == "pass"


@pytest.mark.parametrize("rules", ["chinese", "japanese"])
def test_seals_its_border_though_the_search_would_pass(rules):
    gtp = at(OPEN_BORDER, rules, Stubborn(PASS))
    assert (gtp("genmove b"), gtp("play w pass", "genmove b")) == ("F1", "pass")


@pytest.mark.parametrize(("rules", "reply"), [("japanese", "pass"), ("chinese", "A7")])
def test_fills_its_own_territory_only_where_that_is_free(rules, reply):
    assert at(FINISHED, rules, Stubborn(Point(0, 2)))("genmove b") == reply


@pytest.mark.parametrize("searching", [True, False])
@pytest.mark.parametrize(
    ("rules", "command"),
    [("tromp-taylor", "genmove"), ("chinese", "kgs-genmove_cleanup"), ("japanese", "kgs-genmove_cleanup")],
)
def test_captures_every_dead_stone_and_then_passes(rules, command, searching):
    gtp = at(FINISHED, rules, None if searching else Stubborn(PASS), komi=-20.5)
    moves = 0
    while gtp("play w pass", f"{command} b") != "pass":
        moves += 1
    assert moves <= 8
    assert set(gtp.session.position.stones(Color.WHITE)) == set(marked(FINISHED, "O"))


@pytest.mark.parametrize(
    "opening",
    [[], ["play b Q16", "play w D4"], ["fixed_handicap 4", "play w K10"], ["boardsize 9", "play b E5", "play w E7"]],
)
def test_does_not_pass_back_on_an_open_board_though_the_komi_would_win(opening):
    assert Gtp(agent("cnn-mcts"), visits=30)(*opening, "play b pass", "genmove w") != "pass"


@pytest.mark.parametrize(("visits_per_second", "seconds"), [(1000, 8.5), (20, 5.5), (1, 4.25)])
def test_a_slow_network_is_left_time_to_judge_the_board(visits_per_second, seconds):
    class Slow(Scripted):
        def choose(self, position, budget):
            estimate = Estimate(100, Winrate(0.5), Lead(0))
            return replace(super().choose(position, budget), analysis=Analysis(estimate, (), 100 * visits_per_second))

    player, clock = with_manners(slow := Slow(Point(0, 0)), AgentSettings()), TimeControl.simple(9.5).start()
    player.choose(Position.empty(), Budget(started=time.monotonic() - 100))
    player.choose(Position.empty(), Budget(8.5, clock=clock))
    assert slow.budgets[1].seconds == pytest.approx(seconds, rel=0.05)


def turns_before_resigning(playing, color, handicap=(), replays=False):
    gtp = Gtp(playing)
    gtp("boardsize 9", *handicap)
    game = random_game(gtp.session.position, 1, 70)
    for played in range(30, 70):
        position = game.undo(70 - played)
        if position.to_move is color:
            gtp("clear_board" if replays else "name")
            gtp.session.position = position
            if gtp(f"genmove {color.letter}") == "resign":
                return (played - 30) // 2
    return None


def test_resigns_on_the_third_hopeless_turn_but_not_as_white_early_in_a_handicap_game():
    assert turns_before_resigning(Stubborn(None, 0.001, -40), Color.BLACK) == 2
    assert turns_before_resigning(Stubborn(None, 0.001, -40), Color.BLACK, replays=True) == 2
    assert turns_before_resigning(Stubborn(None, 0.001, -1.5), Color.BLACK) is None
    assert turns_before_resigning(Stubborn(None, 0.001, -40, Opponent(resign_winrate=0)), Color.BLACK) is None
    assert turns_before_resigning(Stubborn(None, 0.999, 40), Color.WHITE) == 2
    assert turns_before_resigning(Stubborn(None, 0.999, 40), Color.WHITE, ["fixed_handicap 4"]) > 10


def test_real_endings():
    files, games = reference_data("endgames").glob("*.json"), reference_data("games/KGS-2016_02-19-577-.tar.gz")
    gtp = Gtp(agent("cnn-mcts", model=str(katago_net("b6"))))
    assert sum(not misjudged(gtp, file) for file in files) >= 14
    errors = [abs(scored(gtp, game)[0] - lead) for game, lead in counted_games(games, 3)]
    assert sum(error <= 2 for error in errors) >= 0.8 * len(errors) > 10
