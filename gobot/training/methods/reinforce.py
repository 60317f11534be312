"""AlphaGo's second and third steps (Silver and others, 2016): a policy gradient, and then a value network."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from pydantic import Field

from gobot.engine.evaluator import SCORE_LEAD, NetOutput
from gobot.engine.jit import Array
from gobot.nets.network import Weights
from gobot.nets.runtime import joined
from gobot.nets.store import BUILTIN, find_model, read_network
from gobot.training.dataset import Dataset
from gobot.training.examples import NO_MOVE, Examples, encode, picks_at
from gobot.training.lockstep import (
    counted,
    empty_boards,
    first_player_moves,
    first_player_score,
    play_together,
    random_moves,
    sampled_moves,
)
from gobot.training.method import FIRST_STAGE, Job, Measures, State, Step
from gobot.training.network_method import NetworkMethod
from gobot.training.recipe import GamesAtOnce, LossWeights, NetworkRecipe, Share, Side
from gobot.training.targets import from_records, from_teacher, moves_played, softmax
from gobot.training.trainer import run

if TYPE_CHECKING:
    from gobot.training.student import Runner

_TURNS_PER_POINT = 2.0
_SCORE_WEIGHT = 0.5
_TURNS_TO_AGREE = 4
_LATEST_RANDOM_MOVE = 0.6
"""In moves for each point of the board."""


class Plan(NetworkRecipe):
    takes = ("--from",)

    size: Side = 9
    komi: float = Field(7.5, ge=-400, le=400)
    games: GamesAtOnce = 48
    """Played in each step."""
    pool_steps: int = Field(25, ge=1)
    """Between additions to the pool of opponents."""
    pool_size: int = Field(6, ge=1, le=64)
    trace: Share = 0.7
    """How far an advantage looks: 0 is the baseline's opinion of the next position, and 1 is the game's result."""
    decided: float = Field(0.98, gt=0.5, le=1)
    """A game stops once both sides are surer than this of the winner."""
    policy_boost: float = Field(10, gt=0)
    loss: LossWeights = LossWeights()
    value_share: float = Field(0.1, gt=0, lt=1)
    """Of the run."""
    value_learning_rate: float = Field(0.002, gt=0)


def train(recipe: Plan, job: Job) -> str:
    first = replace(job.within(FIRST_STAGE), start=job.start or BUILTIN)
    policy = run(_PolicyGradient(recipe, first), recipe.part(1 - recipe.value_share), first.folder)
    fitting = recipe.part(recipe.value_share).overridden({"learning_rate": recipe.value_learning_rate})
    method = _ValueFit(fitting, replace(job, start=str(first.folder)), job.start or BUILTIN)
    value = run(method, fitting, job.folder, policy)
    return f"The policy learnt from {policy.step * recipe.games:,} games, and the value from {value.positions:,} more."


class _Record(NamedTuple):
    """Indexed [game, ply]."""

    utility: Array
    """For Black, in the opinion of whoever is to move."""
    doubt: Array
    """The chance that the learner had of playing any other move. 0 for the opponent's moves."""


def advantages(utility: Array, lengths: Array, trace: float) -> Array:
    """Black's gain by each move, as Schulman and others (2016) estimate it. `utility[game, length]` is the result."""
    gains = np.diff(utility, axis=1) * (np.arange(utility.shape[1] - 1) < lengths[:, None])
    for ply in range(gains.shape[1] - 2, -1, -1):
        gains[:, ply] += trace * gains[:, ply + 1]
    return gains


