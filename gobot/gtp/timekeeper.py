"""Both players' clocks, as far as an engine can know them."""

import time
from dataclasses import replace

from gobot.engine.clock import Clock, TimeControl, TimeSystem
from gobot.engine.values import Color


class Timekeeper:
    """Believes what the controller says, and runs the clocks itself in between."""

    def __init__(self) -> None:
        self.runs_from_play = False
        """On a server the clock starts with the opponent's move. A GUI starts it with `genmove`."""
        self._running_since: float | None = None
        self.set_control(TimeControl())

    def set_control(self, control: TimeControl) -> None:
        self.control = control
        self.clocks = dict.fromkeys(Color, control.start())
        self.pause()

    def start_turn(self) -> None:
        self._running_since = time.monotonic() if self.runs_from_play else None

    def pause(self) -> None:
        self._running_since = None

    def turn_began(self) -> float:
        return self._running_since or time.monotonic()

    def report(self, color: Color, seconds: float, count: int) -> None:
        """`time_left`. A count of 0 means main time. Any other is of periods in byo-yomi, and otherwise of stones."""
        control, seconds = self.control, max(0.0, seconds)
        if count and control.system is TimeSystem.BYOYOMI:
            self.clocks[color] = replace(control.start(), main=0.0, period=seconds, periods=count)
        elif count:
            overtime = control if control.periods else TimeControl.canadian(0, seconds, count)
            self.clocks[color] = replace(overtime.start(), main=0.0, period=seconds, stones=count)
        elif control.system is not TimeSystem.NONE:
            self.clocks[color] = replace(control.start(), main=seconds)
        elif seconds:
            self.clocks[color] = TimeControl.absolute(seconds).start()
        if self._running_since:
            self.start_turn()

    def charge(self, color: Color, seconds: float) -> None:
        """For a move just made. `seconds` includes the worst lag, so this clock never shows more than the real one."""
        self.clocks[color] = _without_boundaries(self.clocks[color]).after_move(seconds)
        self.pause()


def _without_boundaries(clock: Clock) -> Clock:
    """An estimate enters Canadian overtime too early, and counts stones out of step. An even pace fits any count."""
    control = clock.control
    if control.stones == 1 or clock.main <= 0:
        return clock
    return TimeControl.canadian(clock.main, control.period / control.stones, 1).start()
