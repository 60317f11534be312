import sqlite3

import pytest

from gobot.engine.agent import Lead, Winrate
from gobot.engine.position import Position
from gobot.engine.sgf import read_sgf
from gobot.engine.values import Color, Point
from gobot.errors import GobotError
from gobot.store.games import DATABASE_NAME, Store
from gobot.store.records import Appraisal, Pairing


@pytest.fixture
def store(tmp_path):
    opened = Store(tmp_path)
    yield opened
    opened.close()


def position():
    return Position.empty(9).play(Point(2, 2)).play(Point(6, 6))


def pairing(game_id="1", opponent="ann", server="ogs"):
    return Pairing(server, game_id, Color.WHITE, "mybot", opponent, opponent_rank=25.5, ranked=True)


def test_a_game_and_its_evaluations_outlast_a_restart(tmp_path):
    before, game = Store(tmp_path), pairing()
    before.begin(game, position())
    before.appraise(game, Appraisal(1, Winrate(0.25), Lead(-3.5), 80))
    before.appraise(game, Appraisal(5, Winrate(0.5), Lead(0), 80))  # Later taken back.
    before.close()
    after = Store(tmp_path)
    assert ([each.pairing for each in after.unfinished("ogs")], after.games()) == ([game], [])
    after.finish(pairing(), position(), "W+R")
    (stored,) = after.games()
    assert (stored.pairing, stored.moves, stored.outcome, after.unfinished("ogs")) == (game, 2, "won", [])
    assert after.appraisals(stored.number) == [Appraisal(1, Winrate(0.25), Lead(-3.5), 80)]
    assert after.sgf(stored.number) == after.sgf_path(game).read_text()
    assert read_sgf(after.sgf_path(game)).position.turns == position().turns
    after.close()


def test_results_by_opponent_and_filters(store):
    for index, (opponent, result) in enumerate([("ann", "W+1.5"), ("ann", "B+T"), ("ann", "Void"), ("Bo", "0")]):
        store.finish(pairing(str(index), opponent), position(), result)
    store.finish(pairing("0", "ann", "kgs"), position(), "W+R")
    assert [tally[:5] for tally in store.results_by_opponent("ogs")] == [
        ("ogs", "ann", 3, 1, 1),
        ("ogs", "Bo", 1, 0, 0),
    ]
    assert [game.outcome for game in store.games(opponent="bo")] == ["drawn"]
    assert [game.result for game in store.games("ogs", limit=2, offset=1)] == ["Void", "B+T"]


def test_names_stay_text(store):
    name = "x'); DROP TABLE games; --]\\(;B[aa])"
    game = pairing("../../up", name + "\ud800")
    store.finish(game, position(), "W+R")
    assert store.games()[0].pairing.opponent == name + "?"
    assert store.sgf_path(game).resolve().is_relative_to(store.folder / "games" / "ogs")
    assert read_sgf(store.sgf_path(game)).info["PB"] == name + "?"


def test_a_newer_schema_is_refused_by_its_version(store):
    newer = sqlite3.connect(store.folder / DATABASE_NAME)
    newer.execute("PRAGMA user_version = 99")
    newer.close()
    with pytest.raises(GobotError, match="schema version 99"):
        store.open()
