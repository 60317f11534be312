from dataclasses import replace

import numpy as np
import pytest
from sgfmill import boards

from gobot.engine.handicap import fixed_handicap, free_handicap
from gobot.engine.position import Position, Setup
from gobot.engine.rules import PRESETS, Ko, Rules, rules_named
from gobot.engine.scoring import count
from gobot.engine.values import PASS, Color, IllegalMove, InvalidSetup, Point, Turn
from gobot.errors import GobotError
from gobot.gtp.syntax import format_move, format_moves
from tests.support.boards import drawn, played, random_game
from tests.support.peers import gnugo_command
from tests.support.processes import Engine

KO = """
. X O . .
X O . O .
. X O . .
"""


class Oracle:
    """sgfmill's board, with the ko rules stated as plainly as possible on top of it."""

    def __init__(self, side, rules):
        self.board, self.rules, self.color = boards.Board(side), rules, "b"
        self.history = [(self.stones(self.board), "b")]
        self.lost, self.ko = {"b": 0, "w": 0}, None

    @staticmethod
    def stones(board):
        return frozenset(board.list_occupied_points())

    def is_legal(self, col, row):
        if self.board.get(row, col) or (row, col) == self.ko:
            return False
        board = self.board.copy()
        board.play(row, col, self.color)
        stones = self.stones(board)
        if not board.get(row, col) and (not self.rules.suicide or stones == self.stones(self.board)):
            return False
        if self.rules.ko is Ko.SITUATIONAL:
            return not any(earlier == stones and mover != self.color for earlier, mover in self.history)
        return self.rules.ko is Ko.SIMPLE or all(earlier != stones for earlier, _ in self.history)

    def play(self, move):
        before, self.ko = self.stones(self.board), None
        if move is not PASS:
            before |= {(self.color, (move.row, move.col))}
            self.ko = self.board.play(move.row, move.col, self.color)
        for color, _ in before - self.stones(self.board):
            self.lost[color] += 1
        self.color = "w" if self.color == "b" else "b"
        self.history.append((self.stones(self.board), self.color))


@pytest.mark.parametrize("suicide", [False, True])
@pytest.mark.parametrize("ko", list(Ko))
@pytest.mark.parametrize(("side", "games"), [(2, 12), (3, 8), (4, 4), (7, 1)])
def test_random_games_agree_with_sgfmill(side, games, ko, suicide):
    for seed in range(games):
        rng, rules = np.random.default_rng(seed), Rules(ko, suicide=suicide)
        position, oracle = Position.empty(side, rules=rules, komi=0), Oracle(side, rules)
        for _ in range(150):
            legal = position.legal_points()
            assert legal == [Point(col, row) for row in range(side) for col in range(side) if oracle.is_legal(col, row)]
            move = legal[rng.integers(len(legal))] if legal and rng.random() > 0.1 else PASS
            position = position.play(move)
            oracle.play(move)
            stones = {(color.letter.lower(), (row, col)) for color in Color for col, row in position.stones(color)}
            assert stones == oracle.stones(oracle.board)
            assert [position.prisoners(color) for color in Color] == [oracle.lost["w"], oracle.lost["b"]]
        assert count(position.with_terms(PRESETS["tromp-taylor"])).lead.black == oracle.board.area_score()


def test_a_random_19x19_game_agrees_with_gnugo():
    position = Position.empty(19, rules=PRESETS["chinese"])
    with Engine(gnugo_command()) as gnugo:
        for color, move in random_game(position, 7, 600).turns:
            assert set(gnugo.ask(f"all_legal {color.letter}").split()) == set(
                format_moves(position.legal_points(), 19).split()
            )
            position = position.play(move)
            gnugo.ask(f"play {color.letter} {format_move(move, 19)}")
            for side in Color:
                assert gnugo.ask(f"list_stones {side.letter}") == format_moves(position.stones(side), 19)
                assert int(gnugo.ask(f"captures {side.letter}")) == position.prisoners(side)


