"""Challenges out."""

import asyncio

import pytest

from gobot.connectors.ogs import challenger
from gobot.connectors.ogs.messages import Bot
from gobot.connectors.ogs.offers import NoCommonTerms, fitted_offer
from gobot.connectors.ogs.settings import OfferSettings
from gobot.errors import GobotError
from tests.support.ogs_bot import assert_counted, assert_recorded, connected, scenario
from tests.support.ogs_server import BOT_ID, BOT_NAME, TOKEN, until

SLOW_FISCHER = {"initial_time_range": [300, 900], "time_increment_range": [10, 30], "max_time_range": [300, 900]}
BYOYOMI = {"main_time_range": [0, 30], "period_time_range": [15, 60], "periods_range": [1, 3]}
ANY_FISCHER = {"fischer": {}, "concurrent_games": 1}


@pytest.fixture(autouse=True)
def quick_offers(monkeypatch):
    monkeypatch.setattr(challenger, "KEEPALIVE_SECONDS", 0.05)
    monkeypatch.setattr(challenger, "_GUEST_SECONDS", 0.5)


def offered(wish=None, **config):
    bot = Bot.model_validate({"id": 7, "username": "other", "config": {"_config_version": 2} | config})
    game = fitted_offer(OfferSettings.checked(wish or {}, "test"), bot).body["game"]
    return game | game["time_control_parameters"]


@pytest.mark.parametrize(
    ("wish", "config", "expected"),
    [
        ({}, {"_config_version": 0}, {"width": 9, "ranked": False, "initial_time": 60, "time_increment": 5}),
        ({}, {"allowed_board_sizes": [10, 19], "allowed_blitz_settings": ANY_FISCHER}, {"width": 19, "speed": "blitz"}),
        ({"board_size": 7}, {"allowed_board_sizes": [0], "allowed_live_settings": ANY_FISCHER}, {"width": 7}),
        (
            {},
            {"allowed_live_settings": {"fischer": SLOW_FISCHER}},
            {"speed": "live", "initial_time": 300, "time_increment": 10, "max_time": 300},
        ),
        (
            {},
            {"allowed_live_settings": {"fischer": SLOW_FISCHER}, "allowed_rapid_settings": ANY_FISCHER},
            {"speed": "rapid", "initial_time": 60},
        ),
        (
            {},
            {"allowed_time_control_systems": ["byoyomi"], "allowed_live_settings": {"byoyomi": BYOYOMI, "fischer": {}}},
            {"system": "byoyomi", "main_time": 30, "period_time": 15, "periods": 3},
        ),
        (
            {},
            {"_config_version": 1, "allowed_live_settings": {"fischer": {"max_time_range": [100, 600]}}},
            {"initial_time": 100},
        ),
        (
            {"ranked": True, "handicap": 3, "komi": 20},
            {"allow_ranked": False, "allow_unranked_handicap": False, "allowed_komi_range": [0, 9]}
            | {"allowed_live_settings": ANY_FISCHER},
            {"ranked": False, "handicap": 0, "komi": 9, "komi_auto": "custom"},
        ),
    ],
)
def test_terms_are_fitted_to_the_other_bot(wish, config, expected):
    terms = offered(wish, **config)
    assert {key: terms[key] for key in expected} == expected


@pytest.mark.parametrize(
    "config",
    [
        {"allow_unranked": False, "allowed_live_settings": ANY_FISCHER},
        {"decline_new_challenges": True, "allowed_live_settings": ANY_FISCHER},
        {"allowed_correspondence_settings": ANY_FISCHER},
    ],
)
def test_a_game_is_never_made_ranked_or_slow_to_suit_another_bot(config):
    with pytest.raises(NoCommonTerms):
        offered(**config)


def with_bots(**changes):
    def before(server):
        for bot_id, name, rank in ((7, "Weak", 12), (8, "Fair", 27), (9, "Rival", 31), (BOT_ID, BOT_NAME, 30)):
            server.add_bot(bot_id, name, rank)
        vars(server).update(changes)

    return before


