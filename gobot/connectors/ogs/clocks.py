"""OGS's time controls and speeds, and a game's two clocks."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

from gobot.connectors.ogs.filters import SPEEDS, Speed, SystemName
from gobot.connectors.ogs.messages import ClockMessage, PlayerTime, TimeControlMessage
from gobot.engine.clock import Clock, TimeControl, TimeSystem
from gobot.engine.values import Color

_LARGEST_EPOCH_SECONDS = 2e9
_HOUR, _DAY = 3600, 24 * 3600
_OWN_MOVES_PER_POINT = 0.4


class Part(NamedTuple):
    """One number of a time control."""

    wire: str
    """Its key in a `time_control`. With `_range`, it is its key in `bot/config`, except for simple time."""
    words: str
    code: str
    """For the refusal when it is out of range."""


PARTS: dict[SystemName, dict[str, Part]] = {
    "fischer": {
        "initial": Part("initial_time", "starting time", "main_time_out_of_range"),
        "increment": Part("time_increment", "increment", "time_increment_out_of_range"),
        "max": Part("max_time", "maximum time", "max_time_out_of_range"),
    },
    "byoyomi": {
        "main": Part("main_time", "main time", "main_time_out_of_range"),
        "period": Part("period_time", "period", "period_time_out_of_range"),
        "periods": Part("periods", "number of periods", "periods_out_of_range"),
    },
    "canadian": {
        "main": Part("main_time", "main time", "main_time_out_of_range"),
        "period": Part("period_time", "period", "period_time_out_of_range"),
        "stones": Part("stones_per_period", "number of stones in a period", "periods_out_of_range"),
    },
    "simple": {"per_move": Part("per_move", "time for a move", "per_move_time_out_of_range")},
    "absolute": {"total": Part("total_time", "total time", "main_time_out_of_range")},
    "none": {},
}
"""By system, and by the name that gobot's config gives each."""
ADVERTISED_SYSTEMS: tuple[SystemName, ...] = ("fischer", "byoyomi", "simple")


def range_key(part: Part) -> str:
    return "per_move_time_range" if part.wire == "per_move" else f"{part.wire}_range"


def time_control(message: TimeControlMessage) -> TimeControl:
    return {
        "fischer": TimeControl.fischer(message.initial_time, message.time_increment, message.max_time or math.inf),
        "byoyomi": TimeControl.byoyomi(message.main_time, message.period_time, message.periods),
        "canadian": TimeControl.canadian(message.main_time, message.period_time, max(1, message.stones_per_period)),
        "simple": TimeControl.simple(message.per_move),
        "absolute": TimeControl.absolute(message.total_time),
        "none": TimeControl(),
    }[message.system]


def seconds_per_move(message: TimeControlMessage, area: int) -> float:
    """What each move of a whole game could take."""
    control = time_control(message)
    if control.system is TimeSystem.NONE:
        return math.inf
    overtime = control.period / control.stones if control.periods else 0.0
    average = control.main / (_OWN_MOVES_PER_POINT * area) + overtime + control.increment
    return min(average, control.start().until_loss, control.most_main)


def speed_of(message: TimeControlMessage) -> Speed:
    """The challenger's label, unless the clock belies it: limits and draining both depend on it."""
    length = time_control(message).start().until_loss
    if _DAY <= length < math.inf:
        return "correspondence"
    if message.speed == "correspondence" and length < _HOUR:
        return "live"
    return next((speed for speed in SPEEDS if speed == message.speed), "live")


class GameClock:
    """Instants are the server's, in milliseconds."""

    def __init__(
        self, control: TimeControl, message: ClockMessage, pauses: dict[str, Any] | None, colors: dict[int, Color]
    ) -> None:
        self.pauses = frozenset(pauses or ())
        """Why the clocks are stopped, if they are."""
        self.paused_since = _milliseconds(message.paused_since)
        self.runs_for: Color | None = None
        self._control, self._colors, self._message = control, colors, message
        self._times: dict[Color, Clock] = {}
        self._since = 0.0
        self.update(message)

    def update(self, message: ClockMessage) -> None:
        if pause := message.pause:  # Sent only when it changes.
            self.pauses = frozenset(pause.pause_control or ["unexplained"]) if pause.paused else frozenset()
            self.paused_since = _milliseconds(pause.paused_since or message.paused_since)
        if message.last_move < self._message.last_move:
            return
        self._message, self._since, self.runs_for = message, message.last_move, self._colors.get(message.current_player)
        self._times = {Color.BLACK: self._read(message.black_time), Color.WHITE: self._read(message.white_time)}

    def note_move(self, mover: Color, milliseconds: float, now: float) -> None:
        """Keep the time right for a move whose `clock` event is late or lost."""
        if self.runs_for is mover and not self._message.start_mode:
            taken = min(max(0.0, milliseconds), max(0.0, now - self._since))
            self._times[mover] = self._times[mover].after_move(taken / 1000)
            self._since, self.runs_for = self._since + taken, mover.opponent

    def left(self, color: Color, now: float) -> Clock:
        message, clock = self._message, self._times[color]
        if self.runs_for is not color:
            return clock
        if message.start_mode:
            # The game is cancelled if the first move is late, whatever the clocks say.
            wait = ((message.expiration or 0) - now) / 1000
            return TimeControl.simple(wait).start() if 0 < wait < clock.until_loss else clock
        until = min(now, self.paused_since) if self.pauses else now
        return clock.after(max(0.0, until - self._since) / 1000)

    def _read(self, time: PlayerTime | float | None) -> Clock:
        clock = self._control.start()
        if not isinstance(time, PlayerTime) or self._control.system is TimeSystem.SIMPLE:
            return clock
        return replace(
            clock,
            main=time.thinking_time,
            periods=clock.periods if time.periods is None else time.periods,
            period=clock.period if time.block_time is None else time.block_time,
            stones=time.moves_left or clock.stones,
        )


def _milliseconds(instant: float | None) -> float:
    if instant is None:
        return math.inf
    return instant * 1000 if instant < _LARGEST_EPOCH_SECONDS else instant
