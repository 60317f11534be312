"""Real `gamedata`, as positions and clocks."""

import json

import pytest

from gobot.connectors.ogs.messages import GameData
from gobot.connectors.ogs.snapshot import Snapshot
from gobot.engine.rules import Ko, Scoring
from gobot.engine.scoring import count
from gobot.engine.values import Color, Point
from tests.support.ogs_referee import Referee, opposite, points
from tests.support.ogs_server import FISCHER, Game
from tests.support.peers import reference_data


def capture(name):
    return json.loads(reference_data(f"ogs/gamedata-{name}.json").read_text())


def snapshot(data):
    return Snapshot(GameData.model_validate(data))


@pytest.mark.parametrize(
    "name",
    [
        "free-handicap-2-byoyomi-play",
        "free-handicap-5-byoyomi-overtime-play",
        "free-handicap-5-fischer-play",
        "free-handicap-8-byoyomi-play",
        "rengo-fischer-play",
    ],
)
def test_the_turn_and_the_time_left_match_the_servers_clock(name):
    data = capture(name)
    game, clock = snapshot(data), data["clock"]
    assert game.position.move_count == len(data["moves"])
    assert game.position.to_move is game.clock.runs_for
    left = game.clock.left(game.position.to_move, clock["last_move"] + 7000).until_loss
    assert left == pytest.approx((clock["expiration"] - clock["last_move"]) / 1000 - 7, abs=0.01)


def test_every_capture_gives_the_referees_position_and_the_servers_time():
    files = sorted(reference_data("ogs").glob("gamedata-*.json"))
    assert files
    for data in (json.loads(file.read_text()) for file in files):
        game, clock, stones = snapshot(data), data["clock"], data["initial_state"]
        referee = Referee(
            data["width"], data["height"], data["rules"], points(stones["black"]), points(stones["white"])
        )
        color, free = data["initial_player"][0], data["handicap"] if data["free_handicap_placement"] else 0
        for number, move in enumerate(data["moves"], 1):
            assert referee.play(color, tuple(move[:2]))
            color = "b" if number < free else opposite(color)
        assert {at: each.letter.lower() for each in Color for at in game.position.stones(each)} == referee.stones
        assert game.position.to_move.letter.lower() == color
        left = game.clock.left(game.clock.runs_for, clock["last_move"]).until_loss
        assert left == pytest.approx((clock["expiration"] - clock["last_move"]) / 1000, abs=0.01)


def test_the_first_move_must_come_before_the_game_is_cancelled():
    data = Game(None, 1).gamedata() | {"phase": "play"}
    start = data["clock"]["last_move"]
    data["clock"] |= {"start_mode": True, "expiration": start + 30_000}
    assert snapshot(data).clock.left(Color.BLACK, start + 10_000).until_loss == 20


@pytest.mark.parametrize(
    ("outcome", "winner", "result"),
    [
        ("9.5 points", 101, "B+9.5"),
        ("1 point", 102, "W+1"),
        ("0 points", 102, "0"),
        ("Timeout", 102, "W+T"),
        ("Disconnection", 101, "B+F"),
        ("Cancellation", 101, "Void"),
        ("Moderator Decision", None, "Void"),
    ],
)
def test_results(outcome, winner, result):
    assert (
        snapshot(Game(None, 1).gamedata() | {"phase": "finished", "outcome": outcome, "winner": winner}).result
        == result
    )


@pytest.mark.parametrize(
    ("name", "black_false_eyes"), [("15x17-byoyomi-scored", 0), ("korean-fischer-correspondence-scored", 1)]
)
def test_counts_as_the_server_did(name, black_false_eyes):
    """But for J4 in the second game: Black must connect there, and the server of 2020 counted it all the same."""
    data = capture(name)
    game = snapshot(data)
    dead = {point for point in game.removed if game.position.color_at(point)}
    lead = data["score"]["black"]["total"] - data["score"]["white"]["total"]
    assert count(game.position, dead).lead.black == lead - black_false_eyes


def test_fixed_handicap_and_rule_flags():
    fixed = snapshot(capture("fixed-handicap-2-byoyomi-resigned")).position
    assert set(fixed.setup.black) == {Point(3, 15), Point(15, 3)}
    assert (fixed.turns[0].color, fixed.rules.scoring, fixed.rules.ko) == (Color.WHITE, Scoring.TERRITORY, Ko.SIMPLE)
    free = snapshot(capture("free-handicap-2-byoyomi-play")).position
    assert [turn.color.letter for turn in free.turns[:4]] == ["B", "B", "W", "B"]
    assert (free.rules.ko, free.rules.compensation(free.handicap)) == (Ko.SITUATIONAL, 2)


def test_only_a_current_pause_stops_the_clock():
    for name, seconds_used in (("9x9-stone-removal-vacation", 0), ("fischer-stale-pause-resigned", 10)):
        data = capture(name)
        game, start = snapshot(data), max(data["clock"]["last_move"], data["clock"]["paused_since"])
        before, after = (game.clock.left(game.clock.runs_for, start + ms).until_loss for ms in (0, 10_000))
        assert before - after == pytest.approx(seconds_used)


def test_simple_time_ignores_the_bare_numbers():
    data = capture("9x9-simple-resigned")
    game = snapshot(data)
    clock = game.clock.left(game.clock.runs_for, data["clock"]["last_move"] + 2000)
    assert clock.until_loss == data["time_control"]["per_move"] - 2


def test_the_stand_in_sends_the_shape_of_a_real_game():
    real, ours = capture("free-handicap-5-fischer-play"), Game(None, 1, 19, "w", FISCHER, 0, 0).gamedata()
    assert {key: type(value) for key, value in ours.items()} == {key: type(real[key]) for key in ours}
    for part in ("clock", "time_control", "players"):
        assert set(ours[part]) == set(real[part])


def test_an_edit_changes_the_board_but_not_the_turn():
    data = Game(None, 1, 9, "w", FISCHER, 0, 0).gamedata() | {"phase": "play", "moves": [[2, 2, 5], [4, 4, 0, 2]]}
    game = snapshot(data)
    assert (game.position.color_at(Point(4, 4)), game.position.to_move, game.move_number) == (
        Color.WHITE,
        Color.WHITE,
        1,
    )
