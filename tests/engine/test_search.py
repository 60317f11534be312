"""The search on a network that knows nothing, so that whatever it finds is its own doing."""

import itertools
import math
import time

import numpy as np
import pytest

from gobot.engine.agent import Focus, Restriction
from gobot.engine.cache import EvaluationCache
from gobot.engine.evaluator import NO_TRAITS, NetOutput
from gobot.engine.position import Position
from gobot.engine.rules import PRESETS
from gobot.engine.search import Search
from gobot.engine.values import PASS, Color, Point
from tests.support.boards import drawn, played, random_game


class Clueless:
    description, traits = "test", NO_TRAITS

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


def focused(position, visits, focus, evaluator=None, **options):
    search = Search(evaluator or Clueless(), EvaluationCache())
    search.move_to(position, focus, **options)
    search.run(visits, lambda: False)
    return search.analysis()


def test_positions_reached_in_another_order_share_their_statistics():
    class WantsCorners(Clueless):
        def evaluate(self, inputs):
            output = super().evaluate(inputs)
            output.policy[:, [0, 8, 72, 80]] = 20
            return output

    search = searched(Position.empty(9), 400, WantsCorners(), EvaluationCache(entries=1))
    assert (search.visits, search.evaluations < 200) == (400, True)


@pytest.mark.parametrize("rules", ["japanese", "chinese", "tromp-taylor"])
def test_a_board_full_of_cycles_is_searched_to_the_limit_and_followed(rules):
    position = Position.empty(4, 4, PRESETS[rules])
    search = Search(CountsStones(lanes=2, batch=4), EvaluationCache(), most_bytes=1 << 19)
    for _ in range(40):
        search.move_to(position)
        limit = search.visits + 300
        search.run(limit, lambda: False)
        analysis = search.analysis()
        assert analysis.estimate.visits == limit
        assert -1e-9 <= analysis.estimate.winrate.black <= 1 + 1e-9
        position = position.play(analysis.candidates[0].move)


def test_restrictions_hold_for_their_colour_and_depth():
    corner, centre = Point(0, 0), Point(1, 1)
    only = Restriction(Color.BLACK, frozenset({corner, centre}), 1, only=True)
    never = Restriction(Color.WHITE, frozenset({Point(1, 0), Point(0, 1), Point(2, 2), PASS}), 2)
    candidates = focused(Position.empty(3), 2000, Focus((only, never))).candidates
    assert {each.move for each in candidates} == {corner, centre}
    assert not never.moves & {each.line[1] for each in candidates}
    assert not only.moves >= {each.line[2] for each in candidates}
    nothing = Restriction(Color.BLACK, frozenset(), 1, only=True)
    assert [each.move for each in focused(Position.empty(3), 5, Focus((nothing,))).candidates] == [PASS]


def test_a_move_too_unlikely_to_be_kept_can_be_asked_for():
    only = Restriction(Color.WHITE, frozenset({Point(18, 18)}), 2, only=True)
    assert focused(Position.empty(), 200, Focus((only,))).candidates[0].line[1] == Point(18, 18)


def test_unvisited_moves_make_up_the_candidates_asked_for():
    candidates = focused(Position.empty(), 5, Focus(least_candidates=100)).candidates
    assert len({each.move for each in candidates}) == len(candidates) == 100
    assert sum(each.estimate.visits for each in candidates) == 4


def test_ownership_is_averaged_over_the_search_as_the_board_lies():
    class OwnsItsStones(CountsStones):
        def evaluate(self, inputs):
            output = super().evaluate(inputs)
            output.ownership[:] = 9.0 * (inputs.planes[..., 1].astype(int) - inputs.planes[..., 2]).reshape(-1, 25)
            return output

    position = drawn("X X . . .\n. . . . .\n. . . . .\n. . . . O\n. . . . O")
    analysis = focused(position, 30, Focus(ownership=True, candidate_ownership=True), OwnsItsStones())
    assert analysis.estimate.ownership[0, 1] > 0.99 > -0.99 > analysis.estimate.ownership[3, 4]
    assert analysis.estimate.ownership_stdev[0, 1] < 0.01 < analysis.estimate.ownership_stdev.max()
    for each in analysis.candidates:
        assert each.move is PASS or each.estimate.ownership[each.move.row, each.move.col] > 0.99


def test_a_symmetric_board_is_folded():
    for position, families in (
        (Position.empty(5), 6),
        (played(Position.empty(5), "B2"), 14),
        (Position.empty(5, 3), 6),
    ):
        candidates = focused(position, 1, Focus(least_candidates=99), folds=True).candidates
        assert len(candidates) == families + 1
        assert sum(each.prior for each in candidates) == pytest.approx(1)


def test_noise_at_the_root_is_seeded_and_keeps_to_legal_moves():
    position = played(Position.empty(3), "B2")
    first, again, other = (searched(position, 200, seed=seed, root_noise=0.25).analysis() for seed in (1, 1, 2))
    assert first == again != other
    assert sum(each.prior for each in first.candidates) == pytest.approx(1)


def test_a_sure_evaluation_weighs_more_than_an_unsure_one():
    def weight(error):
        class Doubting(Clueless):
            def evaluate(self, inputs):
                return (
                    super().evaluate(inputs)._replace(errors=np.full((len(inputs.values), 2), [error, 0], np.float32))
                )

        return searched(Position.empty(9), 1, Doubting()).analysis().estimate.weight

    assert (weight(0), weight(0.25 - 1 / 32)) == pytest.approx((8, 1))


def test_the_network_is_told_of_whites_advantage_from_the_movers_side():
    seen = []

    class Listening(Clueless):
        def evaluate(self, inputs):
            seen.append(inputs.values[0, 15:17].tolist())
            return super().evaluate(inputs)

    focused(Position.empty(9), 2, Focus(), Listening(), white_advantage=2.0)
    assert seen == [[1, -1], [1, 1]]
