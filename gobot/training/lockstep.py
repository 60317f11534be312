"""Plays many games of one size a move at a time, so that a network sees them all in one batch."""

from collections.abc import Callable, Sequence

import numpy as np

from gobot.agents.q_models import PLAYED_OUT
from gobot.engine.board import NOWHERE
from gobot.engine.jit import Array
from gobot.engine.position import Position
from gobot.engine.turns import COLOR_SHIFT
from gobot.engine.values import Color, Point
from gobot.training.dataset import MAX_TURNS, Dataset, PackedGame
from gobot.training.examples import NO_MOVE, Examples, encode, picks_at

TURNS_PER_POINT = 3
Chooser = Callable[[Examples, Array], Array]
"""From positions and the numbers of their games to moves, as indices into a policy. NO_MOVE ends a game."""


def empty_boards(games: int, side: int, komi: float = 0.0) -> list[PackedGame]:
    return [PackedGame.of(Position.empty(side, rules=PLAYED_OUT, komi=komi))] * games


def play_together(
    starts: Sequence[PackedGame], choose: Chooser, turns_per_point: float = TURNS_PER_POINT, past_the_end: bool = False
) -> Dataset:
    """Go on from `starts`. `past_the_end` adds a turn after two passes, which makes that position one to learn."""
    games = Dataset.of(starts).games
    side = int(games["terms"]["width"][0, 0])
    last_turn = np.minimum(games["turns"] + round(turns_per_point * side * side), MAX_TURNS)
    room = int((last_turn + games["stones"]).max())
    games["offset"], games["winner"], games["margin"] = np.arange(len(games)) * room, 0, np.nan
    turns = np.zeros(len(games) * room, np.int16)
    for offset, start in zip(games["offset"], starts, strict=True):
        turns[offset : offset + len(start.turns)] = start.turns
    cells = np.append(Position.empty(side).board["cells"][: side * side], NOWHERE)
    playing = np.arange(len(games))
    while len(playing := playing[games["turns"][playing] < last_turn[playing]]):
        examples = encode(games[playing], turns, picks_at(games["turns"][playing]))
        if not past_the_end and (over := examples.picks["over"]).any():
            examples, playing = examples.rows(~over), playing[~over]
            if not len(playing):
                break
        moves, picks = choose(examples, playing), examples.picks
        colors = np.where(picks["sign"] > 0, Color.BLACK, Color.WHITE)
        turns[games["offset"][playing] + games["stones"][playing] + picks["ply"]] = colors << COLOR_SHIFT | cells[moves]
        games["turns"][playing] += moves != NO_MOVE
        playing = playing[(moves != NO_MOVE) & ~picks["over"]]
    return Dataset(games, turns)


def counted(played: Dataset) -> Dataset:
    """Give each game the result of its last position, by area and with every stone alive."""
    games = played.games
    last = encode(games, played.turns, picks_at(games["turns"])).picks
    games["margin"] = last["area_lead"] - games["terms"]["white_bonus"][:, 0]
    games["winner"] = np.sign(games["margin"])
    return played


def move_index(move: object, side: int) -> int:
    """Into a policy. Whatever is not a point is the pass."""
    return move.row * side + move.col if isinstance(move, Point) else side * side


def sampled_moves(logits: Array, allowed: Array, rng: np.random.Generator) -> Array:
    return np.where(allowed, logits + rng.gumbel(size=allowed.shape), -np.inf).argmax(axis=1)


def random_moves(examples: Examples, rng: np.random.Generator) -> Array:
    """As the `random` agent plays: no own eye, and a pass only when nothing else is left."""
    logits = np.zeros(examples.legal.shape[1])
    logits[-1] = -1e9
    return sampled_moves(logits, examples.sensible, rng)


def first_player_moves(examples: Examples, numbers: Array) -> Array:
    """Where it is the turn of the player who has Black in the even games and White in the odd ones."""
    return (examples.picks["sign"] > 0) == (numbers % 2 == 0)


def first_player_score(winners: Array) -> float:
    """That player's share of the games. `winners` is +1 for Black."""
    return float(1 + np.mean(np.where(np.arange(len(winners)) % 2, -winners, winners))) / 2
