"""The four streaming analysis commands, in Leela Zero's dialect and KataGo's."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from gobot.engine.agent import Analysis, Budget, Candidate, Choice, Estimate, Focus, Lead, Restriction, Winrate
from gobot.engine.values import RESIGN
from gobot.gtp.reports import KATA_OPTIONS, Layout, Reporter
from gobot.gtp.session import Session
from gobot.gtp.syntax import BadSyntax, format_choice, is_color, parse_bool, parse_color, parse_count, parse_move
from gobot.gtp.table import CommandTable, Send, Stream

if TYPE_CHECKING:
    from gobot.engine.position import Position

ANALYSIS = CommandTable()
_COMMON_OPTIONS = ("interval", "minmoves", "maxmoves", "avoid", "allow")
_MOST_RESTRICTIONS = 1000


def _analyze(session: Session, kata: bool, words: Sequence[str]) -> Stream:
    position, focus, layout = _parse_request(session.position, kata, words)
    if not session.ready_before_input():
        return lambda send: None
    player = session.player()

    def stream(send: Send) -> None:
        reporter = Reporter(player, position, focus, layout, send)
        for analysis in player.analyze(position, Budget(stop=session.input_waiting, focus=focus), focus.interval):
            if focus.interval < math.inf and not (reporter.has_sent and session.input_waiting.is_set()):
                reporter.report(analysis)
        session.input_waiting.wait()

    return stream


def _genmove_analyze(session: Session, kata: bool, words: Sequence[str]) -> Stream:
    position, focus, layout = _parse_request(session.position, kata, words)
    player = session.player()

    def stream(send: Send) -> None:
        reporter = Reporter(player, position, focus, layout, send)
        watched = replace(focus, watcher=reporter.report) if focus.interval < math.inf else focus
        choice = session.play_own_move(position.to_move, watched)
        reporter.report(choice.analysis or _unrated(choice))
        send(f"play {format_choice(choice, position.height)}")

    return stream


def _unrated(choice: Choice) -> Analysis:
    """For an agent that gives only a move. Controllers expect a report before it."""
    even, move = Estimate(1, Winrate(0.5), Lead(0.0)), choice.move
    return Analysis(even, () if move is RESIGN else (Candidate(move, 1.0, even, (move,)),))


ANALYSIS["lz-analyze"] = lambda session, *words: _analyze(session, False, words)
ANALYSIS["kata-analyze"] = lambda session, *words: _analyze(session, True, words)
ANALYSIS["lz-genmove_analyze"] = lambda session, *words: _genmove_analyze(session, False, words)
ANALYSIS["kata-genmove_analyze"] = lambda session, *words: _genmove_analyze(session, True, words)


def _parse_request(position: "Position", kata: bool, words: Sequence[str]) -> tuple["Position", Focus, Layout]:
    if words and is_color(words[0]):
        position, words = position.with_to_move(parse_color(words[0])), words[1:]
    rest = iter(["interval", *words] if words and words[0].isdecimal() else words)
    numbers: dict[str, int] = {}
    shown: set[str] = set()
    restrictions: list[Restriction] = []
    for option in rest:
        if option in ("avoid", "allow"):
            restrictions.append(_parse_restriction(position, option, rest, restrictions))
        elif option in _COMMON_OPTIONS:
            numbers[option] = parse_count(_value_of(option, rest))
        elif kata and option in KATA_OPTIONS:
            shown = shown | {option} if parse_bool(_value_of(option, rest)) else shown - {option}
        else:
            raise BadSyntax(f"the options are {', '.join(_COMMON_OPTIONS + (KATA_OPTIONS if kata else ()))}")
    focus = Focus(
        restrictions=tuple(restrictions),
        least_candidates=min(numbers.get("minmoves", 0), position.width * position.height + 1),
        ownership=bool(shown & {"ownership", "ownershipStdev"}),
        candidate_ownership=bool(shown & {"movesOwnership", "movesOwnershipStdev"}),
        interval=numbers.get("interval", 0) / 100 or math.inf,
    )
    return position, focus, Layout(kata, frozenset(shown), numbers.get("maxmoves") or None)


def _parse_restriction(
    position: "Position", option: str, rest: Iterator[str], earlier: Sequence[Restriction]
) -> Restriction:
    color = parse_color(_value_of(option, rest))
    moves = frozenset(parse_move(word, position.height) for word in _value_of(option, rest).split(",") if word)
    depth, only = parse_count(_value_of(option, rest)), option == "allow"
    if not all(map(position.contains, moves)):
        raise BadSyntax(f"{option} names a point off the board")
    if depth < 1:
        raise BadSyntax(f"the depth of {option} must be at least 1")
    if any(other.color is color and (only or other.only) for other in earlier):
        raise BadSyntax("a colour with allow can have no other allow or avoid")
    if len(earlier) == _MOST_RESTRICTIONS:
        raise BadSyntax(f"avoid is over the limit of {_MOST_RESTRICTIONS} uses")
    return Restriction(color, moves, depth, only)


def _value_of(option: str, rest: Iterator[str]) -> str:
    if (word := next(rest, None)) is None:
        raise BadSyntax(f"{option} lacks a value")
    return word
