"""The search on a network that knows nothing, so that whatever it finds is its own doing."""

import itertools
import math
import time

import numpy as np
import pytest

from gobot.engine.evaluator import NetOutput
from gobot.engine.leaves import EvaluationCache
from gobot.engine.position import Position
from gobot.engine.search import Search
from gobot.engine.values import PASS, Color, Point
from tests.support.boards import drawn, played, random_game


class Clueless:
    description = "test"

    def __init__(self, lanes=1, batch=1, delay=0.0):
        self.lanes, self.batch, self.delay = lanes, batch, delay
        self.calls = []

    def batch_size(self, width, height):
        return self.batch

    def evaluate(self, inputs):
        rows, height, width, _ = inputs.planes.shape
        self.calls.append(rows)
        time.sleep(self.delay)
        return NetOutput(*(np.zeros((rows, size), np.float32) for size in (width * height + 1, 3, 3, width * height)))


class CountsStones(Clueless):
    """Values a position by its stones, which shows whether rows and signs reach the right nodes."""

    def evaluate(self, inputs):
        output = super().evaluate(inputs)
        output.outcome[:, 0] = inputs.planes[..., 1].sum(axis=(1, 2), dtype=int) - inputs.planes[..., 2].sum(
            axis=(1, 2), dtype=int
        )
        return output


def searched(position, visits, evaluator=None, cache=None, **options):
    search = Search(evaluator or Clueless(), cache or EvaluationCache(), **options)
    search.move_to(position)
    search.run(visits, lambda: False)
    return search


@pytest.mark.parametrize(("lanes", "batch"), [(1, 1), (3, 1), (1, 32), (4, 16)])
@pytest.mark.parametrize("color", list(Color))
def test_finds_the_capture_and_spends_exactly_its_visits(lanes, batch, color):
    # The stones are level, and the three in atari get away unless they are taken now.
    picture = ". X O O X . O\n. X O . . . O\n. . X X . . ."
    picture = picture if color is Color.BLACK else picture.translate(str.maketrans("XO", "OX"))
    evaluator = CountsStones(lanes, batch, delay=0.0001)
    analysis = searched(drawn(picture, first=color), 600, evaluator).analysis()
    assert analysis.candidates[0].move == Point(3, 1)
    assert analysis.estimate.winrate.of(color) > 0.8
    assert analysis.estimate.visits == 600 == 1 + sum(each.estimate.visits for each in analysis.candidates)
    assert batch // 2 <= max(evaluator.calls) <= batch


def test_passes_to_end_a_won_game_and_not_a_lost_one():
    for komi, passes in ((0.5, True), (8.5, False)):
        position = played(drawn(". X O .\n. X O .\nX X O .\n. X X O", "tromp-taylor", komi, Color.WHITE), "pass")
        assert (searched(position, 300).analysis().candidates[0].move is PASS) == passes


@pytest.mark.parametrize("rules", ["chinese-ogs", "japanese", "new-zealand"])
def test_every_line_is_legal(rules):
    for seed in range(10):
        position = random_game(drawn(". . .\n. . .\n. . .", rules), seed, 6 + 2 * seed)
        for candidate in searched(position, 2000).analysis().candidates:
            assert len(list(itertools.accumulate(candidate.line, Position.play, initial=position))) > 1


def test_keeps_the_subtree_of_the_moves_played():
    position = Position.empty(4)
    search = searched(position, 3000)
    best = search.analysis().candidates[0]
    search.move_to(position.play(best.move))
    assert search.visits == best.estimate.visits > 1
    for other_game in position.play(best.move).with_terms(komi=0), position:
        search.run(50, lambda: False)
        search.move_to(other_game)
        assert search.visits == 0


def test_the_cache_answers_a_repeat_but_not_another_komi():
    position, cache = Position.empty(5), EvaluationCache()
    first = searched(position, 100, cache=cache).evaluations
    assert searched(position, 100, cache=cache).evaluations < first // 10
    assert searched(position.with_terms(komi=6.5), 100, cache=cache).evaluations == first


def test_memory_has_a_ceiling_and_the_search_goes_on():
    search = searched(Position.empty(7), 30_000, CountsStones(batch=16), most_bytes=1 << 20)
    analysis = search.analysis()
    assert search.size_in_bytes <= 1 << 20
    assert analysis.estimate.visits == 30_000 == 1 + sum(each.estimate.visits for each in analysis.candidates)
    assert math.isfinite(analysis.estimate.winrate.black)


def test_a_stop_before_the_start_still_gives_a_move():
    search = Search(Clueless(lanes=2), EvaluationCache())
    search.move_to(Position.empty(5))
    search.run(10**9, lambda: True)
    assert search.visits <= 2
    assert Position.empty(5).is_legal(search.analysis().candidates[0].move)


def test_a_failing_network_raises_and_the_search_recovers():
    evaluator, position = Clueless(lanes=3, batch=4), Position.empty(5)
    search = searched(position, 50, evaluator)
    evaluator.delay = -1
    with pytest.raises(ValueError, match="sleep"):
        search.run(500, lambda: False)
    evaluator.delay = 0
    search.move_to(position)
    search.run(500, lambda: False)
    assert search.visits == 500
