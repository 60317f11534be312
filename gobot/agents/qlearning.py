"""The move with the highest Q-value, by a table or a DQN from `gobot train`."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from gobot.agents.q_models import PLAYED_OUT, q_values, read_q_file
from gobot.agents.settings import AgentSettings
from gobot.engine.agent import Agent, Analysis, Budget, Candidate, Choice, Estimate, Lead, Opponent, Player, Winrate
from gobot.engine.evaluator import NetInput, NetOutput, encode_positions
from gobot.engine.jit import Array
from gobot.engine.playouts import sensible_grid
from gobot.engine.position import Position
from gobot.errors import GobotError
from gobot.nets.libraries import best_cpu_precision
from gobot.nets.runtime import check_playable, load_evaluator
from gobot.nets.store import find_model


class QFunction:
    def __init__(self, model: Path, load_network: Callable[[Path], Callable[[NetInput], NetOutput]] | None) -> None:
        found = read_q_file(model)
        if found is None:
            raise GobotError(f"{model} holds no Q-values: give --model a run of `gobot train qtable` or `dqn`")
        self.side, self._table = found
        self._evaluate = load_network(model) if load_network and self._table is None else None

    def leads(self, position: Position) -> Array:
        """The mover's final lead in points after each move, as a policy lists them. NaN for those it never plays."""
        check_playable(self.side, position.width, position.height)
        inputs, _ = encode_positions([position.with_terms(PLAYED_OUT, 0)], [0])
        if self._table is not None:
            values, allowed = self._table.values(inputs), position.legal_grid()
        else:
            assert self._evaluate is not None
            values, allowed = q_values(self._evaluate(inputs)), sensible_grid(position)
        komi = position.to_move.sign * float(position.board["white_bonus"])
        return np.where(np.append(allowed, True), values[0] * self.side**2 - komi, np.nan)


class QAgent(Agent):
    def __init__(self, settings: AgentSettings) -> None:
        # Calibration for int8 looks after a policy, and Q-values differ by less than it would keep.
        precision = best_cpu_precision() if settings.precision == "auto" else settings.precision
        self._function = QFunction(
            find_model(settings.model), lambda path: load_evaluator(path, "cpu", precision, 1).evaluate
        )
        self._rng = np.random.default_rng(settings.seed)

    def prepare(self, width: int, height: int) -> None:
        self._function.leads(Position.empty(width, height))

    def new_player(self, opponent: Opponent) -> Player:
        return _QPlayer(self._function, np.random.default_rng(self._rng.integers(2**63)))


class _QPlayer(Player):
    def __init__(self, function: QFunction, rng: np.random.Generator) -> None:
        self._function, self._rng = function, rng

    def choose(self, position: Position, budget: Budget) -> Choice:
        leads = self._function.leads(position)
        allowed = np.flatnonzero(~np.isnan(leads))
        allowed = allowed if budget.repeatable else self._rng.permutation(allowed)
        candidates = []
        for index in allowed[np.argsort(-leads[allowed], kind="stable")].tolist():
            move, lead = position.move_at_index(index), position.to_move.sign * float(leads[index])
            # It learns leads and not chances, so this is only a reading of the lead.
            estimate = Estimate(1, Winrate((1 + math.tanh(lead / position.width)) / 2), Lead(lead))
            candidates.append(Candidate(move, 1 / len(allowed), estimate, (move,)))
        return Choice(candidates[0].move, Analysis(candidates[0].estimate, tuple(candidates)))

    def analyze(self, position: Position, budget: Budget, interval: float) -> Iterator[Analysis]:
        if analysis := self.choose(position, Budget(repeatable=True)).analysis:
            yield analysis
