import pytest

from gobot.engine.alphabeta import MAX_DEPTH, Minimax
from gobot.engine.position import Position
from gobot.engine.rules import PRESETS
from gobot.engine.values import Point
from tests.support.boards import random_game


def deepen(position, depth, **options):
    search = Minimax(position, **options)
    for each in range(1, depth + 1):
        outcome = search.search(each, 2**62, lambda: False)
        if outcome.proven:
            break
    return outcome, search.nodes


@pytest.mark.parametrize(("side", "lead"), [(2, 1), (3, 9)])
def test_solves_tiny_boards(side, lead):
    outcome, _ = deepen(Position.empty(side, rules=PRESETS["tromp-taylor"], komi=0), MAX_DEPTH)
    assert (outcome.proven, outcome.lead.black) == (True, lead)
    assert side == 2 or outcome.move == Point(1, 1)


@pytest.mark.parametrize("rules", ["tromp-taylor", "aga", "chinese"])
@pytest.mark.parametrize(("width", "height", "depth"), [(2, 2, 11), (3, 2, 8), (3, 3, 5), (5, 5, 3)])
def test_pruning_and_the_table_never_change_the_value(width, height, depth, rules):
    """Tiny boards repeat positions all the time, which is where a careless table goes wrong."""
    for seed in range(8):
        position = random_game(Position.empty(width, height, PRESETS[rules]), seed, seed)
        plain, plain_nodes = deepen(position, depth, pruning=False, table=False)
        for options in ({"table": False}, {"pruning": False}, {}):
            outcome, nodes = deepen(position, depth, **options)
            assert outcome.lead == plain.lead, (seed, options)
            assert nodes <= plain_nodes


def test_the_table_saves_work():
    assert deepen(Position.empty(5), 6)[1] < deepen(Position.empty(5), 6, table=False)[1] * 0.75
