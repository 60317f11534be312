import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from gobot.agents.registry import make_agent
from gobot.agents.settings import AgentSettings
from gobot.engine.agent import Budget, Opponent
from gobot.engine.clock import TimeControl
from gobot.engine.position import Position, Setup
from gobot.engine.rules import PRESETS
from gobot.engine.values import Color, InvalidSetup, Point
from gobot.errors import GobotError
from gobot.scheduler.budgets import SharedBudget
from gobot.scheduler.pace import Pace, TimeSettings
from tests.support.boards import played, random_game
from tests.support.peers import gnugo_command, katago_command, katago_net
from tests.support.processes import faulty_engine


def external(command, **settings):
    return closing(make_agent(AgentSettings(kind="gtp", command=command, **settings)))


@pytest.fixture
def no_time_passes(monkeypatch):
    monkeypatch.setattr(Budget, "elapsed", 0.0)


def test_is_told_the_rules_the_stones_and_the_clock_and_then_only_what_is_new(tmp_path, no_time_passes):
    setup = Setup(9, 9, PRESETS["japanese"], 0.5, (Point(2, 2), Point(6, 6)), first=Color.WHITE)
    position, clock = Position.start(setup), TimeControl.canadian(60.5, 30, 5).start()
    with external(faulty_engine(tmp_path / "log")) as agent:
        player = agent.new_player(Opponent())
        position = played(position.play(player.choose(position, Budget(clock=clock)).move), "E5")
        player.choose(position, Budget(clock=clock.after_move(70)))
    assert (tmp_path / "log").read_text().splitlines() == [
        "list_commands",
        *["boardsize 9", "clear_board", "kgs-rules japanese", "komi 0.5", "set_free_handicap C7 G3"],
        *["time_settings 60 30 5", "time_left W 60 0", "genmove W"],
        *["play B E5", "time_left W 20 4", "genmove W"],
        "quit",
    ]


@pytest.mark.parametrize("fault", ["crash", "hang", "illegal", "gibberish"])
def test_a_faulty_engine_is_restarted_and_brought_back_in_step(tmp_path, fault):
    position = Position.empty(9)
    with external(faulty_engine(tmp_path / "log", fault), timeout_seconds=4 if fault == "hang" else 60) as agent:
        player = agent.new_player(Opponent())
        for reply in ("E5", "E6"):
            position = played(position.play(player.choose(position, Budget()).move), reply)
    assert position.stones(Color.BLACK) == [Point(0, 8), Point(1, 8)]
    assert (tmp_path / "log").read_text().count("list_commands") == 2


def test_a_bounded_pool_serves_many_games(tmp_path):
    positions = [random_game(Position.empty(9), seed, 4) for seed in range(12)]
    with external(faulty_engine(tmp_path / "log"), engines=2) as agent, ThreadPoolExecutor(12) as pool:
        moves = list(pool.map(lambda each: agent.new_player(Opponent()).choose(each, Budget()).move, positions))
    assert all(map(Position.is_legal, positions, moves))
    assert (tmp_path / "log").read_text().count("list_commands") <= 2


def test_no_game_waits_for_a_new_engine_while_another_is_free(tmp_path):
    def move(_):
        budget = Budget(clock=TimeControl.simple(20).start())
        return agent.new_player(Opponent()).choose(Position.empty(9), budget).move

    command = faulty_engine(tmp_path / "log", "slow_start")
    with external(command, engines=2, timeout_seconds=20, retries=0) as agent, ThreadPoolExecutor(2) as pool:
        assert list(pool.map(move, range(2))) == [Point(0, 8)] * 2


def test_a_long_game_is_replayed_whole_and_in_order(tmp_path):
    position = random_game(Position.empty(19), 1, 250)
    with external(faulty_engine(tmp_path / "log"), retries=0) as agent:
        agent.ask(position, lambda engine: engine._show(position), Budget())
    told = [line.split()[2] for line in (tmp_path / "log").read_text().splitlines() if line.startswith("play")]
    assert (len(told), played(Position.empty(19), " ".join(told)).turns) == (250, position.turns)


