"""What another engine says besides its move: chat on stderr, and the analysis in a `genmove_analyze` reply."""

import math
import re
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from gobot.engine.agent import Analysis, Candidate, Choice, Estimate, Lead, Winrate
from gobot.engine.position import Position
from gobot.gtp.syntax import BadSyntax, parse_move

_CHAT = re.compile(r"(MALKOVICH|DISCUSSION|MAIN):\s*(\S.*)")
_MOVE = re.compile(r"[a-z][0-9]{1,2}|pass", re.IGNORECASE)
WINRATE_UNITS = {"kata-genmove_analyze": 1, "lz-genmove_analyze": 10_000}


class Remark(NamedTuple):
    text: str
    hidden: bool
    """From the opponent, until the game ends."""


@dataclass(frozen=True)
class SpokenChoice(Choice):
    remarks: tuple[Remark, ...] = ()


def remark_in(line: str) -> Remark | None:
    found = _CHAT.search(line)
    return Remark(found[2], found[1] == "MALKOVICH") if found else None


def analysis_in(line: str, position: Position, winrate_units: int) -> Analysis | None:
    """From one line of `info move ...` entries, with values for the side to move. None if it cannot be read."""
    try:
        candidates = [_candidate(entry.split(), position, winrate_units) for entry in line.split("info ")[1:]]
    except (BadSyntax, ValueError, LookupError):
        return None
    if not candidates:
        return None
    best, visits = candidates[0].estimate, sum(each.estimate.visits for each in candidates)
    return Analysis(Estimate(visits, best.winrate, best.lead), tuple(candidates))


def _candidate(words: list[str], position: Position, winrate_units: int) -> Candidate:
    def number(key: str) -> float:
        value = float(words[words.index(key) + 1]) if key in words else 0.0
        if not abs(value) < 2**31 or math.isnan(value):
            raise ValueError(key)
        return value

    sign, move = position.to_move.sign, parse_move(words[words.index("move") + 1], position.height)
    line = [parse_move(word, position.height) for word in takewhile(_MOVE.fullmatch, words[words.index("pv") + 1 :])]
    if "winrate" not in words or not all(map(position.contains, [move, *line])):
        raise ValueError("winrate")
    winrate = Winrate(0.5 + sign * (number("winrate") / winrate_units - 0.5))
    estimate = Estimate(int(number("visits")), winrate, Lead(sign * number("scoreLead")))
    return Candidate(move, number("prior") / winrate_units, estimate, tuple(line) or (move,))
