"""AlphaGo Zero's loop (Silver and others, 2017): the champion plays itself, a candidate learns, and a gate decides."""

import tempfile
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from loguru import logger
from pydantic import Field, model_validator

from gobot.agents.q_models import PLAYED_OUT, symmetry_landings
from gobot.arena.parcels import Parcel, discard
from gobot.arena.pool import Pool, open_pool
from gobot.arena.terms import opened
from gobot.engine.evaluator import SCORE_LEAD
from gobot.engine.jit import Array
from gobot.engine.position import Position
from gobot.nets.network import Weights, write_network
from gobot.nets.store import MODEL_FILE
from gobot.training.examples import encode, numbered_positions
from gobot.training.lockstep import first_player_score
from gobot.training.method import Job, Measures, State, Step
from gobot.training.network_method import NetworkMethod
from gobot.training.recipe import GameCount, LossWeights, NetworkRecipe, Share, Side
from gobot.training.searched_games import LEAD, TURNS_PER_POINT, VALUE, Pairing, Searching, SelfPlayer
from gobot.training.targets import from_records
from gobot.training.trainer import run
from gobot.training.window import Window, check_window, weighted_draw

_QUICK_POSITION_WEIGHT = 0.3
"""How often a position with no policy to teach is drawn, against one with."""
_GAMES_BETWEEN_LINES = 200
_WORK_WORTH_TUNING = 5e7
"""In a round, as visits times points, reckoning a move for each point."""


class Plan(NetworkRecipe):
    takes = ("--from", "--cluster")

    size: Side = 7
    komi: float = Field(7.5, ge=-400, le=400)
    komi_spread: float = Field(1.5, ge=0, le=100)
    opening_moves: int = Field(3, ge=0, le=100)
    """The most that are random."""
    search: Searching = Searching()
    games: GameCount = 80
    """That the champion plays against itself, every `steps_per_round` steps."""
    steps_per_round: int = Field(150, ge=1)
    gate_games: GameCount = 40
    gate_score: Share = 0.5
    window_games: GameCount = 600
    search_value: Share = 0.3
    """The search's part in the target for the outcome and the lead. The rest is the game's result."""
    loss: LossWeights = LossWeights()

    @model_validator(mode="after")
    def _window_fits(self) -> Self:
        check_window(self.window_games, self.games, TURNS_PER_POINT * self.size**2, self.size**2 + 3)
        return self


def train(recipe: Plan, job: Job) -> str:
    with open_pool(job.cluster) as pool:
        latest = run(_SelfPlay(recipe, job, pool), recipe, job.folder).history[-1]
    return f"Played {latest['games']:,} games. Promotions at the gate: {latest['promotions']}."


