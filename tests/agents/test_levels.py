from dataclasses import replace

import numpy as np
import pytest

from gobot.agents.handicap import Boldness
from gobot.agents.patience import has_thought_enough
from gobot.agents.registry import make_agent
from gobot.agents.settings import AgentSettings
from gobot.engine.agent import Analysis, Budget, Candidate, Estimate, Focus, Lead, Opponent, Restriction, Winrate
from gobot.engine.clock import TimeControl
from gobot.engine.evaluator import evaluate
from gobot.engine.habits import Habits
from gobot.engine.handicap import free_handicap
from gobot.engine.position import Position, Setup
from gobot.engine.scoring import count
from gobot.engine.values import PASS, Color, Point
from gobot.scheduler.ranks import level_number
from tests.support.boards import played
from tests.support.peers import katago_net
from tests.support.processes import one_line_error, run_gobot


@pytest.fixture(scope="module")
def agent():
    agent = make_agent(AgentSettings(level="15k", threads=1, seed=1, precision="float32", resign_winrate=0))
    agent.prepare(9, 9)
    return agent


def test_the_weakest_level_plays_plausible_moves_to_a_proper_end_and_loses_to_1d(agent):
    for weak in [*Color, *Color]:
        players = {
            weak: agent.new_player(Opponent()),
            weak.opponent: agent.new_player(Opponent(level=level_number("1d"))),
        }
        position, priors = Position.empty(9), []
        while not position.is_over:
            move = players[position.to_move].choose(position, Budget()).move
            if position.to_move is weak and position.move_count < 30 and move is not PASS:
                priors.append(evaluate(agent.evaluator, [position], [0])[0].policy[move.row, move.col])
            position = position.play(move)
        assert position.move_count < 130
        assert min(priors) > 0.00005
        dead = players[weak].dead_stones(position)
        result = count(position, dead)
        assert np.count_nonzero(result.owners == 0) <= 6
        assert result.lead.leader is weak.opponent


def test_a_level_weakens_moves_and_not_analysis(agent):
    position = Position.empty(9)
    for level, visits in (("15k", 1), ("5d", 16), ("full", 60)):
        player = agent.new_player(Opponent(level=level_number(level)))
        assert list(player.analyze(position, Budget(visits=60), 9))[-1].estimate.visits == 60
        assert player.choose(played(position, "C4"), Budget(visits=60)).analysis.estimate.visits == visits


def test_a_weak_level_does_not_ponder_and_keeps_to_the_moves_allowed(agent):
    player, position = agent.new_player(Opponent()), Position.empty(9)
    assert list(player.analyze(position, Budget(pondering=True), 9)) == []
    only = Restriction(Color.BLACK, frozenset({Point(0, 0)}), 1, only=True)
    assert player.choose(position, Budget(focus=Focus((only,)))).move == Point(0, 0)


def test_pondering_as_white_against_handicap_stones_keeps_the_search():
    player = make_agent(AgentSettings(model=str(katago_net("b6")), precision="float32")).new_player(Opponent())
    position = Position.start(Setup(9, 9, komi=0.5, black=tuple(free_handicap(3, 9, 9)), first=Color.WHITE))
    position = position.play(player.choose(position, Budget(visits=50)).move)
    (pondered,) = player.analyze(position, Budget(visits=200, pondering=True), 99)
    assert player.choose(position.play(pondered.candidates[0].move), Budget(visits=200)).analysis.new_visits < 190


@pytest.mark.parametrize(
    ("flags", "cause"), [(["--level", "30k"], "15k to 3d"), (["--level", "5K", "--agent", "mcts"], "has no levels")]
)
def test_a_level_that_cannot_be_played_is_refused(flags, cause):
    assert cause in one_line_error(run_gobot("gtp", *flags, stdin="genmove b\n"))


def test_pondering_follows_an_opponents_habitual_opening(agent):
    habits = Habits([(played(Position.empty(9), "B2 E5"), Color.BLACK)] * 3)
    player = agent.new_player(Opponent(level=level_number("full"), habits=habits))
    candidates = list(player.analyze(Position.empty(9), Budget(visits=8, pondering=True), 9))[-1].candidates
    assert max(candidates, key=lambda each: each.prior).move == Point(1, 7)


def test_habits_fade_and_lean_towards_answering_or_not():
    empty, flat = Position.empty(), np.full(362, 1 / 362)
    old, new = ((played(empty, move), Color.BLACK) for move in ("A19", "B19"))
    assert Habits([old] * 10 + [new] * 9).forecast(empty, flat).argmax() == 1
    follower = played(
        empty, " ".join(f"{column}{row} {column}{row + 1}" for row in (2, 10, 17) for column in "ADGKNQT")
    )
    now = played(empty, "D4 D5 Q16 Q15 K10")
    forecast = Habits([(follower, Color.WHITE)]).forecast(now, flat)
    assert forecast[9 * 19 + 10] > 1.5 * forecast[0]
    assert forecast.sum() == pytest.approx(1)


def test_white_imagines_itself_stronger_with_more_stones_and_less_so_once_level():
    def start(stones):
        return Position.start(Setup(komi=0.5, black=tuple(free_handicap(stones, 19, 19)), first=Color.WHITE))

    boldness = Boldness()
    assert 0 == boldness.white_advantage(played(Position.empty(), "D4")) < boldness.white_advantage(start(2))
    assert (
        boldness.white_advantage(start(2))
        < boldness.white_advantage(start(4))
        < boldness.white_advantage(start(9))
        == 2.75
    )
    later = played(start(4), "K10 C3")
    for _ in range(30):
        boldness.learn(Winrate(0.5))
    assert boldness.white_advantage(later) == 0


@pytest.mark.parametrize(
    ("prior", "visits", "elapsed", "byoyomi", "enough"),
    [
        (0.95, (99, 1), 0.1, True, True),
        (0.5, (800, 50), 7, False, True),
        (0.5, (800, 50), 7, True, False),
        (0.5, (500, 400), 7, False, False),
        (0.5, (700, 300), 11, False, True),
        (0.5, (550, 450), 11, False, False),
    ],
    ids=["forced", "out of reach", "time that is not kept", "in reach", "clear in the usual time", "in doubt"],
)
def test_thinking_ends_by_how_clear_the_move_is(prior, visits, elapsed, byoyomi, enough):
    whole = Estimate(sum(visits), Winrate(0.5), Lead(0))
    candidates = tuple(Candidate(PASS, prior, replace(whole, visits=each), ()) for each in visits)
    budget = Budget(clock=(TimeControl.byoyomi(0, 30, 3) if byoyomi else TimeControl.absolute(600)).start())
    budget = replace(budget, started=budget.started - elapsed)
    assert has_thought_enough(Analysis(whole, candidates, sum(visits)), budget, 10) == enough
