"""Self-play games by tree search, with playout-cap randomisation (Wu, 2019).

Most moves get a quick search, which makes games, and so results to learn from, cheap. A few get a full search with
noise at its root, and only those teach the policy.
"""

import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from pydantic import Field

from gobot.agents.q_models import PLAYED_OUT
from gobot.arena.parcels import Parcel, discard
from gobot.arena.pool import Worker
from gobot.engine.cache import EvaluationCache
from gobot.engine.evaluator import Evaluator
from gobot.engine.jit import Array
from gobot.engine.position import Position
from gobot.engine.scoring import count
from gobot.engine.search import Search
from gobot.engine.values import Color
from gobot.nets.libraries import best_cpu_precision
from gobot.nets.runtime import load_evaluator
from gobot.settings import Settings
from gobot.training.dataset import PackedGame
from gobot.training.lockstep import move_index
from gobot.training.recipe import Share

VALUE, LEAD = -2, -1
"""A position's notes are the search's policy, or zeros after a quick one, and then these two, for the side to move."""
TURNS_PER_POINT = 2
_FIRST_TEMPERATURE, _LAST_TEMPERATURE = 1.0, 0.2
_DECIDED, _FULL_SHARE_ONCE_DECIDED = 0.96, 0.3


class Searching(Settings):
    visits: int = Field(64, ge=2, le=1_000_000)
    quick_visits: int = Field(10, ge=1, le=1_000_000)
    full_share: float = Field(0.25, gt=0, le=1)
    noise: Share = 0.25


class Pairing(NamedTuple):
    black: str
    white: str
    """The digests of their models."""
    side: int
    komi: float
    seed: int


class SearchedGame(NamedTuple):
    packed: PackedGame
    notes: Array


class SelfPlayer(Worker[Pairing, SearchedGame]):
    def __init__(self, models: Sequence[Parcel], retired: Iterable[str], searching: Searching, _: int) -> None:
        for digest in retired:
            discard(digest)
        self._searching = searching
        # A model that lasts for one generation would not repay its calibration for int8.
        self._networks: Mapping[str, tuple[Evaluator, EvaluationCache]] = {
            model.digest: (load_evaluator(model.unpacked(), "cpu", best_cpu_precision(), 1), EvaluationCache())
            for model in models
        }

    def do(self, job: Pairing, abort: threading.Event) -> SearchedGame:
        searching, rng = self._searching, np.random.default_rng(job.seed)
        searches = {
            (digest, full): Search(*self._networks[digest], job.seed, lanes=1, root_noise=full * searching.noise)
            for digest in {job.black, job.white}
            for full in (False, True)
        }
        position = Position.empty(job.side, rules=PLAYED_OUT, komi=job.komi)
        notes, value = np.zeros((TURNS_PER_POINT * job.side**2, job.side**2 + 3), np.float32), 0.0
        while not (position.is_over or position.move_count == len(notes) or abort.is_set()):
            mover, note = position.to_move, notes[position.move_count]
            full = bool(
                rng.random() < searching.full_share * (_FULL_SHARE_ONCE_DECIDED if abs(value) > _DECIDED else 1)
            )
            search = searches[job.black if mover is Color.BLACK else job.white, full]
            search.move_to(position)
            search.run(searching.visits if full else searching.quick_visits, abort.is_set)
            analysis = search.analysis()
            note[VALUE] = value = 2 * analysis.estimate.winrate.of(mover) - 1
            note[LEAD] = analysis.estimate.lead.of(mover)
            moves = [candidate.move for candidate in analysis.candidates]
            visits = np.array([max(1, candidate.estimate.visits) for candidate in analysis.candidates], np.float64)
            # A move's first visit shows only that the prior, or the noise, pointed at it.
            earned = visits - 1 if visits.max() > 1 else np.eye(len(moves))[0]
            if full:
                note[[move_index(move, job.side) for move in moves]] = earned / earned.sum()
            cooled = 0.5 ** (position.move_count / job.side)
            chances = (earned / earned.max()) ** (
                1 / (_LAST_TEMPERATURE + cooled * (_FIRST_TEMPERATURE - _LAST_TEMPERATURE))
            )
            position = position.play(moves[rng.choice(len(moves), p=chances / chances.sum())])
        margin = count(position).lead.black
        return SearchedGame(PackedGame.of(position, int(np.sign(margin)), margin), notes[: position.move_count])

    def close(self) -> None:
        self._networks = {}
