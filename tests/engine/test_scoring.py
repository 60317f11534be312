import pytest

from gobot.engine.playouts import playout_ownership
from gobot.engine.scoring import count, dead_stones
from tests.support.boards import drawn, marked, played

SETTLED = """
. . X O . . .
. o X O . x .
. . X O . . .
X X X O O O O
. X . . O . .
"""
# Each side has one eye, and neither can fill the point between them.
SEKI = """
. X . O . O X .
X X X O O O X X
O O O X X X X .
. O . O X . X .
O O O O X X X X
"""


@pytest.mark.parametrize(
    ("rules", "result"),
    [("chinese", "W+5.5"), ("japanese", "W+4.5"), ("stone-scoring", "W+5.5")],
)
def test_dead_stones_are_lifted_and_unfilled_neutral_points_cost_nothing(rules, result):
    # Black: 7 stones, 7 points. White: 8 stones, 11 points. One prisoner each.
    assert str(count(drawn(SETTLED, rules, komi=0.5), marked(SETTLED, "xo"))) == result


def test_eyes_in_seki_count_only_by_area():
    by_area, by_territory = count(drawn(SEKI, "chinese")), count(drawn(SEKI, "japanese"))
    assert (by_area.lead.black, by_territory.lead.black) == ((17 + 5) - (14 + 3), 4 - 2)
    assert len(by_territory.seki) == 9


def test_prisoners_count_only_by_territory():
    for rules, lead in (("japanese", 7 + 1), ("chinese", 9)):
        assert count(played(drawn("O X .\n. . .\n. . .", rules), "A2")).lead.black == lead


def test_the_first_pass_takes_the_button_and_does_not_end_the_game():
    position = played(drawn("X . O\nX . O", "aga-button"), "pass pass")
    assert not position.is_over
    assert played(position, "pass").is_over
    assert str(count(position)) == "B+0.5"


def test_a_draw():
    assert str(count(drawn("X . O\nX . O"))) == "0"


def test_a_false_eye_is_no_territory():
    picture = """
    . . X . X O . .
    . . X X O O . .
    . . X O O . . .
    X X X O . . . .
    """
    assert count(drawn(picture, "japanese")).lead.black == 6 - 11
    assert count(drawn(picture, "chinese")).lead.black == (8 + 7) - (6 + 11)
    # With E3 open, Black can connect there and keep the point.
    assert count(drawn(picture.replace("X X O O", "X X . O"), "japanese")).lead.black == 7 - 11


# Taking Black's stones would leave White room for two eyes, so Black cannot add to them.
STRAIGHT_FOUR = """
. X X X . O X .
O O O O O O X X
X X X X X X X .
"""
# Three stones are a killing shape, but here each side would give them to a group that has eyes.
CUTTING_STONES = """
. X . X O . X O . O .
X X X X O . X O O O O
"""
BULKY_FIVE = """
X X . o X .
X X . o X X
o o o o X .
X X X X X X
"""
THREE_IN_THE_EYE = """
. X X . o . X .
o o o o o . X X
X X X X X X X .
"""


@pytest.mark.parametrize("picture", [SEKI, STRAIGHT_FOUR, CUTTING_STONES, BULKY_FIVE, THREE_IN_THE_EYE], ids=range(5))
def test_playouts_tell_a_seki_from_a_kill(picture):
    position = drawn(picture)
    assert dead_stones(position, playout_ownership(position)) == set(marked(picture, "xo"))
