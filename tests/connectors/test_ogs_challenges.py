"""Challenges in: filters, limits and slots."""

import asyncio
import itertools
import json

import pytest

from gobot.connectors.ogs import lobby
from gobot.connectors.ogs.challenges import objection
from gobot.connectors.ogs.messages import Challenge
from gobot.connectors.ogs.settings import OgsSettings
from gobot.scheduler import seats
from gobot.scheduler.budgets import SelfTimedAgent
from tests.support.ogs_bot import BY_POST, Scripted, assert_counted, assert_recorded, connected, refusal_of, scenario
from tests.support.ogs_server import API_KEY, FISCHER, until

BYOYOMI = {"system": "byoyomi", "main_time": 600, "period_time": 30, "periods": 5}
PLAIN = {"challenge_id": 1, "game_id": 1, "width": 9, "height": 9, "time_control": FISCHER}
PLAIN["user"] = {"id": 7, "username": "Ann", "ranking": 25.5}


@pytest.mark.parametrize(
    ("accept", "terms", "code"),
    [
        ({}, {"width": 7, "height": 7}, "board_size_not_allowed"),
        ({}, {"height": 13}, "board_size_not_square"),
        ({"board_sizes": "square"}, {"width": 7, "height": 7}, None),
        ({"board_sizes": "square"}, {"width": 7}, "board_size_not_square"),
        ({"board_sizes": {"widths": [5, 9], "heights": [9, 13]}}, {"width": 5, "height": 13}, None),
        ({"board_sizes": {"widths": [5, 9]}}, {"width": 10}, "board_size_not_allowed"),
        ({"board_sizes": "all", "allow": "ann"}, {"width": 1}, "board_size_not_allowed"),
        ({"rules": "Chinese"}, {"rules": "japanese"}, "rules_not_allowed"),
        ({"komi": [6, 8]}, {"komi": 0.5}, "komi_out_of_range"),
        ({"komi": [7, 8]}, {"komi": None}, None),
        ({"komi": [7, 8]}, {"komi": None, "rules": "japanese"}, "komi_out_of_range"),
        ({"komi": [7, 8]}, {"komi": None, "handicap": 2}, "komi_out_of_range"),
        ({"ranked": False}, {"ranked": True}, "ranked_not_allowed"),
        ({"unranked": False}, {}, "unranked_not_allowed"),
        ({}, {"handicap": -1}, None),
        ({}, {"handicap": 81}, "handicap_not_allowed"),
        ({"ranked_handicap": False}, {"handicap": -1}, None),
        ({"ranked_handicap": False}, {"handicap": -1, "ranked": True}, "handicap_not_allowed"),
        ({"max_handicap": 4}, {"handicap": 4}, None),
        ({"max_handicap": 4}, {"handicap": -1}, "handicap_not_allowed"),
        ({"ranks": ["15k", "1d"]}, {"user": {"id": 7, "ranking": 14.9}}, "player_rank_out_of_range"),
        ({"ranks": ["15k", "1d"]}, {"user": {"id": 7, "ranking": 30.9}, "min_ranking": -1000}, None),
        ({"ranks": ["15k", "1d"]}, {"user": {"id": 7, "ranking": 31.0}}, "player_rank_out_of_range"),
        ({"ranks": ["1k", "1d"], "any_rank_if_unranked": True}, {}, None),
        ({}, {"time_control": {"system": "none"}}, "time_control_system_not_allowed"),
        ({"max_games": {"blitz": 0}}, {"time_control": FISCHER | {"speed": "blitz"}}, "blitz_not_allowed"),
        ({"max_games": {"live": 0}}, {"time_control": FISCHER | {"speed": "correspondence"}}, "live_not_allowed"),
        ({"max_games": {"live": 0}}, {"time_control": BY_POST | {"speed": "live"}}, None),
        ({"clocks": {"fischer": {"increment": [5, 5]}}}, {}, None),
        ({"clocks": {"fischer": {"increment": [6, 9]}}}, {}, "time_increment_out_of_range"),
        ({"clocks": {"fischer": {"max": [0, 100]}}}, {}, "max_time_out_of_range"),
        ({"clocks": {"byoyomi": {"main": [0, 60]}}}, {"time_control": BYOYOMI}, "main_time_out_of_range"),
        ({"clocks": {"byoyomi": {"period": [5, 10]}}}, {"time_control": BYOYOMI}, "period_time_out_of_range"),
        ({"clocks": {"byoyomi": {"periods": [1, 3]}}}, {"time_control": BYOYOMI}, "periods_out_of_range"),
        ({}, {"time_control": {"system": "absolute", "total_time": 5}}, "per_move_time_out_of_range"),
        ({}, {"rengo": True}, "rengo_not_allowed"),
        ({"block": ["ANN"], "allow": [7]}, {}, "blacklisted"),
        ({"block": 7}, {}, "blacklisted"),
        ({"enabled": False}, {}, "not_accepting_new_challenges"),
        ({"enabled": False, "allow": ["ann"], "max_games": {"live": 0}}, {"width": 7}, None),
    ],
)
def test_filters(accept, terms, code):
    settings = OgsSettings.checked({"accept": accept}, "test")
    refusal = objection(Challenge.model_validate(PLAIN | terms), settings, [], 0)
    assert (refusal and refusal.code) == code


