"""Rule sets, and the names they go by."""

from dataclasses import dataclass, replace
from enum import Enum, IntEnum

from gobot.errors import GobotError


class Ko(IntEnum):
    SIMPLE = 0
    POSITIONAL = 1
    SITUATIONAL = 2


class Scoring(IntEnum):
    AREA = 0
    TERRITORY = 1


class Tax(IntEnum):
    """What is left out of the count: nothing, eyes in seki, or those and two points for each group."""

    NONE = 0
    SEKI = 1
    ALL = 2


class HandicapBonus(Enum):
    ZERO = "0"
    N = "N"
    N_MINUS_ONE = "N-1"


@dataclass(frozen=True)
class Rules:
    ko: Ko = Ko.POSITIONAL
    scoring: Scoring = Scoring.AREA
    suicide: bool = False
    """Whether a chain of two or more stones may take its own last liberty. A lone stone never may."""
    tax: Tax = Tax.NONE
    handicap_bonus: HandicapBonus = HandicapBonus.N
    button: bool = False
    """The first pass earns half a point and does not help to end the game."""
    friendly_pass: bool = True
    """Dead stones are lifted after the game, so they need not be captured."""

    def compensation(self, handicap: int) -> int:
        """The points that White receives for Black's handicap stones."""
        if self.handicap_bonus is HandicapBonus.ZERO:
            return 0
        return handicap if self.handicap_bonus is HandicapBonus.N else max(0, handicap - 1)

    @property
    def name(self) -> str | None:
        return next((name for name, rules in PRESETS.items() if rules == self), None)


DEFAULT_RULES_NAME = "chinese-ogs"
DEFAULT_RULES = Rules()
DEFAULT_KOMI = 7.5

_JAPANESE = Rules(Ko.SIMPLE, Scoring.TERRITORY, tax=Tax.SEKI, handicap_bonus=HandicapBonus.ZERO)
_AGA = Rules(Ko.SITUATIONAL, handicap_bonus=HandicapBonus.N_MINUS_ONE)
PRESETS = {
    DEFAULT_RULES_NAME: DEFAULT_RULES,
    "chinese-kgs": DEFAULT_RULES,
    "chinese": Rules(Ko.SIMPLE),
    "japanese": _JAPANESE,
    "korean": _JAPANESE,
    "aga": _AGA,
    "bga": _AGA,
    "aga-button": replace(_AGA, button=True),
    "new-zealand": Rules(Ko.SITUATIONAL, suicide=True, handicap_bonus=HandicapBonus.ZERO),
    "tromp-taylor": Rules(suicide=True, handicap_bonus=HandicapBonus.ZERO, friendly_pass=False),
    "stone-scoring": Rules(Ko.SIMPLE, tax=Tax.ALL, handicap_bonus=HandicapBonus.ZERO),
}
_SHORT_NAMES = {"nz": "new-zealand", "jp": "japanese", "cn": "chinese", "tt": "tromp-taylor"}


def rules_named(name: str) -> Rules:
    key = "-".join(name.lower().replace("_", " ").split())
    try:
        return PRESETS[_SHORT_NAMES.get(key, key)]
    except KeyError:
        raise GobotError(f"unknown rules {name[:40]!r}: choose from {', '.join(PRESETS)}") from None
