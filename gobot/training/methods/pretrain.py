"""Learns by guessing hidden stones in bare positions, then from a few labelled games. A control does only that."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from gobot.engine.evaluator import NetInput
from gobot.engine.jit import Array
from gobot.engine.planes import ENEMY, OWN
from gobot.errors import GobotError
from gobot.training.dataset import Dataset
from gobot.training.examples import encode, pick_positions
from gobot.training.method import FIRST_STAGE, Job, Measures, Step
from gobot.training.methods import imitation
from gobot.training.mixture import usable_sizes
from gobot.training.network_method import NetworkMethod
from gobot.training.recipe import GameCount
from gobot.training.trainer import run

CONTROL = "from-scratch"
_HIDDEN = 7
"""Marks the hidden points. It is a plane that real positions leave empty."""
_SEEN_PLANES = (0, OWN, ENEMY, _HIDDEN)
_VALIDATION_ROWS = 256


class Plan(imitation.Plan):
    takes = ("--data",)

    labelled_games: GameCount = 500
    hidden: float = Field(0.2, gt=0, lt=1)
    """The share of the points."""
    pretraining_share: float = Field(0.5, gt=0, lt=1)
    """Of the run. Fine-tuning and the control each take half of the rest."""


def train(recipe: Plan, job: Job) -> str:
    if recipe.architecture.only_side:
        raise GobotError("pretrain needs a residual network")
    first, control = job.within(FIRST_STAGE), job.within(CONTROL)
    pretrained = run(_Masking(recipe, first), recipe.part(recipe.pretraining_share), first.folder)
    short = recipe.part((1 - recipe.pretraining_share) / 2)
    tuned = run(_FineTuning(short, replace(job, start=str(first.folder))), short, job.folder, pretrained)
    # By steps, so that a run limited by the clock still compares like with like.
    equal = short.model_copy(update={"minutes": None, "steps": tuned.step})
    plain = run(imitation.Imitation(equal, control, recipe.labelled_games), equal, control.folder, pretrained)
    with_it, without = (each.history[-1]["accuracy"] for each in (tuned, plain))
    return f"The validation accuracy is {with_it:.1%} after pretraining, and {without:.1%} from scratch."


class _Masking(NetworkMethod[Plan]):
    def __init__(self, recipe: Plan, job: Job) -> None:
        super().__init__(recipe, job)
        assert job.records is not None
        records = job.records.of_size(*next(iter(usable_sizes(recipe.architecture, job.records))))
        self._training, self._validation = records.split(held_out=False), records.split(held_out=True)
        if not (self._training.positions and self._validation.positions):
            raise GobotError("pretrain needs more games: one in 50 is held out, to compare the two networks on")
        self.summary += f", from the bare positions of {len(self._training.games):,} games"
        self._enrol("hidden_stones", {"stones": 1.0})
        # Weights on inputs that stay empty here would be noise once fine-tuning fills them.
        weights = {name: array.copy() for name, array in self._student.weights().items()}
        weights["globals/kernel"][:] = 0
        weights["first/kernel"] *= np.isin(np.arange(weights["first/kernel"].shape[2]), _SEEN_PLANES)[:, None]
        self._student.assign(weights)

    def learn(self, step: Step) -> Measures:
        return self._student.learn({"": self._masked(self._training, self.positions, step.rng)}, step.learning_rate)

    def measure(self, finished: bool) -> Measures:
        inputs, (hidden, stones) = self._masked(self._validation, _VALIDATION_ROWS, np.random.default_rng(0))
        output = self._student.evaluate(inputs)
        # The odds of a stone of the likelier colour, against none.
        occupied = output.policy[:, :-1] > np.logaddexp(0, -np.abs(output.ownership))
        return {"stone_accuracy": float((occupied * np.sign(output.ownership) == stones)[hidden > 0].mean())}

    def _masked(self, games: Dataset, rows: int, rng: np.random.Generator) -> tuple[NetInput, tuple[Array, Array]]:
        """Liberties and recent moves would give the stones away, and the moves are the labels."""
        chosen, picks = pick_positions(games, rows, rng)
        planes = encode(chosen, games.turns, picks).inputs.planes
        bare = NetInput.blank(rows, planes.shape[2], planes.shape[1])
        bare.planes[..., _HIDDEN] = hidden = rng.random(planes.shape[:3]) < self._recipe.hidden
        for plane in (OWN, ENEMY):
            bare.planes[..., plane] = planes[..., plane] * ~hidden
        stones = planes[..., OWN].astype(np.float32) - planes[..., ENEMY]
        return bare, (hidden.reshape(rows, -1).astype(np.float32), stones.reshape(rows, -1))


class _FineTuning(imitation.Imitation):
    def __init__(self, recipe: Plan, job: Job) -> None:
        super().__init__(recipe, job, recipe.labelled_games)
        weights = self._student.weights()
        answers = ("policy_points/kernel", "value_ownership/kernel")
        self._student.assign(weights | {name: np.zeros_like(weights[name]) for name in answers})