class _SelfPlay(NetworkMethod[Plan]):
    """The model that it writes is the champion. The gate's games are learnt from too, so the gate costs nothing."""

    def __init__(self, recipe: Plan, job: Job, pool: Pool) -> None:
        super().__init__(recipe, job, recipe.size)
        self._pool, self._landings = pool, symmetry_landings(recipe.size)
        self._window = Window(recipe.window_games, recipe.size**2 + 3)
        self._enrol("imitation", dict(recipe.loss))
        self._champion, self._games, self._promotions = self._student.weights(), 0, 0
        self._ungated = False
        """Whether the student has learnt anything since it last met the champion."""
        self._sent: set[str] = set()

    def learn(self, step: Step) -> Measures:
        recipe, window, measures = self._recipe, self._window, {}
        if step.number % recipe.steps_per_round == 0:
            measures = self._gate()
            champion = self._parcel(self._champion)
            self._play([(champion, champion)] * recipe.games)
            measures["game_length"] = float(window.dataset.games["turns"][-recipe.games :].mean())
        chances = np.where(window.notes[:, :VALUE].any(axis=1), 1, _QUICK_POSITION_WEIGHT)
        numbers = weighted_draw(chances, recipe.batch_size, step.rng)
        games, picks = numbered_positions(window.dataset, numbers, step.rng)
        examples, notes = encode(games, window.dataset.turns, picks), window.notes[numbers]
        targets = from_records(examples, window.dataset, step.rng)
        np.put_along_axis(targets.policy, self._landings[picks["symmetry"]], notes[:, :VALUE], axis=1)
        result = examples.games["winner"] * picks["sign"]
        value = result + recipe.search_value * (notes[:, VALUE] - result)
        targets.outcome[:, 0], targets.outcome[:, 1] = (1 + value) / 2, (1 - value) / 2
        targets.score[:, SCORE_LEAD] += recipe.search_value * (notes[:, LEAD] - targets.score[:, SCORE_LEAD])
        self._ungated = True
        return measures | self._student.learn({"": (examples.inputs, targets)}, step.learning_rate)

    def measure(self, finished: bool) -> Measures:
        return (self._gate() if finished else {}) | {"games": self._games, "promotions": self._promotions}

    def state(self) -> State:
        counts = {"games": np.array(self._games), "promotions": np.array(self._promotions)}
        counts["ungated"] = np.array(self._ungated)
        return super().state() | {"champion": self._champion, "window": self._window.state(), "counts": counts}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._window.restore(state["window"])
        self._champion, self._ungated = state["champion"], bool(state["counts"]["ungated"])
        self._games, self._promotions = int(state["counts"]["games"]), int(state["counts"]["promotions"])

    def write_model(self, path: Path) -> None:
        write_network(self._network(self._champion), path)

    def close(self) -> None:
        for digest in self._sent:
            discard(digest)

    def _gate(self) -> Measures:
        if not self._ungated:
            return {}
        weights = self._student.weights()
        meeting = self._parcel(weights), self._parcel(self._champion)
        meetings = [meeting[::-1] if game % 2 else meeting for game in range(self._recipe.gate_games)]
        score, self._ungated = first_player_score(self._play(meetings)), False
        if score >= self._recipe.gate_score:
            self._champion, self._promotions = weights, self._promotions + 1
        return {"gate": score}

    def _play(self, meetings: list[tuple[Parcel, Parcel]]) -> Array:
        """Add a game for each Black and White to the window, and return the winners. Each two share a start."""
        recipe, rng = self._recipe, np.random.default_rng([self._recipe.seed, self._games, 1])
        pairings = []
        for game, (black, white) in enumerate(meetings):
            if game % 2 == 0:
                komi = recipe.komi + round(rng.normal(0, recipe.komi_spread))
                empty = Position.empty(recipe.size, rules=PLAYED_OUT)
                turns = opened(empty, int(rng.integers(recipe.opening_moves + 1)), rng).turns
            opening, seed = tuple(turn.move for turn in turns), int(rng.integers(2**63))
            pairings.append(Pairing(black.digest, white.digest, recipe.size, komi, opening, seed))
        models = list(set(meetings[0]))
        work = recipe.games * recipe.search.full_share * recipe.search.visits * recipe.size**4
        retired = self._sent - {model.digest for model in models}
        hire = partial(SelfPlayer, models, retired, recipe.search, recipe.size if work > _WORK_WORTH_TUNING else None)
        self._sent |= {model.digest for model in models}
        played = {}
        with closing(self._pool.results(hire, pairings)) as results:
            for pairing, result in results:
                played[pairing] = result
                if len(played) % _GAMES_BETWEEN_LINES == 0:
                    logger.info("Played {:,} of {:,} games.", len(played), len(pairings))
        games = [played[pairing] for pairing in pairings]
        self._window.add([game.packed for game in games], np.concatenate([game.notes for game in games]))
        self._games += len(games)
        return np.concatenate([game.packed.game["winner"] for game in games])

    def _parcel(self, weights: Weights) -> Parcel:
        """Its name differs from the run's model's, so that discarding its export leaves that one's alone."""
        network = self._network(weights)
        with tempfile.TemporaryDirectory() as folder:
            write_network(replace(network, name=f"{network.name} in training"), Path(folder) / MODEL_FILE)
            return Parcel.of(Path(folder) / MODEL_FILE)
