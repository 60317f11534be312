"""What the daemon works out for the page to draw."""

import asyncio
import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sgfmill import boards

from gobot.engine.agent import Analysis, Candidate, Choice, Estimate, Lead, Winrate
from gobot.engine.clock import NO_CLOCK, TimeControl
from gobot.engine.position import Position
from gobot.engine.rules import rules_named
from gobot.engine.sgf import read_sgf
from gobot.engine.values import PASS, Color, Point
from gobot.services.activity import Activity
from gobot.store.games import Store
from gobot.store.records import Pairing
from gobot.web.pictures import picture, prospects
from gobot.web.review import Review, largest_mistakes
from gobot.web.watch import clock_face, describe_game
from tests.support.boards import random_game
from tests.support.peers import reference_data


def with_stone(stones, letter, point, captured):
    """All that the page does to show a move."""
    return "".join("." if at in captured else letter if at == point else old for at, old in enumerate(stones))


@settings(max_examples=60)
@given(st.integers(0, 2**32), st.integers(0, 60), st.sampled_from(["chinese-ogs", "japanese", "new-zealand"]))
def test_what_each_point_would_capture_agrees_with_sgfmill(seed, moves, rules):
    position = random_game(Position.empty(5, rules=rules_named(rules)), seed, moves)
    stones, foreseen = picture(position)["stones"], prospects(position)
    assert sorted([*foreseen["legal"], *foreseen["forbidden"]]) == [at for at in range(25) if stones[at] == "."]
    for point, captured in foreseen["legal"].items():
        board = boards.Board(5)
        board.apply_setup(*([divmod(at, 5) for at in range(25) if stones[at] == letter] for letter in "XO"), [])
        board.play(*divmod(point, 5), position.to_move.letter.lower())
        expected = "".join({"b": "X", "w": "O", None: "."}[board.get(*divmod(at, 5))] for at in range(25))
        assert with_stone(stones, ".XO"[position.to_move], point, captured) == expected


def test_stepping_through_real_files_ends_on_their_final_positions():
    folder = reference_data("sgf-wild")
    for row in csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"):
        _, record = asyncio.run(anext(Review("", read_sgf(folder / row["file"]), None).follow(None)))
        stones = record["stones"]
        for turn in record["turns"]:
            stones = with_stone(stones, "X" if turn["color"] == "black" else "O", turn["at"], turn["captured"])
            stones = turn.get("stones", stones)
        assert (stones.count("X"), stones.count("O")) == (int(row["black_stones"]), int(row["white_stones"])), row
        assert row["moves"] in ("", str(len(record["turns"])))


def test_mistakes_are_the_movers_losses_with_the_worst_first():
    def verdict(winrate, lead):
        return {"winrate": winrate, "lead": lead, "candidates": [{"at": 0}]}

    turns = [{"color": color, "at": at} for color, at in zip(["black", "white"] * 3, [1, 2, 0, 3, 4, 5], strict=True)]
    verdicts = [verdict(*each) for each in [(0.5, 0), (0.25, -2), (0.75, 3), (0.5, 0), (0, -20), (0, -30), (0, -29)]]
    assert largest_mistakes(turns, verdicts) == [
        {"number": 2, "winrate": 0.5, "points": 5},
        {"number": 1, "winrate": 0.25, "points": 2},
        {"number": 5, "winrate": 0, "points": 10},
    ]


@pytest.mark.parametrize(
    ("clock", "face"),
    [
        (NO_CLOCK, ("", "no clock", False)),
        (TimeControl.absolute(600).start().after(595.5), ("0:05", "", True)),
        (TimeControl.absolute(1).start().after(5), ("0:00", "", True)),
        (TimeControl.fischer(3 * 86400, 86400).start().after(60), ("2d 23h", "+1d", False)),
        (TimeControl.byoyomi(600, 30, 5).start(), ("10:00", "5\N{MULTIPLICATION SIGN}30s", False)),
        (TimeControl.byoyomi(600, 30, 5).start().after(640), ("0:20", "4\N{MULTIPLICATION SIGN}30s", False)),
        (TimeControl.canadian(60, 300, 25).start(), ("1:00", "5m/25", False)),
        (TimeControl.canadian(60, 300, 25).start().after_move(70), ("4:50", "24 to play", False)),
        (TimeControl.simple(30).start().after(1), ("0:29", "", False)),
    ],
)
def test_clock_faces(clock, face):
    assert tuple(clock_face(clock).values()) == face


def test_the_expected_line_shortens_while_it_is_followed_and_goes_when_it_is_not(tmp_path):
    store, start = Store(tmp_path), Position.empty(9)
    game = Activity(store).begin(Pairing("kgs", "1", Color.BLACK, "mybot", "someone", opponent_rank=31), start)
    line = (Point(4, 4), Point(2, 2), PASS, Point(0, 1))
    estimate = Estimate(10, Winrate(0.75), Lead(2.5))
    game.moved(start, Choice(line[0], Analysis(estimate, (Candidate(line[0], 1, estimate, line),))), 1, 10)

    def shown(*moves):
        game.position = start
        for move in moves:
            game.position = game.position.play(move)
        return describe_game(game)

    assert shown(*line[:1])["line"] == {"color": "white", "moves": [20, None, 9]}
    assert shown(*line[:2])["line"] == {"color": "black", "moves": [None, 9]}
    assert shown(line[0], Point(8, 8))["line"] is None
    assert shown()["players"]["white"] == {"name": "someone", "detail": "2d"}
    store.close()
