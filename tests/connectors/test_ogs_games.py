"""Whole games against the stand-in server."""

import asyncio
import math
import time

import pytest

from gobot.connectors.ogs import counting
from gobot.engine.agent import Choice
from gobot.engine.sgf import parse_sgf
from gobot.engine.values import PASS, Color, Point
from gobot.scheduler.ranks import rank_number
from tests.support.ogs_bot import BY_POST, Scripted, agent, assert_counted, assert_recorded, connected, scenario
from tests.support.ogs_referee import RULES
from tests.support.ogs_server import BOT_ID, until

ROOMY = {"board_sizes": "all", "max_games": {"live": 100}, "max_games_per_player": 500}


@pytest.mark.parametrize("transport", ["websocket", "socketio"])
@pytest.mark.parametrize("clock_first", [True, False])
@scenario
async def test_every_rule_set_in_both_colours_with_and_without_handicap(transport, clock_first):
    async with connected(transport=transport, accept=ROOMY) as server:
        server.clock_first = clock_first
        games = [
            server.challenge(7, color, handicap=handicap, rules=rules, human_moves=25)
            for rules in RULES
            for color, handicap in (("b", 0), ("w", 0), ("b", 3), ("w", 3))
        ]
        for game in games:
            await assert_counted(game)
        await assert_recorded(server, *games)
        assert bool(server.counts["socket.io"]) == (transport == "socketio")


@scenario
async def test_forks_and_boards_that_are_not_square():
    async with connected(accept=ROOMY) as server:
        fork = {"black": "aabbcc", "white": "abdd", "first": "w"}
        games = [server.challenge(5, color, fork=fork) for color in "bw"]
        games += [server.challenge(width, height=height) for width, height in ((7, 3), (2, 25))]
        for game in games:
            await assert_counted(game)
        await assert_recorded(server, *games)
        store = server.host.store
        forked = next(each for each in store.games() if each.pairing.game_id == str(games[0].id))
        record = parse_sgf(store.sgf(forked.number))
        assert set(record.position.setup.white) == {Point(0, 1), Point(3, 3)}
        assert record.position.turns[0].color is Color.WHITE
        winner = "B" if games[0].result["winner"] == BOT_ID else "W"
        assert record.info["RE"] == f"{winner}+{games[0].result['outcome'].split()[0]}"


def think_to_the_end(position, budget, opponent):
    while not budget.spent and budget.elapsed < (budget.usual_seconds or budget.seconds):
        time.sleep(0.005)


@scenario
async def test_thinks_as_long_as_each_clock_allows_across_lag_and_drift():
    controls = [
        {"system": "fischer", "initial_time": 5, "time_increment": 3.3, "max_time": 5},
        {"system": "byoyomi", "main_time": 0.5, "period_time": 3.5, "periods": 2},
        {"system": "canadian", "main_time": 0.5, "period_time": 7, "stones_per_period": 2},
        {"system": "simple", "per_move": 3.5},
        {"system": "absolute", "total_time": 70},
        {"system": "none"},
    ]
    thinker = Scripted(think_to_the_end)
    thinker.games_at_once = len(controls)
    accept = ROOMY | {"time_systems": [control["system"] for control in controls]}
    async with connected(thinker, None, 2.8, lambda server: setattr(server, "lag", 0.1), accept=accept) as server:
        games = [server.challenge(9, time_control=control) for control in controls]
        await until(lambda: all(len(game.moves) >= 8 or game.faults for game in games[:-1]) and games[-1].moves[1:])
        assert [game.faults for game in games] == [[]] * len(games)
        assert games[1].clocks["w"].left["periods"] == 2
        assert all(max(taken for _, _, taken in game.moves[1::2]) > 400 for game in games)


@scenario
async def test_thinking_shrinks_so_that_no_clock_runs_out():
    async with connected(Scripted(think_to_the_end), None, 6.5, accept=ROOMY) as server:
        slow = server.challenge(9, "b", BY_POST)
        await until(lambda: server.host.scheduler.load.thinking)
        games = [server.challenge(9, time_control={"system": "simple", "per_move": 8}) for _ in range(20)]
        await until(lambda: all(len(game.moves) >= 6 or game.faults for game in games))
        assert [game.faults for game in [slow, *games]] == [[]] * 21
        assert "random move" not in "".join(server.log)


