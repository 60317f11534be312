"""Counting a finished game, once its dead stones are known."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from gobot.engine.agent import Lead
from gobot.engine.areas import SURVEY, survey_plain
from gobot.engine.board import Board, is_suicide, liberties, other, place
from gobot.engine.jit import Array, kernel, new_record
from gobot.engine.position import Position, cell_of, copy_boards, points_where
from gobot.engine.rules import Scoring, Tax
from gobot.engine.values import Color, Point

_LARGEST_SEKI_EYE = 6
_GROUP_TAX = 2


@dataclass(frozen=True)
class Count:
    lead: Lead
    """With komi and handicap compensation."""
    owners: Array
    """Indexed [row, col]: +1 for Black's stones and territory, -1 for White's, 0 for neutral points."""
    seki: frozenset[Point]
    """The stones that live in seki."""
    dead: frozenset[Point] = frozenset()

    def __str__(self) -> str:
        winner = self.lead.leader
        return f"{winner.letter}+{self.lead.of(winner):.10g}" if winner else "0"


def dead_stones(position: Position, ownership: Array) -> frozenset[Point]:
    """The chains whose points, on the whole, go to the other colour. `ownership` is +1 for Black."""
    dead: set[Point] = set()
    for chain in position.chains():
        color = Color(position.grid[chain[0].row, chain[0].col])
        if color.sign * sum(ownership[row, col] for col, row in chain) < 0:
            dead.update(chain)
    return frozenset(dead)


def count(position: Position, dead: Collection[Point] = ()) -> Count:
    """Score the position under its own rules, with `dead` lifted as prisoners."""
    lifted = frozenset(dead)
    black, white = (tuple(p for p in position.stones(color) if p not in lifted) for color in Color)
    living = Position.start(replace(position.setup, black=black, white=white))
    owners = _owners(living.board)
    stones = np.select([living.grid == Color.BLACK, living.grid == Color.WHITE], [1, -1])
    rules = position.rules
    seki: set[Point] = set()
    points = 0.0
    false_eyes = _false_eyes(living, owners) if rules.scoring is Scoring.TERRITORY else set()
    for group, in_seki in _groups(living, owners):
        territory = [point for point in group if not stones[point.row, point.col]]
        sign = int(owners[group[0].row, group[0].col])
        if in_seki:
            seki.update(set(group).difference(territory))
        if not (in_seki and rules.tax is not Tax.NONE):
            points += sign * len(set(territory) - false_eyes)
        if rules.tax is Tax.ALL and not in_seki and territory:
            points -= sign * _GROUP_TAX
    if rules.scoring is Scoring.AREA:
        points += len(black) - len(white)
    else:
        for captor, survivors in ((Color.BLACK, white), (Color.WHITE, black)):
            lifted_by_captor = len(position.stones(captor.opponent)) - len(survivors)
            points += captor.sign * (position.prisoners(captor) + lifted_by_captor)
    if position.board["button"]:  # The next pass would take it.
        points += position.to_move.sign / 2
    return Count(Lead(points - float(position.board["white_bonus"])), owners, frozenset(seki), lifted)


def _owners(board: Board) -> Array:
    survey = new_record(SURVEY)
    survey_plain(board, survey)
    by_color = survey["owner"][board["cells"][: board["area"]]].reshape(board["height"], board["width"])
    owners: Array = np.array([0, 1, -1], np.int8)[by_color]
    return owners


def _false_eyes(living: Position, owners: Array) -> set[Point]:
    """The points that their owner would have to fill to connect, even if given every neutral point."""
    found: set[Point] = set()
    neutral = set(points_where(owners == 0))
    for color in Color:
        stones = set(living.stones(color))
        territory = set(points_where(owners == color.sign)) - stones
        while True:
            connections = set()
            for chain in map(stones.intersection, _connected(stones | neutral)):
                liberties = territory.intersection(near for point in chain for near in _beside(point))
                if len(liberties) == 1 and stones.intersection(_beside(*liberties)) - chain:
                    connections |= liberties
            if not connections:
                break
            found, stones, territory = found | connections, stones | connections, territory - connections
    return found


def _groups(living: Position, owners: Array) -> Iterator[tuple[list[Point], bool]]:
    """Each connected run of one side's stones and territory, and whether it is in seki.

    People leave neutral points unfilled, so touching one proves nothing. A group is in seki when it lacks the room
    for two eyes and touches a neutral point that neither side can fill without putting itself in atari.
    """
    filled = copy_boards(living.boards)
    neutral = points_where(owners == 0)
    _fill_safely(filled[0], np.empty_like(filled), np.array([cell_of(point) for point in neutral], np.int64))
    untouchable = {point for point in neutral if not filled[0]["color"][cell_of(point)]}
    for sign in (1, -1):
        for group in _connected(set(points_where(owners == sign))):
            territory = {point for point in group if not living.grid[point.row, point.col]}
            one_eyed = len(territory) <= _LARGEST_SEKI_EYE and len(list(_connected(territory))) < 2
            yield group, one_eyed and any(near in untouchable for point in group for near in _beside(point))


@kernel
def _fill_safely(board: Board, trials: Array, cells: Array) -> None:
    progress = True
    while progress:
        progress = False
        for cell in cells:
            for color in (1, 2):
                if board.color[cell] == 0 and not is_suicide(board, cell, color):
                    trials[0] = board
                    place(trials[0], cell, color)
                    if liberties(trials[0], cell)[0] > 1 and trials[0].lost[other(color)] == board.lost[other(color)]:
                        place(board, cell, color)
                        progress = True


def _connected(points: set[Point]) -> Iterator[list[Point]]:
    left = set(points)
    while left:
        region = [left.pop()]
        for point in region:
            found = left.intersection(_beside(point))
            left -= found
            region.extend(found)
        yield region


def _beside(point: Point) -> tuple[Point, ...]:
    col, row = point
    return Point(col - 1, row), Point(col + 1, row), Point(col, row - 1), Point(col, row + 1)