@scenario
async def test_a_refusal_says_what_to_change_and_the_limits_are_advertised():
    accept = {"clocks": {"fischer": {"increment": [1, 2], "max": [5, 500]}}, "max_games": {"blitz": 0}}
    async with connected(accept=accept, speeds={"live": {"clocks": {"fischer": {"increment": [10, 30]}}}}) as server:
        game = server.challenge()
        assert await refusal_of(game) == {
            "rejection_code": "time_increment_out_of_range",
            "message": "In live games, the increment must be from 10 to 30 seconds.",
            "details": {"time_increment": 5, "range": [10, 30]},
        }
        assert server.host.activity.challenges[-1].refusal == server.declined[game.id]["message"]
        (config,) = server.sent("bot/config")
        live, rapid = (config[f"allowed_{speed}_settings"]["fischer"] for speed in ("live", "rapid"))
        assert (live["time_increment_range"], live["max_time_range"]) == ([10, 30], [5, 500])
        assert (rapid["time_increment_range"], config["allowed_blitz_settings"]) == ([1, 2], None)
        assert API_KEY not in json.dumps(config)


@scenario
async def test_nulls_are_taken_as_absent_and_terms_that_make_no_sense_are_declined():
    async with connected() as server:
        odd = server.challenge(5, width="wide")
        await assert_counted(server.challenge(5, time_control=FISCHER | {"periods": None}, rengo=None))
        assert "cannot make out" in (await refusal_of(odd))["message"]


@scenario
async def test_a_burst_of_challenges_keeps_to_the_limits():
    async with connected() as server:
        games = [server.challenge(5, user={"id": user}, human_seconds=None) for user in (1, 1, *range(2, 10))]
        server.notify("challenge", **games[0].notification)
        await until(lambda: len(server.declined) == 7 and server.sent("bot/status")[-1]["ongoing_live_count"] == 3)
        codes = [server.declined.get(game.id, {}).get("rejection_code") for game in games]
        assert codes == [None, "too_many_games_for_player", None, None, *["too_many_live_games"] * 6]
        assert server.counts["accept"] == 3


@scenario
async def test_any_end_signals_in_any_order_free_the_slot_and_record_the_game():
    signals = ("active_game", "gamedata", "phase", "notification")
    async with connected() as server:
        for server.end_signals in [*itertools.permutations(signals, 1), *itertools.permutations(signals, 2)]:
            game = server.challenge(5, human_seconds=None)
            await until(lambda: game.chat or server.declined)  # noqa: B023
            assert not server.declined
            under_way = game.summary()
            game.finish("w", "Resignation")
            server.emit("active_game", under_way)
        await assert_recorded(server, *server.games.values())
        assert {game.result for game in server.host.store.games()} == {"W+R"}
        await until(lambda: server.sent("bot/status")[-1]["ongoing_live_count"] == 0)


