"""The commands that set and report clocks, in the dialects of GTP, KGS and KataGo."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from gobot.engine.clock import TimeControl
from gobot.gtp.session import Session
from gobot.gtp.syntax import BadSyntax, parse_color, parse_count, parse_float, parse_seconds
from gobot.gtp.table import CommandTable

CLOCKS = CommandTable()


def _limit(word: str) -> float:
    return math.inf if (seconds := parse_float(word)) < 0 else seconds


def _absolute(main: float) -> TimeControl:
    """No time at all is how some controllers say no limit."""
    return TimeControl.absolute(main) if main else TimeControl()


def _byoyomi(main: float, period: float, periods: int) -> TimeControl:
    return TimeControl.byoyomi(main, period, periods) if period and periods else _absolute(main)


def _canadian(main: float, period: float, stones: int) -> TimeControl:
    return TimeControl.canadian(main, period, stones) if period and stones else _absolute(main)


def _fischer_capped(main: float, increment: float, most_main: float, most_per_move: float) -> TimeControl:
    return replace(TimeControl.fischer(main, increment, most_main), most_per_move=most_per_move)


_Systems = Mapping[str, tuple[Callable[..., TimeControl], Sequence[Callable[[str], float]]]]
_SYSTEMS: _Systems = {
    "none": (TimeControl, ()),
    "absolute": (_absolute, (parse_seconds,)),
    "byoyomi": (_byoyomi, (parse_seconds, parse_seconds, parse_count)),
    "canadian": (_canadian, (parse_seconds, parse_seconds, parse_count)),
    "fischer": (TimeControl.fischer, (parse_seconds, parse_seconds)),
    "fischer-capped": (_fischer_capped, (parse_seconds, parse_seconds, _limit, _limit)),
}


def _set(session: Session, control: TimeControl) -> None:
    session.time.set_control(control)
    session.get_ready_for_clock()


@CLOCKS.command("time_settings")
def _time_settings(session: Session, main_time: str, period_time: str, period_stones: str) -> None:
    main, period, stones = parse_seconds(main_time), parse_seconds(period_time), parse_count(period_stones)
    _set(session, TimeControl() if period and not stones else _canadian(main, period, stones))


@CLOCKS.command("kata-time_settings")
@CLOCKS.command("kgs-time_settings")
def _named_time_settings(session: Session, system: str, *numbers: str) -> None:
    if system.lower() not in _SYSTEMS:
        raise BadSyntax(f"the time system must be one of {', '.join(_SYSTEMS)}")
    make, parsers = _SYSTEMS[system.lower()]
    if len(numbers) != len(parsers):
        raise BadSyntax(f"{system.lower()} takes {len(parsers)} numbers")
    _set(session, make(*(parse(word) for parse, word in zip(parsers, numbers, strict=True))))


@CLOCKS.command("kata-list_time_settings")
def _list_time_settings(session: Session) -> str:
    return " ".join(_SYSTEMS)


@CLOCKS.command("time_left")
def _time_left(session: Session, color: str, time: str, stones: str) -> None:
    session.time.report(parse_color(color), parse_float(time), parse_count(stones))
