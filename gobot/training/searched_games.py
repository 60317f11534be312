"""Self-play games by tree search, with playout-cap randomisation (Wu, 2019).

Most moves get a quick search, which makes games, and so results to learn from, cheap. A few get a full search with
noise at its root, and only those teach the policy.
"""

import threading
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from pydantic import Field

from gobot.agents.q_models import PLAYED_OUT
from gobot.arena.parcels import Parcel, discard
from gobot.arena.pool import Worker
from gobot.engine.agent import Analysis, Focus
from gobot.engine.cache import EvaluationCache
from gobot.engine.evaluator import Evaluator
from gobot.engine.jit import Array
from gobot.engine.position import Position
from gobot.engine.scoring import count
from gobot.engine.search import Search
from gobot.engine.values import Color, Move
from gobot.nets.libraries import best_cpu_precision
from gobot.nets.runtime import load_evaluator
from gobot.settings import Settings
from gobot.training.dataset import PackedGame
from gobot.training.lockstep import move_index
from gobot.training.recipe import Share
from gobot.training.search_targets import improved_policy, looking_ahead

VALUE, LEAD = -2, -1
"""A position's notes are the search's policy, or zeros after a quick one, and then these two, for the side to move."""
TURNS_PER_POINT = 2
_FIRST_TEMPERATURE, _LAST_TEMPERATURE = 1.0, 0.2
_DECIDED, _FULL_SHARE_ONCE_DECIDED = 0.96, 0.15


class Searching(Settings):
    visits: int = Field(64, ge=2, le=1_000_000)
    quick_visits: int = Field(10, ge=1, le=1_000_000)
    full_share: float = Field(0.25, gt=0, le=1)
    noise: Share = 0.25


class Pairing(NamedTuple):
    black: str
    white: str
    """The digests of their models. Two different ones play in earnest: with no noise, and always their best moves."""
    side: int
    komi: float
    opening: tuple[Move, ...]
    seed: int


class SearchedGame(NamedTuple):
    packed: PackedGame
    notes: Array


class SelfPlayer(Worker[Pairing, SearchedGame]):
    def __init__(
        self, models: Sequence[Parcel], retired: Iterable[str], searching: Searching, tuned_side: int | None, _: int
    ) -> None:
        """With `tuned_side`, each model is first tuned for that board, which only many games repay."""
        for digest in retired:
            discard(digest)
        self._searching = searching
        self._networks: dict[str, tuple[Evaluator, EvaluationCache]] = {}
        for model in models:
            evaluator = load_evaluator(model.unpacked(), "cpu", "auto" if tuned_side else best_cpu_precision(), 1)
            if tuned_side:
                evaluator.tune(tuned_side, tuned_side)
            self._networks[model.digest] = evaluator, EvaluationCache()

    def do(self, job: Pairing, abort: threading.Event) -> SearchedGame:
        searching, rng, exploring = self._searching, np.random.default_rng(job.seed), job.black == job.white
        searches = {
            (digest, noisy): Search(*self._networks[digest], job.seed, lanes=1, root_noise=noisy * searching.noise)
            for digest in {job.black, job.white}
            for noisy in {False, exploring}
        }
        position = Position.empty(job.side, rules=PLAYED_OUT, komi=job.komi)
        notes, value = np.zeros((TURNS_PER_POINT * job.side**2, job.side**2 + 3), np.float32), 0.0
        played_best = []
        while not (position.is_over or position.move_count == len(notes) or abort.is_set()):
            mover, number, note = position.to_move, position.move_count, notes[position.move_count]
            full = bool(
                rng.random() < searching.full_share * (_FULL_SHARE_ONCE_DECIDED if abs(value) > _DECIDED else 1)
            )
            search = searches[job.black if mover is Color.BLACK else job.white, full and exploring]
            prior, analysis = _searched(search, position, searching.visits if full else searching.quick_visits, abort)
            best = analysis.candidates[0]
            note[VALUE] = value = 2 * best.estimate.winrate.of(mover) - 1
            note[LEAD] = best.estimate.lead.of(mover)
            if full:
                tried = [each for each in analysis.candidates if each.estimate.visits]
                note[:VALUE] = improved_policy(
                    prior,
                    np.array([move_index(each.move, job.side) for each in tried], np.intp),
                    np.array([each.estimate.visits for each in tried]),
                    np.array([each.estimate.utility.of(mover) for each in tried]),
                )
            if number < len(job.opening):
                move = job.opening[number]
            else:
                move = _drawn(analysis, 0.5 ** (number / job.side), rng) if exploring else best.move
            played_best.append(move == best.move)
            position = position.play(move)
        notes, margin = notes[: position.move_count], count(position).lead.black
        notes[:, VALUE:] = looking_ahead(notes[:, VALUE:], played_best)
        return SearchedGame(PackedGame.of(position, int(np.sign(margin)), margin), notes)

    def close(self) -> None:
        self._networks = {}


def _searched(search: Search, position: Position, visits: int, abort: threading.Event) -> tuple[Array, Analysis]:
    """The network's policy, before any noise, and what the search found."""
    priors = []

    def noted(_: Position, policy: Array) -> Array:
        priors.append(np.nan_to_num(policy))
        return policy

    search.move_to(position, Focus(forecast=noted))
    search.run(visits, abort.is_set)
    return priors[0], search.analysis()


def _drawn(analysis: Analysis, heat: float, rng: np.random.Generator) -> Move:
    # A move's first visit shows only that the prior, or the noise, pointed at it.
    earned = np.array([max(0, each.estimate.visits - 1) for each in analysis.candidates], np.float64)
    if not earned.any():
        return analysis.candidates[0].move
    chances = (earned / earned.max()) ** (1 / (_LAST_TEMPERATURE + heat * (_FIRST_TEMPERATURE - _LAST_TEMPERATURE)))
    return analysis.candidates[rng.choice(len(earned), p=chances / chances.sum())].move
