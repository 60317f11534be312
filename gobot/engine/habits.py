"""A guess at one player's next move from their past games: their openings, and how readily they answer a move."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from gobot.engine.jit import Array
from gobot.engine.position import Position
from gobot.engine.values import PASS, Color, Move, Turn

_KEPT_EACH_GAME = 0.95
_OPENING_MOVES = 16
_LOCAL_REACH = 3
_MARKOV_SHARE, _MOVES_BEFORE_TRUSTED = 0.2, 20.0

Opening = tuple[int, int, int]


class Habits:
    def __init__(self, games: Iterable[tuple[Position, Color]] = ()) -> None:
        """Each game comes with the colour that the player had, the oldest first."""
        self._openings: defaultdict[Opening, defaultdict[Move, float]] = defaultdict(lambda: defaultdict(float))
        self._replies = np.zeros((2, 2))
        """By whether the player's move before was a local reply, then by whether this one was."""
        self._unit = 1.0
        """What one move of the latest game counts for. Raising it makes all that went before fade."""
        for game, color in games:
            self.learn(game, color)

    def learn(self, game: Position, color: Color) -> None:
        self._unit /= _KEPT_EACH_GAME
        for number, (mover, move) in enumerate(turns := game.turns):
            if mover is color and move is not PASS:
                if number < _OPENING_MOVES:
                    self._openings[_opening(game, number)][move] += self._unit
                if number >= 3:
                    self._replies[_was_local(turns, number - 2), _was_local(turns, number)] += self._unit

    def forecast(self, position: Position, policy: Array) -> Array:
        """`policy` is by point and then the pass, with NaN for what is not allowed, and so is the result."""
        turns, now = position.turns, position.move_count
        if now >= 3 and (last := turns[-1].move) is not PASS:
            rows, cols = np.indices(position.grid.shape)
            local = np.append(np.maximum(abs(rows - last.row), abs(cols - last.col)) <= _LOCAL_REACH, False)
            elsewhere, answers = self._replies[_was_local(turns, now - 2)] / self._unit
            parts = [np.where(local, policy, 0) / max(np.nansum(policy[local]), 1e-9) * answers]
            parts.append(np.where(local, 0, policy) / max(np.nansum(policy[~local]), 1e-9) * elsewhere)
            policy = policy + _MARKOV_SHARE * sum(parts) / (answers + elsewhere + _MOVES_BEFORE_TRUSTED)
        if now < _OPENING_MOVES:
            policy = policy.copy()  # It counts as much as one recent game.
            for move, count in self._openings.get(_opening(position, now), {}).items():
                if move is not PASS:
                    policy[move.row * position.width + move.col] += count / self._unit
        return policy / np.nansum(policy)


def _opening(game: Position, moves: int) -> Opening:
    return game.width, game.height, int(game.keys[moves])


def _was_local(turns: tuple[Turn, ...], number: int) -> int:
    before, move = turns[number - 1].move, turns[number].move
    if before is PASS or move is PASS:
        return 0
    return int(max(abs(move.col - before.col), abs(move.row - before.row)) <= _LOCAL_REACH)
