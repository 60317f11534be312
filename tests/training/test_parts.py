"""The arithmetic under the recipes that learn by playing."""

import numpy as np
import pytest

from gobot.agents.q_models import PLAYED_OUT, QTable, symmetry_landings
from gobot.engine.position import Position
from gobot.engine.scoring import count
from gobot.engine.values import Color
from gobot.training.examples import encode, numbered_positions
from gobot.training.lockstep import counted, empty_boards, play_together, random_moves
from gobot.training.methods.reinforce import advantages, priority_sample
from gobot.training.q_learning import Transitions
from gobot.training.search_targets import improved_policy, looking_ahead
from gobot.training.window import Window


def random_games(games, side, komi=0.0, seed=0):
    rng = np.random.default_rng(seed)
    return counted(play_together(empty_boards(games, side, komi), lambda examples, _: random_moves(examples, rng)))


def test_games_played_together_are_legal_and_counted_as_the_referee_counts():
    for game, turns in random_games(30, 5, 2.5).unpacked():
        position = Position.empty(5, rules=PLAYED_OUT, komi=2.5)
        for turn in position.replay_packed(turns, Color.BLACK).turns:
            assert turn.color is position.to_move and not position.is_over
            position = position.play(turn.move)
        assert count(position).lead.black == game["margin"][0]


def test_a_table_gives_every_turning_of_a_move_one_value():
    games, table, rng = random_games(20, 3), QTable(3), np.random.default_rng(0)
    chosen, picks = numbered_positions(games, np.arange(games.positions), None)
    plain = encode(chosen, games.turns, picks)
    table.nudge(plain.inputs, picks["move"], rng.random(len(picks)), 1.0)
    values = table.values(plain.inputs)
    assert (values[np.arange(len(picks)), picks["move"]] >= 0).all()
    for symmetry, landings in enumerate(symmetry_landings(3)):
        picks["symmetry"] = symmetry
        assert np.array_equal(table.values(encode(chosen, games.turns, picks).inputs)[:, landings], values)


@pytest.mark.parametrize("moves", [1, 4, 1000])
def test_a_target_is_the_movers_discounted_count_or_the_value_ahead(moves):
    games = random_games(1, 4)
    chosen, picks = numbered_positions(games, np.arange(games.positions), None)
    targets = Transitions.at(chosen, games.turns, picks, moves).targets(np.full(len(picks), 0.25), 0.9)
    for ply, target in enumerate(targets):
        left = len(targets) - ply
        counted_now = (-1) ** ply * games.games["margin"][0] / 16 * 0.9 ** (left - 1)
        assert target == pytest.approx(counted_now if left <= moves else 0.25 * (-0.9) ** moves)


def test_a_window_drops_old_games_with_their_notes():
    window = Window(7, 1)
    for seed in range(4):
        packed = random_games(3, 4, seed=seed).unpacked()
        window.add(packed, np.concatenate([game.turns for game in packed])[:, None])
    assert len(window.dataset.games) == 7
    assert np.array_equal(window.dataset.packed(6).turns, packed[-1].turns)
    assert np.array_equal(window.notes[:, 0], window.dataset.turns)
    assert len(window.notes) == window.dataset.positions


def test_advantages_run_from_the_next_opinion_to_the_result():
    utility, lengths = np.array([[0.1, 0.5, -0.2, 1.0, 9.0]]), np.array([3])
    assert advantages(utility, lengths, 0)[0] == pytest.approx([0.4, -0.7, 1.2, 0])
    assert advantages(utility, lengths, 1)[0] == pytest.approx([0.9, 0.5, 1.2, 0])


@pytest.mark.parametrize("rows", [8, 50])
def test_a_priority_sample_is_unbiased(rows):
    rng = np.random.default_rng(0)
    sizes, totals = rng.exponential(size=30) + 0.2, np.zeros(30)
    for _ in range(4000):
        np.add.at(totals, *priority_sample(sizes, rows, rng))
    assert totals / 4000 == pytest.approx(1, abs=0.25)


def test_a_search_moves_the_policy_only_among_the_moves_that_it_tried():
    prior, tried = np.array([0.6, 0.1, 0.2, 0.1, 0.0]), np.array([0, 1, 2])
    policy = improved_policy(prior, tried, np.array([10, 10, 1]), np.array([0.0, 0.5, -0.5]))
    assert policy.sum() == pytest.approx(1)
    assert policy[1] > 0.8 > 0.1 > policy[0] > policy[2]
    assert policy[3:].tolist() == [0.1, 0.0]
    assert improved_policy(prior, tried[:0], np.zeros(0), np.zeros(0)).tolist() == prior.tolist()


def test_a_later_opinion_counts_against_the_mover_unless_the_move_was_an_experiment():
    opinions = np.array([0.0, 0.0, 0.0, 1.0])
    assert looking_ahead(opinions, [True] * 4) == pytest.approx([-0.343, 0.49, -0.7, 1])
    assert looking_ahead(opinions, [True, False, True, True]) == pytest.approx([0, 0, -0.7, 1])