@pytest.mark.parametrize(("width", "height"), [(2, 25), (25, 2), (25, 25), (5, 8)])
def test_a_board_plays_like_its_transpose(width, height):
    game = random_game(Position.empty(width, height), 3, 1500)
    mirror = Position.empty(height, width)
    for _, move in game.turns:
        mirror = mirror.play(move if move is PASS else Point(move.row, move.col))
    assert game.prisoners(Color.BLACK) + game.prisoners(Color.WHITE) > 0
    assert np.array_equal(mirror.grid.T, game.grid)
    assert np.array_equal(mirror.legal_grid().T, game.legal_grid())


def test_each_broken_rule_is_named():
    ko = played(drawn(KO), "C2")
    for position, vertex, reason in [
        (ko, "B2", "retakes a ko"),
        (ko, "C2", "occupied"),
        (ko, "A3", "suicide"),
        (ko, "F1", "off the board"),
        (played(ko, "pass pass"), "B2", "repeats an earlier position"),
    ]:
        with pytest.raises(IllegalMove, match=reason):
            played(position, vertex)


def test_a_record_may_break_ko_and_move_twice():
    position = played(drawn(KO), "C2").replay([Turn(Color.WHITE, Point(1, 1)), Turn(Color.WHITE, Point(4, 0))])
    assert (position.to_move, position.prisoners(Color.WHITE)) == (Color.BLACK, 1)
    assert position.undo().to_move is Color.WHITE


def test_undo_restores_captures_and_the_ko():
    ko = played(drawn(KO), "C2")
    back = played(ko, "E1 E3 B2").undo(3)
    assert (str(back), back.prisoners(Color.WHITE), back.is_legal(Point(1, 1))) == (str(ko), 0, False)


@pytest.mark.parametrize(
    "setup",
    [
        Setup(1, 5),
        Setup(26, 19),
        Setup(komi=float("nan")),
        Setup(black=(Point(19, 0),)),
        Setup(black=(Point(0, 0),), white=(Point(0, 0),)),
        Setup(black=(Point(0, 0),), white=(Point(0, 1), Point(1, 0))),
    ],
)
def test_impossible_setups_are_refused(setup):
    with pytest.raises(InvalidSetup):
        Position.start(setup)


@pytest.mark.parametrize(("rules", "points"), [("chinese", 3), ("aga", 2), ("japanese", 0), ("new-zealand", 0)])
def test_handicap_compensation_however_the_stones_arrive(rules, points):
    setup, stones = Setup(9, 9, PRESETS[rules], 0.5), fixed_handicap(3, 9, 9)
    placed = Position.start(replace(setup, black=stones))
    as_moves = Position.start(setup).replay(Turn(Color.BLACK, stone) for stone in stones)
    whole_board = 78 if rules == "japanese" else 81
    assert count(placed).lead.black == count(as_moves).lead.black == whole_board - 0.5 - points


def test_handicap_placement():
    assert format_moves(fixed_handicap(3, 19, 19), 19) == "D4 Q16 D16"
    assert format_moves(fixed_handicap(7, 19, 19), 19) == "D4 Q16 D16 Q4 D10 Q10 K10"
    assert format_moves(fixed_handicap(4, 12, 12), 12) == "C3 K10 C10 K3"
    for stones, side in [(2, 6), (5, 7), (5, 10), (10, 19), (1, 19)]:
        with pytest.raises(InvalidSetup):
            fixed_handicap(stones, side, side)
    assert len(set(free_handicap(24, 5, 5))) == 24
    assert all(2 <= min(point) <= max(point) <= 16 for point in free_handicap(13, 19, 19))


def test_rules_by_name():
    assert rules_named(" New Zealand") == rules_named("NZ") == PRESETS["new-zealand"]
    assert Position.empty().rules.name == "chinese-ogs"
    with pytest.raises(GobotError, match="choose from"):
        rules_named("klingon")
