import pytest

from gobot.engine.position import Position
from gobot.engine.scoring import count
from gobot.engine.sgf import format_sgf
from tests.support.boards import random_game


@pytest.fixture(scope="session")
def sgf_texts():
    """Random 5x5 games. There is something to learn from them all the same: nobody fills an eye or passes early."""
    games = [random_game(Position.empty(5), seed, 60) for seed in range(300)]
    return [format_sgf(game, {"RE": str(count(game))}) for game in games]
