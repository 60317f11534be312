"""The connector against the stand-in server, over real sockets."""

import asyncio
import contextlib
import functools
import threading

import pytest
from pydantic import SecretStr

from gobot.agents.registry import make_agent
from gobot.agents.settings import AgentSettings
from gobot.connectors.ogs import game as game_module
from gobot.connectors.ogs import link, rest
from gobot.connectors.ogs.connector import OgsConnector
from gobot.connectors.ogs.settings import OgsSettings
from gobot.engine.agent import Agent, Choice, Player
from gobot.engine.values import Point
from gobot.scheduler.pace import Pace, TimeSettings
from gobot.scheduler.seats import Scheduler
from tests.support.ogs_server import API_KEY, BOT_ID, BOT_NAME, OgsServer, until


def scenario(test):
    @functools.wraps(test)
    def run(*arguments, **named):
        asyncio.run(asyncio.wait_for(test(*arguments, **named), 200))

    return run


@functools.cache
def agent(kind):
    made = make_agent(AgentSettings(kind=kind, seed=1, threads=1, resign_winrate=0, device="cpu"))
    made.prepare(9, 9)
    return made


@contextlib.asynccontextmanager
async def connected(playing=None, visits=8, lag=0.5, before=lambda server: None, **settings):
    scheduler = Scheduler(playing or agent("random"), Pace(TimeSettings(lag_seconds=lag), visits))
    async with OgsServer() as server:
        before(server)
        defaults = {"server": server.url, "username": BOT_NAME, "min_move_seconds": 0, "accept": {"board_sizes": "all"}}
        ogs = OgsSettings.checked(defaults | settings, "test")
        running = asyncio.create_task(OgsConnector(ogs, SecretStr(API_KEY), scheduler).run())
        await until(lambda: server.counts["bot/config"])
        try:
            yield server
            assert not running.done()
        finally:
            running.cancel()


async def assert_counted(game):
    await game.finished.wait()
    assert game.faults == []
    assert game.result["outcome"].endswith(" points")


@pytest.mark.parametrize("clock_first", [True, False])
@pytest.mark.parametrize(("bot_color", "handicap"), [("b", 0), ("w", 0), ("b", 3), ("w", 3)])
@scenario
async def test_a_whole_game_needs_one_snapshot(bot_color, handicap, clock_first):
    async with connected() as server:
        server.clock_first = clock_first
        await assert_counted(server.challenge(7, bot_color, handicap=handicap))
        assert server.counts["game/connect"] == 1


@pytest.mark.parametrize(
    "control",
    [
        {"system": "fischer", "initial_time": 2, "time_increment": 1, "max_time": 2},
        {"system": "byoyomi", "main_time": 0.5, "period_time": 1, "periods": 2},
        {"system": "canadian", "main_time": 0.5, "period_time": 3, "stones_per_period": 3},
        {"system": "simple", "per_move": 1},
        {"system": "absolute", "total_time": 30},
    ],
    ids=lambda control: control["system"],
)
@scenario
async def test_thinks_as_long_as_the_clock_allows(control):
    async with connected(agent("mcts"), visits=None, lag=0.7) as server:
        game = server.challenge(9, time_control=control)
        await until(lambda: len(game.moves) >= 14 or game.faults)
        assert game.faults == []
        assert game.times["w"].get("periods", 2) == 2
        assert sum(taken for _, _, taken in game.moves[1::2]) > 200


@scenario
async def test_games_of_different_sizes_share_one_network():
    async with connected(agent("cnn-mcts")) as server:
        games = [server.challenge(size, user={"id": size}, human_moves=20) for size in (5, 7, 9)]
        for game in games:
            await assert_counted(game)
        assert games[2].result["winner"] == BOT_ID


@scenario
async def test_carries_on_after_drops():
    async with connected(min_move_seconds=0.02) as server:
        game = server.challenge()
        for moves in (3, 10, 21):
            await until(lambda: len(game.moves) >= moves)  # noqa: B023
            logins = server.counts["authenticate"]
            server.drop()
            await until(lambda: server.counts["authenticate"] > logins)  # noqa: B023
        await assert_counted(game)


@scenario
async def test_stops_when_told_to_at_the_moment_of_a_drop():
    for delay in range(12):
        async with connected() as server:
            running = next(task for task in asyncio.all_tasks() if task.get_coro().__qualname__ == "OgsConnector.run")
            server.drop()
            for _ in range(delay):
                await asyncio.sleep(0)
        await asyncio.wait([running], timeout=5)
        assert running.cancelled()


@scenario
async def test_leaves_a_half_open_socket(monkeypatch):
    monkeypatch.setattr(link, "PING_SECONDS", 0.1)
    monkeypatch.setattr(link, "PONG_SECONDS", 1)
    async with connected(min_move_seconds=0.01) as server:
        game = server.challenge()
        await until(lambda: len(game.moves) > 4)
        server.silent = True
        await assert_counted(game)
        assert server.counts["authenticate"] >= 2


