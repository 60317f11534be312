"""Deep Q-learning (Mnih and others, 2015), with double Q-values and prioritised replay (Schaul and others, 2016)."""

from pathlib import Path
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from gobot.agents.q_models import PLAYED_OUT, q_values, write_q_network
from gobot.agents.registry import make_agent
from gobot.agents.settings import AgentSettings
from gobot.engine.agent import Opponent
from gobot.engine.jit import Array
from gobot.engine.position import Position
from gobot.scheduler.pace import Pace, TimeSettings
from gobot.training.examples import Examples, numbered_positions
from gobot.training.lockstep import TURNS_PER_POINT, empty_boards, move_index, play_together
from gobot.training.method import Job, Measures, State, Step
from gobot.training.network_method import NetworkMethod
from gobot.training.q_learning import Transitions, explored, tested
from gobot.training.recipe import GameCount, GamesAtOnce, NetworkRecipe, Share, Side
from gobot.training.targets import moves_played
from gobot.training.trainer import run
from gobot.training.window import Window, check_window, weighted_draw

_LEAST_ERROR = 0.01
_FIRST_CORRECTION = 0.4
"""How much of prioritised replay's bias is undone at the start. By the end it is all of it."""


class Plan(NetworkRecipe):
    takes = ("--from",)

    size: Side = 5
    games: GamesAtOnce = 64
    """Played every `steps_per_round` steps."""
    steps_per_round: int = Field(25, ge=1)
    window_games: GameCount = 2000
    epsilon: Share = 0.15
    discount: Share = 0.99
    lookahead: int = Field(5, ge=1, le=2000)
    """Moves of the game that a target follows before it asks the target network."""
    target_steps: int = Field(20, ge=1)
    """Between copies to the target network."""
    priority: Share = 0.6
    """The power of its last error by which a move is replayed. 0 replays all alike."""
    symmetry: bool = True
    guide: AgentSettings = AgentSettings(kind="mcts", visits=100, tree_megabytes=1)
    guided: Share = 0.7
    """The share of moves that the guide plays at first."""
    guide_fades_by: float = Field(0.5, gt=0, le=1)
    """The share of the run after which it plays none."""

    @model_validator(mode="after")
    def _window_fits(self) -> Self:
        check_window(self.window_games, self.games, TURNS_PER_POINT * self.size**2, 1)
        return self


def train(recipe: Plan, job: Job) -> str:
    progress = run(_DeepQ(recipe, job), recipe, job.folder)
    wins = progress.history[-1]["against_random"]
    return f"Trained on {progress.positions:,} moves, to {wins:.0%} against random play with no komi."


class _Guide:
    def __init__(self, settings: AgentSettings, side: int, seed: int) -> None:
        settings = settings.overridden({"resign_winrate": 0, "threads": settings.threads or 1, "seed": seed})
        self.agent, self._pace = make_agent(settings), Pace(TimeSettings(), settings.visits, settings.seconds)
        self.agent.prepare(side, side)
        self._player, self._empty = self.agent.new_player(Opponent()), Position.empty(side, rules=PLAYED_OUT, komi=0)
        self._positions: dict[int, Position] = {}

    def begin(self, games: int) -> None:
        self._positions = dict.fromkeys(range(games), self._empty)

    def move(self, game: int) -> int:
        position = self._positions[game]
        return move_index(self._player.choose(position, self._pace.budget(position)).move, position.width)

    def follow(self, games: Array, moves: Array) -> None:
        for game, move in zip(games.tolist(), moves.tolist(), strict=True):
            self._positions[game] = self._positions[game].play(self._empty.move_at_index(move))


class _DeepQ(NetworkMethod[Plan]):
    def __init__(self, recipe: Plan, job: Job) -> None:
        super().__init__(recipe, job, recipe.size)
        self._guide = _Guide(recipe.guide, recipe.size, recipe.seed) if recipe.guided else None
        self._window = Window(recipe.window_games, 1)
        self._enrol("temporal_difference", {"q": 1.0})
        self._target = self._twin()

    def learn(self, step: Step) -> Measures:
        recipe, window = self._recipe, self._window
        if step.number % recipe.steps_per_round == 0:
            self._play(step)
        if step.number % recipe.target_steps == 0:
            self._target.assign(self._student.weights())
        numbers, importance = self._replayed(step)
        games, picks = numbered_positions(window.dataset, numbers, step.rng if recipe.symmetry else None)
        before, after = moves = Transitions.at(games, window.dataset.turns, picks, recipe.lookahead)
        rows, played = np.arange(len(numbers)), moves_played(before)
        # The student picks the reply and the target network values it, so that their errors do not compound.
        replies = self._values(after).argmax(axis=1)
        targets = moves.targets(q_values(self._target.evaluate(after.inputs))[rows, replies], recipe.discount)
        errors = np.abs((played * q_values(self._student.evaluate(before.inputs))).sum(axis=1) - targets)
        window.notes[numbers, 0] = errors + _LEAST_ERROR
        self._student.learn({"": (before.inputs, (played, targets, importance))}, step.learning_rate)
        return {"q_error": float(np.mean(importance * errors))}

    def measure(self, finished: bool) -> Measures:
        return tested(self._values, self._recipe.size)

    def state(self) -> State:
        return super().state() | {"target": self._target.weights(), "window": self._window.state()}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._target.assign(state["target"])
        self._window.restore(state["window"])

    def write_model(self, path: Path) -> None:
        write_q_network(self._network(self._student.weights()), self._recipe.size, path)

    def close(self) -> None:
        if self._guide:
            self._guide.agent.close()

    def _values(self, examples: Examples) -> Array:
        return np.where(examples.sensible, q_values(self._student.evaluate(examples.inputs)), -np.inf)

    def _replayed(self, step: Step) -> tuple[Array, Array]:
        """The numbers of the positions to learn from, and the weights that make up for favouring them."""
        weights = self._window.notes[:, 0] ** self._recipe.priority
        numbers = weighted_draw(weights, self._recipe.batch_size, step.rng)
        importance = weights[numbers] ** -(_FIRST_CORRECTION + (1 - _FIRST_CORRECTION) * step.share)
        return numbers, (importance / importance.mean()).astype(np.float32)

    def _play(self, step: Step) -> None:
        recipe, rng = self._recipe, step.rng
        guided = recipe.guided * (1 - step.share / recipe.guide_fades_by)
        guide = self._guide if guided > 0 else None

        def choose(examples: Examples, numbers: Array) -> Array:
            values = self._values(examples)
            moves = explored(values, 0, rng)
            exploring = rng.random(len(moves)) < recipe.epsilon
            moves[exploring] = explored(values[exploring], 1, rng)
            if guide:
                for row in np.flatnonzero(~exploring & (rng.random(len(moves)) < guided)):
                    moves[row] = guide.move(numbers[row])
                guide.follow(numbers, moves)
            return moves

        if guide:
            guide.begin(recipe.games)
        played = play_together(empty_boards(recipe.games, recipe.size), choose)
        # A move that has never been replayed counts as a surprising one.
        surprise = np.quantile(self._window.notes, 0.95) if len(self._window.notes) else 1.0
        self._window.add(played.unpacked(), np.full((played.positions, 1), surprise))