@scenario
async def test_a_network_plays_comments_and_is_recorded_with_its_evaluations():
    async with connected(agent("cnn-mcts"), chat={"analysis": True, "final_score": True}) as server:
        game = server.challenge(9, human_moves=15)
        await assert_counted(game)
        await assert_recorded(server, game)
        await until(lambda: "ahead by" in str(game.chat[-1]["body"]))
        assert game.result["winner"] == BOT_ID
        hidden = [line for line in game.chat if line["type"] == "malkovich"]
        assert [line["body"]["from"] for line in hidden][:3] == [1, 3, 5]
        x, y, _ = game.moves[1]
        assert hidden[0]["body"]["moves"].startswith(chr(97 + x) + chr(97 + y))
        assert hidden[-1]["body"]["engine_analysis"]["win_rate"] > 90
        store = server.host.store
        (stored,) = store.games()
        assert store.appraisals(stored.number)[-1].winrate.of(Color.WHITE) > 0.9
        assert store.sgf_path(stored.pairing).read_text().count("SBKV") >= len(hidden) - 1


@scenario
async def test_greets_once_and_says_farewell():
    chat = {"greeting": {"en": "Hello", "fr": "Bonjour"}, "farewell": "Bye", "engine": "Dice 1.0"}
    async with connected(chat=chat) as server:
        game = server.challenge(5, human_seconds=None)
        await until(lambda: len(game.chat) == 2)
        server.drop()
        await until(lambda: game.id in server.watched)
        game.finish("w", "Resignation")
        await until(lambda: len(game.chat) == 3)
        greeting = {"type": "translated", "en": "Hello", "fr": "Bonjour"}
        assert [line["body"] for line in game.chat] == [greeting, "Engine: Dice 1.0", "Bye"]


@scenario
async def test_chat_is_logged_once_and_friends_are_made():
    async with connected(chat={"log": True}) as server:
        game = server.challenge(5, human_seconds=None)
        await until(lambda: game.chat)
        for date, body in ((1, "hi\x1b[2J"), (1, "hi\x1b[2J"), (2, "gg")):
            game.emit("chat", {"line": {"body": body, "date": date, "player_id": 101, "username": "ann"}})
        server.notify("friendRequest", user={"id": 7})
        server.notify("aiReviewDone")
        await until(lambda: server.counts["befriend"] and server.counts["notification/delete"])
        assert [line.partition("says ")[2] for line in server.log if "says" in line] == ["'hi\\x1b[2J'.\n", "'gg'.\n"]


@scenario
async def test_the_least_move_time_yields_to_the_clock():
    async with connected(lag=5, min_move_seconds=1000, accept=ROOMY) as server:
        game = server.challenge(9, time_control={"system": "simple", "per_move": 6})
        await until(lambda: len(game.moves) >= 4 or game.faults)
        assert game.faults == []
        assert game.moves[1][2] > 300


@scenario
async def test_each_speed_has_its_own_strength():
    seen = {}

    def note(position, budget, opponent):
        seen[opponent.name] = (opponent.level, opponent.resign_winrate, budget.visits)

    speeds = {"blitz": {"level": "9k", "resign_winrate": 0.2, "visits": 3}}
    async with connected(Scripted(note), speeds=speeds) as server:
        server.challenge(5, time_control={"system": "simple", "per_move": 9, "speed": "blitz"}, user={"id": 1})
        server.challenge(5, user={"id": 2})
        await until(lambda: len(seen) == 2)
    assert seen == {"player1": (rank_number("9k"), 0.2, 3), "player2": (math.inf, None, 8)}


@scenario
async def test_an_adaptive_level_follows_the_results_says_so_and_stays_out_of_ranked_games(tmp_path, monkeypatch):
    monkeypatch.setattr("gobot.connectors.ogs.game._RECOGNITION_SECONDS", 60)
    levels = []

    async def beat_the_human(server, **terms):
        game = server.challenge(5, "b", human_seconds=None, **terms)
        await until(lambda: game.moves)
        game.finish("b", "Resignation")
        await assert_recorded(server, game)
        return any("fit my level" in line["body"] for line in game.chat)

    bot = Scripted(lambda position, budget, opponent: levels.append(opponent.level))
    settings = {"folder": tmp_path, "speeds": {"live": {"level": "adaptive"}}, "chat": {"greeting": None}}
    async with connected(bot, **settings) as server:
        assert [await beat_the_human(server), await beat_the_human(server, ranked=True)] == [True, False]
    async with connected(bot, before=lambda server: [server.new_game() for _ in range(2)], **settings) as server:
        await beat_the_human(server)
    assert levels[:2] == [25.5, math.inf]
    assert levels[2] < 24


async def waiting_for_the_human(server, **terms):
    game = server.challenge(5, "b", human_seconds=None, **terms)
    await until(lambda: game.moves)
    game.human_move()
    await until(lambda: len(game.moves) == 3)
    return game