@pytest.mark.parametrize("lost_move", [5, 6], ids=["the opponent's", "our own"])
@scenario
async def test_recovers_a_lost_move_event(lost_move):
    async with connected() as server:
        server.lose = lambda kind, data: kind == "move" and data["move_number"] == lost_move
        await assert_counted(server.challenge(5))


@scenario
async def test_shrugs_off_nonsense_and_repeats():
    async with connected(min_move_seconds=0.02) as server:
        game = server.challenge(5)
        await until(lambda: len(game.moves) > 2)
        for text in ("{", "7", "[]", "[[1]]", '["active_game"]', '["notification", {"type": "challenge"}]', "[" * 9999):
            server.emit_text(text)
        game.emit("move", {"move_number": 1, "move": game.moves[0]})
        game.emit("gamedata", game.gamedata())
        game.emit("move", "nonsense")
        await assert_counted(game)
        assert server.counts["authenticate"] == 1


@scenario
async def test_marks_dead_stones_if_the_server_does_not(monkeypatch):
    monkeypatch.setattr(game_module, "SCORING_SECONDS", 0.05)
    async with connected(agent("cnn-mcts")) as server:
        server.auto_score = False
        game = server.challenge(9, human_moves=12)
        await assert_counted(game)
        assert game.result["winner"] == BOT_ID
        assert server.sent("game/removed_stones/accept")[0]["stones"] == game.removed


class Faulty(Agent, Player):
    def __init__(self, fault):
        self.fault = fault

    def new_player(self, opponent):
        return self

    def choose(self, position, budget):
        return self.fault()


@pytest.mark.parametrize(
    "fault",
    [lambda: 1 / 0, lambda: Choice(Point(30, 30)), lambda: threading.Event().wait(5)],
    ids=["raises", "cheats", "hangs"],
)
@scenario
async def test_a_faulty_agent_still_moves_in_time(fault):
    agent("random")
    async with connected(Faulty(fault), lag=1) as server:
        game = server.challenge(5, time_control={"system": "simple", "per_move": 2})
        await until(lambda: len(game.moves) > 5 or game.faults)
        assert game.faults == []


@pytest.mark.parametrize(
    ("terms", "code"),
    [
        ({"size": 7}, "board_size_not_allowed"),
        ({"height": 13}, "board_size_not_square"),
        ({"user": {"id": 7, "ranking": 14.9}}, "player_rank_out_of_range"),
        ({"user": {"id": 7, "ranking": 31.0}}, "player_rank_out_of_range"),
        ({"time_control": {"system": "absolute", "total_time": 60}}, "time_control_system_not_allowed"),
        ({"time_control": {"system": "simple", "per_move": 5, "speed": "blitz"}}, "blitz_not_allowed"),
        ({"rengo": True}, "rengo_not_allowed"),
    ],
)
@scenario
async def test_declines_with_a_reason(terms, code):
    accept = {"ranks": ["15k", "1d"], "time_systems": ["fischer", "simple"], "max_games": {"blitz": 0}}
    async with connected(accept=accept) as server:
        game = server.challenge(**terms)
        await until(lambda: game.id in server.declined)
        assert server.declined[game.id]["rejection_code"] == code


@scenario
async def test_a_burst_of_challenges_keeps_to_the_limits_and_slots_come_back():
    async with connected(min_move_seconds=0.02) as server:
        games = [server.challenge(5, user={"id": user}) for user in (1, 1, 2, 3, 4)]
        await until(lambda: len(server.declined) == 2)
        codes = {game_id: details["rejection_code"] for game_id, details in server.declined.items()}
        assert codes == {games[1].id: "too_many_games_for_player", games[4].id: "too_many_live_games"}
        await assert_counted(games[0])
        await assert_counted(server.challenge(5, user={"id": 1}))


@scenario
async def test_a_game_under_way_at_login_counts_against_the_limits():
    def before(server):
        server.challenge().start()
        server.on_login = server.challenge

    async with connected(before=before, min_move_seconds=0.1) as server:
        await until(lambda: server.declined)
        assert server.declined[1002]["rejection_code"] == "too_many_games_for_player"


@scenario
async def test_passing_server_trouble_is_waited_out(monkeypatch):
    monkeypatch.setattr(rest, "RETRY_SECONDS", (0.01, 0.01))
    async with connected(before=lambda server: setattr(server, "login_errors", 2)) as server:
        server.accept_errors = 5
        unlucky = server.challenge(5)
        await until(lambda: unlucky.id in server.declined)
        await assert_counted(server.challenge(5))
