"""Compiles the kernels that any game may need, so that none compiles on a clock."""

from gobot.engine.playouts import playout_ownership, sensible_grid
from gobot.engine.position import Position
from gobot.engine.scoring import count
from gobot.engine.values import Point


def compile_rules() -> None:
    position = Position.empty(3).play(Point(0, 0)).play(Point(2, 2))
    sensible_grid(position)
    playout_ownership(position, games=1)
    count(position)