@pytest.mark.parametrize(
    ("policy", "ranked", "granted"),
    [("unranked", False, 2), ("unranked", True, 0), ("always", True, 2), ("never", False, 0)],
)
@scenario
async def test_undo_follows_the_policy_and_play_goes_on(policy, ranked, granted):
    async with connected(undo=policy, max_undos=2) as server:
        game = await waiting_for_the_human(server, ranked=ranked)
        for _ in range(3):
            game.ask_undo()
            await until(lambda: game.undo_asked is None)
            moves = len(game.moves)
            game.human_move()
            await until(lambda: len(game.moves) == moves + 2)  # noqa: B023
        assert (server.counts["game/undo/accept"], server.counts["game/undo/cancel"]) == (granted, 3 - granted)
        assert sum("Sorry" in str(line["body"]) for line in game.chat) == 1
        game.human_seconds = 0
        game.human_move()
        await assert_counted(game)
        await assert_recorded(server, game)


@scenario
async def test_only_a_players_pause_is_ended_and_only_at_the_limit():
    async with connected(max_pause_seconds=0.5) as server:
        game = await waiting_for_the_human(server)
        game.pause("paused", "weekend")
        await until(lambda: server.host.activity.games["ogs", str(game.id)].phase == "paused")
        await asyncio.sleep(0.8)
        assert game.pauses
        began = time.monotonic()
        game.pause("paused")
        server.drop()  # The pause then shows only in the snapshot.
        await until(lambda: server.counts["bot/config"] == 2)
        doubt_of_the_servers_time = server.bot._session.latency / 2
        await until(lambda: not game.pauses)
        assert time.monotonic() - began > 0.49 - doubt_of_the_servers_time


@scenario
async def test_a_pause_ends_when_the_player_moves_in_it():
    async with connected() as server:
        game = await waiting_for_the_human(server)
        game.pause("paused")
        game.human_move()
        await until(lambda: not game.pauses and len(game.moves) == 5)


@pytest.fixture
def quick_counting(monkeypatch):
    monkeypatch.setattr(counting, "SCORING_SECONDS", 0.05)
    monkeypatch.setattr(counting, "SETTLING_SECONDS", 0.02)


def game_with_dead_stones(server):
    """The bot has Black, and the whole board if White's two stones are dead."""
    server.auto_score = False
    return server.challenge(5, "b", human_moves=0, fork={"black": "cacbcccdce", "white": "aaee"})


def passer():
    return Scripted(lambda *_: Choice(PASS), lambda position: frozenset(position.stones(Color.WHITE)))


@scenario
async def test_marks_dead_stones_if_the_server_does_not(quick_counting):
    async with connected(passer()) as server:
        game = game_with_dead_stones(server)
        await assert_counted(game)
        assert (game.removed, game.result["winner"]) == ({(0, 0), (4, 4)}, BOT_ID)


@scenario
async def test_gives_way_on_marks_that_leave_the_winner_alone(quick_counting):
    async with connected(passer()) as server:
        server.on_bot_accepts = lambda game: game.mark([(0, 0)], False) if (0, 0) in game.removed else game.score()
        game = game_with_dead_stones(server)
        await assert_counted(game)
        assert (game.removed, game.result["winner"]) == ({(4, 4)}, BOT_ID)


@scenario
async def test_plays_out_a_dispute_that_would_cost_the_game(quick_counting):
    lenient = []
    bot = passer()
    bot.script = lambda position, *_: lenient.append(position.rules.friendly_pass) or Choice(PASS)
    async with connected(bot) as server:
        server.on_bot_accepts = lambda game: game.score() if game.resumed_at else game.mark(game.removed, False)
        game = game_with_dead_stones(server)
        await assert_counted(game)
        assert (server.counts["game/removed_stones/reject"], lenient) == (1, [True, False])
        assert game.result["winner"] == BOT_ID


@scenario
async def test_idle_correspondence_games_cost_nothing():
    def before(server):
        for user in range(1000, 1300):
            server.new_game(19, "b", BY_POST, user={"id": user}, human_seconds=None).start()

    async with connected(before=before) as server:
        await until(lambda: all(game.moves for game in server.games.values()))
        await until(lambda: server.sent("bot/status")[-1]["ongoing_correspondence_count"] == 300)
        await until(lambda: len(asyncio.all_tasks()) < 20)
        frames = len(server.frames)
        await asyncio.sleep(1.5)
        assert {command for command, _ in server.frames[frames:]} <= {"net/ping"}
        await asyncio.wait_for(server.bot.drain(), 30)
        game = server.games[1100]
        game.human_move()
        await until(lambda: len(game.moves) == 3)
