"""What is going on, on any server. Connectors fill it; the page, the metrics and `gobot status` read it."""

import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from loguru import logger

from gobot.engine.agent import Analysis, Choice
from gobot.engine.clock import NO_CLOCK, Clock
from gobot.engine.position import Position
from gobot.engine.values import Color
from gobot.store.games import Store
from gobot.store.records import Appraisal, Outcome, Pairing

RECENT_CHALLENGES = 50
Phase = Literal["play", "paused", "scoring"]
ConnectionState = Literal["connecting", "connected", "refused"]


@dataclass(frozen=True)
class Connection:
    server: str
    state: ConnectionState
    detail: str
    """The account's name, or what went wrong."""
    reconnected: bool
    """It is connected, and has been before."""


@dataclass(frozen=True)
class ChallengeNote:
    server: str
    player: str
    terms: str
    """Such as `19x19 live byoyomi, ranked`."""
    refusal: str | None = None
    """The reason, or None if the game was agreed."""
    outgoing: bool = False
    at: float = field(default_factory=time.time)


@dataclass(frozen=True)
class GameChanged:
    """It began, or its position, clocks or phase changed."""

    game: "LiveGame"


@dataclass(frozen=True)
class MoveMade:
    game: "LiveGame"
    seconds: float
    """From learning that it was the bot's turn to sending the move."""
    margin: float
    """The seconds then left until a loss on time. Infinite without a clock."""


@dataclass(frozen=True)
class GameEnded:
    game: "LiveGame"
    result: str
    """Empty if the game was only set aside."""

    @property
    def outcome(self) -> Outcome | None:
        return self.game.pairing.outcome(self.result) if self.result else None


Event = GameChanged | MoveMade | GameEnded | Connection | ChallengeNote


class Activity:
    """Use it only on the event loop."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.games: dict[tuple[str, str], LiveGame] = {}
        """By server and game id."""
        self.connections: dict[str, Connection] = {}
        self.challenges: deque[ChallengeNote] = deque(maxlen=RECENT_CHALLENGES)
        """The latest last."""
        self.state: Literal["accepting", "paused", "draining"] = "accepting"
        self.started = time.time()
        self._listeners: list[Callable[[Event], None]] = []
        self._ever_connected: set[str] = set()

    def subscribe(self, listener: Callable[[Event], None]) -> Callable[[], None]:
        """`listener` is called in the middle of play, so it must be quick. Returns the way to unsubscribe."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def begin(self, pairing: Pairing, position: Position) -> "LiveGame":
        """A game is under way, newly or since before a restart."""
        game = self.games[pairing.server, pairing.game_id] = LiveGame(self, pairing, position)
        self.store.begin(pairing, position)
        self.publish(GameChanged(game))
        return game

    def set_connection(self, server: str, state: ConnectionState, detail: str = "") -> None:
        before = self.connections.get(server)
        same_state = before is not None and before.state == state
        reconnected = state == "connected" and not same_state and server in self._ever_connected
        if state == "connected":
            self._ever_connected.add(server)
        self.connections[server] = Connection(server, state, detail, reconnected)
        self.publish(self.connections[server])

    def note_challenge(self, note: ChallengeNote) -> None:
        self.challenges.append(note)
        self.publish(note)

    def publish(self, event: Event) -> None:
        for listener in self._listeners.copy():
            try:
                listener(event)
            except Exception:
                logger.exception("A listener failed.")


class LiveGame:
    def __init__(self, activity: Activity, pairing: Pairing, position: Position) -> None:
        self.pairing, self.position = pairing, position
        self.phase: Phase = "play"
        self.running: Color | None = None
        """Whose clock is running."""
        self.analysis: Analysis | None = None
        """The one behind the bot's last move, of the position after `analysed_moves` moves."""
        self.analysed_moves = 0
        self._activity = activity
        self._clocks: Mapping[Color, Clock] = {}
        self._clocks_read = 0.0

    def clock(self, color: Color) -> Clock:
        """As of now."""
        clock = self._clocks.get(color, NO_CLOCK)
        return clock.after(time.monotonic() - self._clocks_read) if color is self.running else clock

    def show(
        self, position: Position, clocks: Mapping[Color, Clock], running: Color | None, phase: Phase = "play"
    ) -> None:
        """`clocks` are as of now."""
        self.position, self.running, self.phase = position, running, phase
        self._clocks, self._clocks_read = clocks, time.monotonic()
        self._activity.publish(GameChanged(self))

    def moved(self, position: Position, choice: Choice, seconds: float, margin: float) -> None:
        """The bot has sent `choice` as its move in `position`. Its evaluation is recorded."""
        if analysis := choice.analysis:
            self.analysis, self.analysed_moves, estimate = analysis, position.move_count, analysis.estimate
            appraisal = Appraisal(position.move_count, estimate.winrate, estimate.lead, estimate.visits)
            self._activity.store.appraise(self.pairing, appraisal)
        self._activity.publish(MoveMade(self, seconds, margin))

    def finish(self, result: str, position: Position | None = None) -> None:
        """Record the game. `result` is as in SGF: B+R, W+T, W+3.5, 0, Void, or ? if it is unknown."""
        self.position = position or self.position
        self._activity.store.finish(self.pairing, self.position, result)
        self._end(result)

    def set_aside(self) -> None:
        """Take the game out of view with no result. It stays among the store's unfinished games."""
        self._end("")

    def _end(self, result: str) -> None:
        key = (self.pairing.server, self.pairing.game_id)
        if self._activity.games.get(key) is self:
            del self._activity.games[key]
            self._activity.publish(GameEnded(self, result))