def played(server):
    return [offer["played"] for offer in server.offers if "played" in offer]


@scenario
async def test_takes_named_bots_and_a_window_of_ranks_in_turn():
    wish = {"opponents": ["weak"], "ranks": ["5k", "3d"], "board_size": 5, "interval_seconds": 0.02}
    async with connected(before=with_bots(), matchmaking=wish, accept={"block": ["rival"]}) as server:
        server.on_offer = lambda offer: (
            overlaps.extend(game for game in played(server) if game.phase == "play"),
            server.accept_offer(offer, another_id=len(server.offers) == 2),
        )
        overlaps = []
        await until(lambda: len(played(server)) >= 4)
        for game in played(server)[:4]:
            await assert_counted(game)
        await assert_recorded(server, *played(server)[:4])
        assert ([offer["to"] for offer in server.offers[:4]], overlaps) == (["7", "8", "7", "8"], [])
        assert not any(offer["game"]["ranked"] or offer.get("withdrawn") for offer in server.offers)


@scenario
async def test_keeps_one_offer_open_withdraws_it_and_backs_off():
    wish = {"opponents": ["weak", "fair"], "interval_seconds": 0.01, "timeout_seconds": 0.5}

    def answer(offer):
        if offer["to"] == "8":
            assert server.offers[0]["withdrawn"]
            server.reject_offer(offer)

    async with connected(before=with_bots(on_offer=lambda offer: answer(offer)), matchmaking=wish) as server:
        await until(lambda: len(server.host.activity.challenges) == 2)
        await until(lambda: server.counts["notification/delete"] and not server.watched)
        await asyncio.sleep(0.3)
        refusals = [note.refusal for note in server.host.activity.challenges]
        assert refusals == ["Weak did not answer in 0.5 s", "Fair declined: Not today."]
        assert (len(server.offers), server.counts["notification/delete"], server.watched) == (2, 1, set())


@scenario
async def test_an_offer_is_kept_alive_and_an_acceptance_that_crosses_its_withdrawal_is_played():
    async with connected(before=with_bots(on_offer=lambda offer: None)) as server:
        asking = asyncio.create_task(server.bot.challenge("fair", {"board_size": 5}))
        await until(lambda: server.counts["challenge/keepalive"] > 1)
        ids = {"challenge_id": server.offers[0]["id"], "game_id": server.offers[0]["game_id"]}
        assert server.sent("challenge/keepalive")[:2] == [ids, ids]
        server.bot.set_accepting(False)
        await until(lambda: server.offers[0].get("withdrawn"))
        server.accept_offer(server.offers[0])
        await asyncio.gather(asking, assert_counted(played(server)[0]), return_exceptions=True)
        await assert_counted(played(server)[0])


@pytest.mark.parametrize("bots_go_to", ["guests", "nobody"])
@scenario
async def test_finds_a_bot_that_it_was_not_told_of(bots_go_to):
    async with connected(before=with_bots(bots_go_to=bots_go_to)) as server:
        assert server.offers == []
        assert (await server.bot.challenge("FAIR", {"board_size": 5})).startswith("Fair accepted")
        with pytest.raises(GobotError, match="no bot named 'nobody'"):
            await server.bot.challenge("nobody", {})


@scenario
async def test_a_refused_credential_is_reported_and_a_token_can_take_its_place(tmp_path):
    wish = {"opponents": ["fair"], "board_size": 5, "interval_seconds": 0.01}
    async with connected(before=with_bots(offer_credential="token"), matchmaking=wish) as server:
        await assert_counted(server.challenge(5))
        await until(lambda: "401 to a challenge made with the bot's API key" in "".join(server.log))
        assert server.counts["offer"] == 1
    (tmp_path / "token").write_text(TOKEN)
    before = with_bots(offer_credential="token")
    async with connected(before=before, folder=tmp_path, matchmaking=wish, oauth_token_file="token") as server:
        await until(lambda: played(server))
