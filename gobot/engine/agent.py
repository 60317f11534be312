"""The one interface behind which every way of finding a move stands."""

import math
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from gobot.engine.clock import NO_CLOCK, Clock
from gobot.engine.values import Action, Color, Move, Point

if TYPE_CHECKING:  # These load Numba, and a GTP handshake does not wait for that.
    from gobot.engine.evaluator import Evaluator
    from gobot.engine.habits import Habits
    from gobot.engine.jit import Array
    from gobot.engine.position import Position


@dataclass(frozen=True)
class Winrate:
    """A chance of winning, from 0 to 1."""

    black: float

    def of(self, color: Color) -> float:
        return self.black if color is Color.BLACK else 1.0 - self.black


@dataclass(frozen=True)
class Lead:
    """An advantage that is zero when the game is even: in points, unless its name says otherwise."""

    black: float

    def of(self, color: Color) -> float:
        return self.black * color.sign + 0.0

    @property
    def leader(self) -> Color | None:
        return None if self.black == 0 else Color.BLACK if self.black > 0 else Color.WHITE


@dataclass(frozen=True)
class Estimate:
    """What a search makes of a position."""

    visits: int
    winrate: Winrate
    lead: Lead
    winrate_error: float = 0.0
    """One standard error."""
    score_stdev: float = 0.0
    utility: Lead = Lead(0.0)
    """What the search maximises: mostly winning, partly the score."""
    utility_error: float = 0.0
    score: Lead | None = None
    """The expected final score of self-play, which overstates the lead."""
    no_result: float = 0.0
    weight: float | None = None
    """The visits, each counted by how sure the network was."""
    ownership: "Array | None" = None
    """Averaged over the search, as `Player.ownership` is laid out. Present if the focus asked and the player can."""
    ownership_stdev: "Array | None" = None


@dataclass(frozen=True)
class Candidate:
    move: Move
    prior: float
    estimate: Estimate
    line: tuple[Move, ...]
    """The expected play, beginning with `move`."""
    line_visits: tuple[int, ...] = ()
    """Of each position along the line. One that other lines reach too has more visits than its edge."""
    line_edge_visits: tuple[int, ...] = ()


@dataclass(frozen=True)
class Analysis:
    estimate: Estimate
    candidates: tuple[Candidate, ...]
    """The best first."""
    new_visits: int | None = None
    """The estimate's visits, less any kept from an earlier search. None where none are ever kept."""


@dataclass(frozen=True)
class Choice:
    move: Move | Literal[Action.RESIGN]
    analysis: Analysis | None = None


@dataclass(frozen=True)
class Restriction:
    """For its first `depth` plies, a search lets `color` play only these moves, or all but them."""

    color: Color
    moves: frozenset[Move]
    depth: int
    only: bool = False


@dataclass(frozen=True)
class Focus:
    """What the caller wants of a search, beyond a move. A player does as much of it as it can."""

    restrictions: tuple[Restriction, ...] = ()
    least_candidates: int = 0
    """Made up with unvisited moves, the likeliest first."""
    ownership: bool = False
    candidate_ownership: bool = False
    forecast: "Callable[[Position, Array], Array] | None" = None
    """Turns the network's policy at the root into the one to search by."""
    watcher: Callable[[Analysis], None] | None = None
    """Called during `choose`, on its thread, every `interval` seconds."""
    interval: float = math.inf


NO_FOCUS = Focus()


@dataclass(frozen=True)
class Budget:
    """How long to think. The first limit reached wins, and time runs from when the budget was made."""

    seconds: float = math.inf
    visits: int | None = None
    clock: Clock = NO_CLOCK
    """The clock less the lag, for players that manage their own time."""
    repeatable: bool = False
    """Asks for the same answer every time: a fixed effort in place of a time limit, and no randomness."""
    stop: threading.Event = field(default_factory=threading.Event)
    """Set from any thread to get the best move so far at once."""
    started: float = field(default_factory=time.monotonic)
    usual_seconds: float | None = None
    """Where time saved is time kept: stop here unless the best move is in doubt, and sooner once it cannot change."""
    focus: Focus = NO_FOCUS
    pondering: bool = False
    """Nobody will read the analysis. It is only to prepare the next move."""

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    @property
    def spent(self) -> bool:
        return self.stop.is_set() or (not self.repeatable and self.elapsed >= self.seconds)

    def slice(self, seconds: float) -> Callable[[], bool]:
        """A test for whether `seconds` from now have passed, or the budget is spent."""
        due = time.monotonic() + seconds
        return lambda: self.spent or time.monotonic() >= due

    def visit_limit(self, if_repeatable: int) -> int:
        return self.visits or (if_repeatable if self.repeatable else 2**62)


@dataclass(frozen=True)
class Opponent:
    name: str = ""
    rank: float | None = None
    """30 is 1 dan, and each unit is one stone."""
    level: float | None = None
    """The rank to play at in this game, in place of the agent's own setting. Infinity is full strength."""
    resign_winrate: float | None = None
    """For this game, in place of the agent's own setting."""
    habits: "Habits | None" = None


class Player(ABC):
    """An agent's part in one game. One thread uses it at a time, and any position may follow any other."""

    @abstractmethod
    def choose(self, position: "Position", budget: Budget) -> Choice:
        """A legal move for the side to move, within the budget."""

    def analyze(self, position: "Position", budget: Budget, interval: float) -> Iterator[Analysis]:
        """Think until the budget is spent, reporting every `interval` seconds and at the end. Pondering is this too."""
        return iter(())

    def ownership(self, position: "Position") -> "Array":
        """Who will own each point, indexed [row, col], from +1 for Black to -1 for White."""
        from gobot.engine.playouts import playout_ownership

        return playout_ownership(position)

    def dead_stones(self, position: "Position") -> frozenset[Point]:
        from gobot.engine.scoring import dead_stones

        return dead_stones(position, self.ownership(position))

    def rest(self) -> None:  # noqa: B027
        """The next move is far off. Free what is large and can be worked out again."""

    def close(self) -> None:  # noqa: B027
        """The game is over."""


class Agent(ABC):
    """Holds what games share, such as a network. Any thread may call it."""

    evaluator: "Evaluator | None" = None
    """The network, where there is one."""
    games_at_once: int | None = 1
    """How many games it takes to keep the agent's hardware busy. None where a move costs next to nothing."""

    @abstractmethod
    def new_player(self, opponent: Opponent) -> Player: ...

    def prepare(self, width: int, height: int) -> None:  # noqa: B027
        """Do now whatever slow work a board size needs. Raises InvalidSetup if the size cannot be played."""

    def clear_cache(self) -> None:  # noqa: B027
        """Forget what has been learnt about positions."""

    def close(self) -> None:  # noqa: B027
        """Release processes and threads."""
