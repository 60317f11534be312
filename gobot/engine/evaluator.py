"""What search needs from a network, and the network's verdict on a single position."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from gobot.engine.agent import Lead, Winrate
from gobot.engine.jit import Array, Record, inlined, kernel, new_record
from gobot.engine.planes import (
    AREA_SCORING,
    ENCODER,
    GLOBALS,
    LADDER_HISTORY,
    PLANES,
    describe,
    turned,
    write_inputs,
)
from gobot.engine.position import Position
from gobot.engine.turns import COLOR_SHIFT, SIMPLE_KO
from gobot.engine.values import Color

SCORE_MEAN, SCORE_STDEV, SCORE_LEAD = range(3)
ROOT_OPTIMISM = 0.2
"""The share of the hopeful policy in the position to be played. Deeper in a search, it is used alone."""


class NetInput(NamedTuple):
    planes: Array
    """uint8 [batch, height, width, PLANES]"""
    values: Array
    """float32 [batch, GLOBALS]"""

    @classmethod
    def blank(cls, rows: int, width: int, height: int) -> "NetInput":
        planes = np.zeros((rows, height, width, PLANES), np.uint8)
        planes[..., 0] = 1
        return cls(planes, np.zeros((rows, GLOBALS), np.float32))

    def rows(self, start: int, stop: int) -> "NetInput":
        return NetInput(self.planes[start:stop], self.values[start:stop])


class NetOutput(NamedTuple):
    """Contiguous float32 arrays, one row a position, all seen from the side to move."""

    policy: Array
    """Logits: each point, row by row, then the pass."""
    outcome: Array
    """Logits: win, loss, no result."""
    score: Array
    """In points: the final score's mean and deviation, and the lead."""
    ownership: Array
    """Each point, before tanh."""
    errors: Array | None = None
    """How far a short search is expected to move the value, and the score. Only some networks say."""
    hopeful_policy: Array | None = None
    """As `policy`, favouring the moves that could turn out unexpectedly well. Only some that give `errors` say."""


@dataclass(frozen=True)
class Traits:
    """What a network was trained to expect of its inputs."""

    knows_advantage: bool = False
    """It can be told that one side is the stronger."""
    assumes_suicide: bool = False
    """Its plane of safe areas is worked out as though suicide were always legal."""


NO_TRAITS = Traits()


class Evaluator(Protocol):
    """A network, ready to run. Any number of threads may call it at once."""

    traits: Traits
    games_at_once: int
    """How many searches it can serve at once with no loss to any."""
    lanes: int
    """How many simultaneous calls it takes to keep the hardware busy."""

    @property
    def description(self) -> str: ...

    def batch_size(self, width: int, height: int) -> int:
        """How many positions a search should put in one call."""

    def prepare(self, width: int, height: int) -> None:
        """Compile for a board size now. Raises InvalidSetup if the network cannot play it."""

    def tune(self, width: int, height: int) -> str:
        """Wait for whatever `prepare` left to go on in the background, and name the precision for that size."""

    def evaluate(self, inputs: NetInput) -> NetOutput: ...


@dataclass(frozen=True)
class Evaluation:
    """Grids are indexed [row, col]."""

    policy: Array
    """NaN where a move is illegal."""
    pass_policy: float
    winrate: Winrate
    """A game with no result counts as half a win."""
    no_result: float
    lead: Lead
    score: Lead
    score_stdev: float
    ownership: Array
    """+1 for Black."""

    @property
    def priors(self) -> Array:
        """The policy by point, row by row, and then the pass."""
        return np.append(self.policy, self.pass_policy)


class Lookback(NamedTuple):
    """A position, as the older board and the turns since that `describe` takes."""

    base: Position
    turns: Array

    @classmethod
    def of(cls, position: Position) -> "Lookback":
        older, recent = position.packed_turns[:-LADDER_HISTORY], position.packed_turns[-LADDER_HISTORY:]
        if not len(recent):
            return cls(position, recent)
        # The recent moves may be handicap stones, whose compensation the older board must have already.
        start = Position.start(replace(position.setup, handicap=position.handicap))
        return cls(start.replay_packed(older, Color(recent[0] >> COLOR_SHIFT)), recent)