def test_engines_that_die_while_idle_cost_no_retry(tmp_path):
    others = set(psutil.Process().children())
    with external(faulty_engine(tmp_path / "log"), retries=0) as agent:
        (engine,) = set(psutil.Process().children()) - others
        engine.kill()
        while engine.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.01)
        assert agent.new_player(Opponent()).choose(Position.empty(9), Budget()).move == Point(0, 8)


def test_a_command_that_cannot_run_is_named():
    with pytest.raises(GobotError, match="cannot run no-such-engine"):
        external(["no-such-engine"])


@pytest.mark.parametrize("name", ["gnugo", "katago"])
def test_real_engines_take_every_clock(tmp_path, name):
    command = gnugo_command("--level", "1") if name == "gnugo" else katago_command(katago_net("b6"), tmp_path)
    controls = [
        TimeControl.fischer(60, 30),
        TimeControl.fischer(60, 30, 120),
        TimeControl.byoyomi(0, 30, 3),
        TimeControl.canadian(10, 30, 5),
        TimeControl.simple(30),
        TimeControl.absolute(100),
        TimeControl(),
    ]
    position = Position.empty(9)
    with external(command, retries=0) as agent:
        player = agent.new_player(Opponent())
        for control in controls:
            position = position.play(player.choose(position, Budget(clock=control.start())).move)
    assert position.empty_count <= 81 - 6


def test_katagos_own_analysis_comes_with_its_move(tmp_path):
    position = Position.start(Setup(9, 9, komi=0.5, black=(Point(2, 2), Point(6, 6), Point(2, 6)), first=Color.WHITE))
    with external(katago_command(katago_net("b6"), tmp_path), retries=0) as agent:
        choice = agent.new_player(Opponent()).choose(position, SharedBudget())
    assert choice.analysis.estimate.winrate.of(Color.BLACK) > 0.8
    assert choice.analysis.estimate.lead.of(Color.BLACK) > 5
    assert choice.move in [candidate.line[0] for candidate in choice.analysis.candidates]


def test_is_told_a_short_clock_while_others_wait(tmp_path, no_time_passes):
    with external(faulty_engine(tmp_path / "log")) as agent:
        budget = SharedBudget(3.5, clock=TimeControl.absolute(600).start(), rationed=True)
        agent.new_player(Opponent()).choose(Position.empty(9), budget)
    assert "time_left B 3 1" in (tmp_path / "log").read_text()


def test_stopping_a_search_spares_the_engine(tmp_path):
    position, stopped = Position.empty(9), Budget()
    with external(faulty_engine(tmp_path / "log", "slow"), engines=1) as agent:
        player = agent.new_player(Opponent())
        player.choose(position, Budget())
        threading.Timer(0.3, stopped.stop.set).start()
        assert position.is_legal(player.choose(position, stopped).move)
        assert player.choose(position, Budget()).move == Point(0, 8)
    assert (tmp_path / "log").read_text().count("list_commands") == 1


def test_the_lag_comes_off_the_engines_clock(tmp_path, no_time_passes):
    position = Position.empty(9)
    with external(faulty_engine(tmp_path / "log")) as agent:
        budget = Pace(TimeSettings(lag_seconds=3)).budget(position, TimeControl.simple(10.9).start())
        agent.new_player(Opponent()).choose(position, budget)
    assert "time_left B 7 1" in (tmp_path / "log").read_text()


def test_gnugo_plays_on_after_a_suicide_and_refuses_sizes_it_lacks():
    position = played(Position.empty(9, rules=PRESETS["new-zealand"]), "A1 A3 E5 B2 E6 B1 A2 G3")
    with external(gnugo_command("--level", "1"), retries=0) as agent:
        assert position.prisoners(Color.WHITE) == 2
        assert position.is_legal(agent.new_player(Opponent()).choose(position, Budget()).move)
        for size in (21, 21), (9, 13):
            with pytest.raises(InvalidSetup):
                agent.prepare(*size)
