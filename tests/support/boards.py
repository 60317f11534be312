"""Positions from pictures, from seeded random play, and from real games."""

import itertools

import numpy as np

from gobot.engine.playouts import random_move
from gobot.engine.position import Position, Setup
from gobot.engine.rules import rules_named
from gobot.engine.sgf import parse_sgf
from gobot.engine.values import Color, Point
from gobot.gtp.syntax import parse_move
from gobot.training.sources import sgf_files
from tests.support.peers import reference_data


def marked(picture, symbols):
    rows = [line.split() for line in picture.strip().splitlines()]
    return tuple(Point(col, row) for row, line in enumerate(rows) for col, mark in enumerate(line) if mark in symbols)


def drawn(picture, rules="chinese-ogs", komi=0.0, first=Color.BLACK):
    """X is Black and O is White. Lower case marks stones that a test treats as dead."""
    rows = [line.split() for line in picture.strip().splitlines()]
    stones = marked(picture, "Xx"), marked(picture, "Oo")
    return Position.start(Setup(len(rows[0]), len(rows), rules_named(rules), komi, *stones, first, handicap=0))


def played(position, vertices):
    for vertex in vertices.split():
        position = position.play(parse_move(vertex, position.height))
    return position


def random_game(position, seed, moves):
    rng = np.random.default_rng(seed)
    while position.move_count < moves and not position.is_over:
        position = position.play(random_move(position, rng))
    return position


def real_games(archive, count, every=1):
    files = itertools.islice(sgf_files([reference_data(f"games/{archive}")]), 0, count * every, every)
    return [parse_sgf(file.content).position for file in files]