@scenario
async def test_a_game_that_is_over_before_the_accept_is_answered_frees_its_slot():
    async with connected() as server:
        game = server.challenge(5, human_seconds=None)
        start = game.start
        game.start = lambda: start().finish("b", "Cancellation")
        await game.finished.wait()
        await assert_counted(server.challenge(5))
        await assert_recorded(server, game)


@scenario
async def test_a_game_under_way_at_login_counts_against_the_limits():
    def before(server):
        server.new_game(human_seconds=None).start()
        server.on_login = server.challenge

    async with connected(before=before) as server:
        await until(lambda: server.declined)
        assert server.declined[1002]["rejection_code"] == "too_many_games_for_player"


@scenario
async def test_the_daily_quota_outlasts_a_restart(tmp_path):
    accept = {"board_sizes": [5], "daily_games_per_player": 2, "max_games_per_player": 9}
    async with connected(folder=tmp_path, accept=accept) as server:
        games = [server.challenge(5) for _ in range(3)]
        await asyncio.gather(*map(assert_counted, games[:2]))
        assert "tomorrow" in (await refusal_of(games[2]))["message"]
    async with connected(folder=tmp_path, accept=accept) as server:
        for _ in games:
            server.new_game()
        again = server.challenge(5)
        await assert_counted(server.challenge(5, user={"id": 8}))
        assert "tomorrow" in (await refusal_of(again))["message"]


@scenario
async def test_a_slow_board_size_is_prepared_off_every_clock(monkeypatch):
    monkeypatch.setattr(lobby, "PREPARING_SECONDS", 0.3)
    bot = Scripted(lambda *_: None)
    bot.prepare = lambda width, height: width == 6 and bot.released.wait(60)
    async with connected(bot) as server:
        await server.host.scheduler.prepare(5, 5)
        early = server.challenge(6, user={"id": 1})
        await assert_counted(server.challenge(5))
        assert "getting ready" in (await refusal_of(early))["message"]
        bot.released.set()
        await server.host.scheduler.prepare(6, 6)
        await assert_counted(server.challenge(6, user={"id": 1}))


class Uninterruptible(Scripted, SelfTimedAgent):
    pass


@scenario
async def test_a_fast_game_does_not_begin_behind_a_correspondence_move_that_cannot_be_interrupted(monkeypatch):
    slow_budgets = []

    def think(position, budget, opponent):
        if opponent.name == "slow":
            slow_budgets.append(budget)
            bot.released.wait(60)

    bot, terms = Uninterruptible(think), {"time_control": {"system": "simple", "per_move": 10}, "human_seconds": None}
    async with connected(bot) as server:
        slow = server.challenge(5, "b", BY_POST, user={"id": 1, "username": "slow"}, human_seconds=None)
        await until(lambda: slow_budgets)
        monkeypatch.setattr(seats, "_SECONDS_FOR_ROOM", 0.1)
        assert "too busy" in (await refusal_of(server.challenge(5, **terms)))["message"]

        monkeypatch.setattr(seats, "_SECONDS_FOR_ROOM", 60)
        fast = server.challenge(5, **terms)
        await asyncio.sleep(0.1)
        assert fast.phase == "waiting"
        bot.released.set()
        await until(lambda: fast.chat and slow.moves)
        slow.human_move()  # Before the bot has had a turn in the fast game.
        await until(lambda: len(slow_budgets) == 2)
        assert [(budget.rationed, budget.seconds < 5) for budget in slow_budgets] == [(False, False), (True, True)]


@scenario
async def test_the_notification_of_a_withdrawn_challenge_is_deleted():
    async with connected() as server:
        server.rest_faults["accept"].append(404)
        server.rest_faults["decline"].append(404)
        server.challenge(5)
        await until(lambda: server.sent("notification/delete"))
        assert server.sent("notification/delete") == [{"notification_id": "notification-1"}]
