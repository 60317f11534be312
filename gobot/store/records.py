"""What is kept of a game, on whichever server it was played."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from gobot.engine.agent import Lead, Winrate
from gobot.engine.position import Position
from gobot.engine.sgf import format_sgf
from gobot.engine.values import Color

Outcome = Literal["won", "lost", "drawn", "void"]


@dataclass(frozen=True)
class Pairing:
    """Who plays whom, and where. `server` and `game_id` together name the game."""

    server: str
    game_id: str
    bot_color: Color
    bot_name: str
    opponent: str
    opponent_id: str = ""
    """Where the server has one that outlasts a change of name."""
    opponent_rank: float | None = None
    speed: str = "live"
    ranked: bool = False
    level: str = ""
    """The level that the bot played at, if it was given one for this game."""
    started: float = field(default_factory=time.time)

    @property
    def is_live(self) -> bool:
        return self.speed != "correspondence"

    def name_of(self, color: Color) -> str:
        return self.bot_name if color is self.bot_color else self.opponent

    def outcome(self, result: str) -> Outcome:
        """For the bot, from a result as SGF writes it: B+R, W+3.5, 0 or Void."""
        if result[1:2] == "+":
            return "won" if result[0] == self.bot_color.letter else "lost"
        return "drawn" if result == "0" else "void"


class Appraisal(NamedTuple):
    """What the bot made of the position after `move_number` moves."""

    move_number: int
    winrate: Winrate
    lead: Lead
    visits: int


@dataclass(frozen=True)
class StoredGame:
    number: int
    """Unique across servers."""
    pairing: Pairing
    width: int
    height: int
    moves: int
    result: str
    """Empty while the game is under way."""
    ended: float | None

    @property
    def outcome(self) -> Outcome:
        return self.pairing.outcome(self.result)


class Tally(NamedTuple):
    server: str
    opponent: str
    games: int
    won: int
    lost: int
    last_played: float


def record_as_sgf(pairing: Pairing, position: Position, result: str, appraisals: Sequence[Appraisal]) -> str:
    info = {
        "PB": pairing.name_of(Color.BLACK),
        "PW": pairing.name_of(Color.WHITE),
        "RE": result,
        "DT": f"{datetime.fromtimestamp(pairing.started, UTC):%Y-%m-%d}",
        "PC": pairing.server,
        "GN": pairing.game_id,
    }
    return format_sgf(position, info, {each.move_number + 1: _note(each) for each in appraisals})


def _note(appraisal: Appraisal) -> dict[str, str]:
    """On the move that the bot then chose. SBKV is the property from which Sabaki draws its graph."""
    winrate, lead = appraisal.winrate.black, appraisal.lead.black
    return {
        "C": f"Black wins {winrate:.1%}, lead {lead:+.1f}, {appraisal.visits} visits",
        "SBKV": f"{100 * winrate:.2f}",
    }
