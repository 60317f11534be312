import asyncio
import math
from dataclasses import replace

import numpy as np
import pytest

from gobot.engine.position import Position
from gobot.engine.values import Color
from gobot.scheduler.ranks import level_number
from gobot.services.acquaintance import even_level, level_in_force, recognise
from gobot.store.games import Store
from gobot.store.records import Pairing
from tests.support.boards import played


@pytest.mark.parametrize("rank", ["13k", "5k", "2d"])
@pytest.mark.parametrize("log_odds_per_rank", [0.25, 0.5, 1.0])
def test_games_are_even_from_the_tenth_on(rank, log_odds_per_rank):
    rng, tenth_on = np.random.default_rng(1), []
    for _ in range(300):
        results = []
        for _ in range(20):
            edge = log_odds_per_rank * (even_level(None, results) - level_number(rank))
            results.append(rng.random() < 1 / (1 + math.exp(-edge)))
        tenth_on.append(results[9:])
    assert 0.4 < np.mean(tenth_on) < 0.6


def pairing(number, server="ogs", player="ann", level="adaptive"):
    return Pairing(server, str(number), Color.WHITE, "bot", player, level=level)


def test_each_player_on_each_server_is_remembered_across_a_restart(tmp_path):
    store, game = Store(tmp_path), played(Position.empty(9), "B2 E5")
    for number, (level, result) in enumerate(
        [("adaptive", "W+R"), ("adaptive", "Void"), ("adaptive", "W+T"), ("full", "B+R")] * 2
    ):
        store.finish(pairing(number, level=level), game, result)
    store.close()
    store = Store(tmp_path)
    ann, elsewhere, other, fixed = (
        asyncio.run(recognise(store, each, wants_habits=True))
        for each in (pairing(99), pairing(99, "kgs"), replace(pairing(99), opponent_id="2"), pairing(99, level="3k"))
    )
    store.close()
    assert ann.level == even_level(None, [True, True]) < elsewhere.level == other.level == even_level(None, [])
    assert fixed.level == level_number("3k")
    assert ann.habits.forecast(Position.empty(9), np.full(82, 1 / 82)).argmax() == 7 * 9 + 1
    assert other.habits is None


def test_it_never_adapts_in_a_ranked_game():
    assert [level_in_force(each, ranked=True) for each in ("adaptive", "5k", None)] == ["full", "5k", ""]
    assert level_in_force("adaptive", ranked=False) == "adaptive"