def priority_sample(sizes: Array, rows: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Indices, mostly of large `sizes`, and weights under which a sum over them is unbiased (Duffield and others)."""
    keys = np.append(sizes / (1 - rng.random(len(sizes))), 0)
    order = np.argsort(-keys)
    chosen, bar = np.resize(order[: min(rows, len(sizes))], rows), keys[order[min(rows, len(sizes))]]
    weights = np.maximum(sizes[chosen], bar) / np.maximum(sizes[chosen], 1e-12)
    return chosen, weights * (np.arange(rows) < len(sizes))


class _PolicyGradient(NetworkMethod[Plan]):
    """REINFORCE, with the value head as its baseline. That head is held to the first network's opinions."""

    def __init__(self, recipe: Plan, job: Job) -> None:
        super().__init__(recipe, job, recipe.size)
        self._enrol("policy_gradient", dict(recipe.loss), policy_boost=recipe.policy_boost)
        self._rival, self._pool = self._twin(), [self._pooled()]

    def learn(self, step: Step) -> Measures:
        recipe, rng = self._recipe, step.rng
        if step.number and step.number % recipe.pool_steps == 0:
            self._pool.append(self._pooled())
            del self._pool[1 : 1 + max(0, len(self._pool) - recipe.pool_size)]
        rival = int(rng.integers(len(self._pool)))
        self._rival.assign(self._pool[rival])
        played, record = self._play(rng)
        lengths, signs = played.games["turns"], np.where(np.arange(recipe.games) % 2, -1, 1)
        gains = advantages(record.utility, lengths, recipe.trace) * signs[:, None]

        # A move that was certain, or made no difference, adds almost nothing to the gradient, so most are left out.
        games, plies = np.nonzero(record.doubt[:, :-1] * (np.arange(gains.shape[1]) < lengths[:, None]) > 0)
        if not len(games):
            return {}
        gains = gains[games, plies]
        chosen, weights = priority_sample(np.abs(gains) * record.doubt[games, plies], recipe.batch_size, rng)
        gains = gains[chosen] * weights
        examples = encode(played.games[games[chosen]], played.turns, picks_at(plies[chosen]))
        if rival:
            self._rival.assign(self._pool[0])
        scaled = (gains / max(np.sqrt(np.mean(gains**2)), 1e-9)).astype(np.float32)
        targets = from_teacher(self._rival.evaluate(examples.inputs), examples.legal)
        targets = targets._replace(policy=moves_played(examples) * scaled[:, None])
        self._student.learn({"": (examples.inputs, (examples.sensible, *targets))}, step.learning_rate)

        score = first_player_score(np.sign(record.utility[np.arange(recipe.games), lengths]))
        measures = {"against_pool": score, "doubt": float(record.doubt[games, plies].mean())}
        return measures | {"game_length": float(lengths.mean())} | ({} if rival else {"against_first": score})

    def state(self) -> State:
        return super().state() | {f"pool{index}": weights for index, weights in enumerate(self._pool)}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._pool = [state[f"pool{index}"] for index in range(sum(group.startswith("pool") for group in state))]

    def _pooled(self) -> Weights:
        return {name: array.astype(np.float16) for name, array in self._student.weights().items()}

    def _play(self, rng: np.random.Generator) -> tuple[Dataset, _Record]:
        recipe = self._recipe
        shape = (recipe.games, round(_TURNS_PER_POINT * recipe.size**2) + 1)
        record, values, called = (
            _Record(np.zeros(shape), np.zeros(shape)),
            np.zeros(shape),
            np.zeros(shape[0], np.bool_),
        )

        def choose(examples: Examples, numbers: Array) -> Array:
            ply, own, signs = examples.picks["ply"][0], first_player_moves(examples, numbers), examples.picks["sign"]
            output = _by_turn(examples, own, self._student, self._rival)
            chances = softmax(output.outcome[:, :2])
            values[numbers, ply] = signs * (chances[:, 0] - chances[:, 1])
            record.utility[numbers, ply] = self._utility(values[numbers, ply], signs * output.score[:, SCORE_LEAD])
            moves = sampled_moves(output.policy, examples.sensible, rng)
            policy = softmax(np.where(examples.sensible, output.policy, -np.inf))
            record.doubt[numbers, ply] = own * (1 - policy[np.arange(len(moves)), moves])
            recent = values[numbers, max(0, ply + 1 - _TURNS_TO_AGREE) : ply + 1]
            called[numbers] = np.abs(recent.sum(axis=1)) > _TURNS_TO_AGREE * (2 * recipe.decided - 1)
            return np.where(called[numbers], NO_MOVE, moves)

        played = counted(play_together(empty_boards(recipe.games, recipe.size, recipe.komi), choose, _TURNS_PER_POINT))
        ended = played.games[~called]
        record.utility[~called, ended["turns"]] = self._utility(ended["winner"], ended["margin"])
        return played, record

    def _utility(self, value: Array, lead: Array) -> Array:
        return value + _SCORE_WEIGHT * np.tanh(lead / (2 * self._recipe.size))


class _ValueFit(NetworkMethod[Plan]):
    """Trains the value head alone. Positions of one game share a result, so each game gives just one."""

    def __init__(self, recipe: Plan, job: Job, first: str) -> None:
        super().__init__(recipe, job, recipe.size)
        weights = {name: weight for name, weight in recipe.loss if name != "policy"}
        self._enrol("imitation", weights, lambda layer: layer.startswith("value_"))
        self._opener, self.positions = self._twin(), recipe.games
        self._opener.assign(read_network(find_model(first)).weights)

    def learn(self, step: Step) -> Measures:
        recipe, rng = self._recipe, step.rng
        turning = rng.integers(max(1, round(_LATEST_RANDOM_MOVE * recipe.size**2)), size=recipe.games)

        def choose(examples: Examples, numbers: Array) -> Array:
            """The first policy opens, one move is random, and the new policy finishes."""
            since = examples.picks["ply"] - turning[numbers]
            logits = _by_turn(examples, since >= 0, self._student, self._opener).policy
            return np.where(since == 0, random_moves(examples, rng), sampled_moves(logits, examples.sensible, rng))

        played = counted(play_together(empty_boards(recipe.games, recipe.size, recipe.komi), choose, _TURNS_PER_POINT))
        examples = encode(played.games, played.turns, picks_at(np.minimum(turning + 1, played.games["turns"] - 1)))
        targets = from_records(examples, played, rng)
        # Each position is new, so both losses are on unseen data.
        before = -(targets.outcome * np.log(softmax(self._opener.evaluate(examples.inputs).outcome) + 1e-9)).sum(axis=1)
        losses = self._student.learn({"": (examples.inputs, targets)}, step.learning_rate)
        return losses | {"outcome_before": float(before.mean())}


def _by_turn(examples: Examples, first_moves: Array, first: "Runner", second: "Runner") -> NetOutput:
    """Each position's evaluation by the network whose turn it is."""
    sides = [(first, np.flatnonzero(first_moves)), (second, np.flatnonzero(~first_moves))]
    output = joined([runner.evaluate(examples.rows(rows).inputs) for runner, rows in sides if len(rows)])
    order = np.argsort(np.concatenate([rows for _, rows in sides]))
    return NetOutput(*(field[order] for field in output if field is not None))