def encode_positions(
    positions: Sequence[Position], symmetries: Sequence[int], resume: bool = True, traits: Traits = NO_TRAITS
) -> tuple[NetInput, Array]:
    """The inputs for positions of one size, each under its symmetry, and their legal moves as the board lies."""
    width, height = positions[0].width, positions[0].height
    inputs, encoder = NetInput.blank(len(positions), width, height), new_record(ENCODER)
    encoder["assumes_suicide"] = traits.assumes_suicide
    legal = np.empty((len(positions), width * height + 1), np.bool_)
    for row, position in enumerate(positions):
        base, turns = Lookback.of(position)
        describe(encoder, base.board, position.keys.copy(), turns, int(position.to_move), resume)
        write_inputs(encoder, symmetries[row], inputs.planes[row], inputs.values[row])
        legal[row] = encoder["legal"][: legal.shape[1]]
    return inputs, legal


def evaluate(
    evaluator: Evaluator, positions: Sequence[Position], symmetries: Sequence[int], resume: bool = True
) -> list[Evaluation]:
    """Run positions of one size through the network, each under its symmetry. `resume` is as for `describe`."""
    inputs, legal = encode_positions(positions, symmetries, resume, evaluator.traits)
    outputs = evaluator.evaluate(inputs)
    return [_read(positions[row], symmetries[row], legal[row], outputs, row) for row in range(len(positions))]


def _read(position: Position, symmetry: int, legal: Array, outputs: NetOutput, row: int) -> Evaluation:
    shape, sign = (position.height, position.width), position.to_move.sign
    policy, ownership = np.empty(len(legal), np.float32), np.empty(len(legal) - 1, np.float32)
    hopeful = outputs.policy if outputs.hopeful_policy is None else outputs.hopeful_policy
    read_policy(
        position.board, symmetry, legal.view(np.uint8), outputs.policy[row], hopeful[row], ROOT_OPTIMISM, policy
    )
    _turn_back(position.board, symmetry, outputs.ownership[row], ownership)
    value, no_result = read_outcome(position.board, outputs.outcome[row])
    score = outputs.score[row].tolist()
    return Evaluation(
        policy=np.where(legal, policy, np.nan)[:-1].reshape(shape),
        pass_policy=float(policy[-1]),
        winrate=Winrate((1 + sign * value) / 2),
        no_result=no_result,
        lead=Lead(sign * score[SCORE_LEAD] * (1 - no_result)),
        score=Lead(sign * score[SCORE_MEAN] * (1 - no_result)),
        score_stdev=score[SCORE_STDEV],
        ownership=sign * np.tanh(ownership).reshape(shape),
    )


@kernel
def _turn_back(board: Record, symmetry: int, turned_values: Array, values: Array) -> None:
    for index in range(len(values)):
        values[index] = turned_values[turned(index, board.width, board.height, symmetry)]


@kernel
def read_policy(
    board: Record, symmetry: int, legal: Array, logits: Array, hopeful_logits: Array, optimism: float, policy: Array
) -> None:
    """Turn logits into probabilities over the legal moves, in the board's own orientation."""
    highest, total = np.float32(-np.inf), np.float32(0.0)
    for index in range(board.area + 1):
        if legal[index]:
            place = turned(index, board.width, board.height, symmetry)
            policy[index] = logits[place] + optimism * (hopeful_logits[place] - logits[place])
            highest = max(highest, policy[index])
    for index in range(board.area + 1):
        policy[index] = np.exp(policy[index] - highest) if legal[index] else 0.0
        total += policy[index]
    for index in range(board.area + 1):
        policy[index] /= total


@inlined
def read_outcome(board: Record, logits: Array) -> tuple[float, float]:
    """The mover's chance of winning less that of losing, and the chance of no result."""
    highest = max(logits[0], logits[1])
    win, loss = np.exp(np.float64(logits[0] - highest)), np.exp(np.float64(logits[1] - highest))
    can_cycle = board.ko_rule == SIMPLE_KO or board.scoring != AREA_SCORING
    void = np.exp(min(np.float64(logits[2] - highest), 50.0)) if can_cycle else 0.0
    return (win - loss) / (win + loss + void), void / (win + loss + void)
