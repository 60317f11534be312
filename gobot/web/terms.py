"""What a visitor may choose for a new game."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from gobot.agents.registry import NETWORK_KINDS
from gobot.engine.handicap import fixed_handicap, most_fixed_stones
from gobot.engine.position import Position, Setup
from gobot.engine.rules import DEFAULT_KOMI, DEFAULT_RULES_NAME, PRESETS, Scoring
from gobot.engine.values import Color
from gobot.scheduler.ranks import ADAPTIVE, FULL, LEVELS, Level, level_number
from gobot.settings import AnyCase, Settings
from gobot.web.opponents import ANALYST, Opponents
from gobot.web.pictures import RULE_LABELS, Json, as_letters

MOST_KOMI = 150
_TERRITORY_KOMI, _HANDICAP_KOMI = 6.5, 0.5
_USUAL_LEVEL = "9k"
_ABOUT = {
    "random": "Any legal move.",
    "minimax": "Reads every move a few plies deep.",
    "mcts": "Tree search with random playouts.",
    "policy": "The network's first thought, with no search.",
    "cnn-mcts": "Tree search guided by the network.",
    "qlearning": "What it has learnt by playing, on its own board size.",
    "gtp": "The engine that this daemon wraps.",
}


def _known_rules(name: str) -> str:
    if name not in PRESETS:
        raise ValueError(f"choose from {', '.join(PRESETS)}")
    return name


def _fixed_level(level: str) -> str:
    if level == ADAPTIVE:
        raise ValueError("the page does not know its visitors, so it cannot adapt to them")
    return level


class Terms(Settings):
    size: int = 9
    color: Annotated[Literal["black", "white", "random"], AnyCase] = "black"
    """The visitor's."""
    handicap: int = Field(0, ge=0)
    komi: float = Field(DEFAULT_KOMI, ge=-MOST_KOMI, le=MOST_KOMI, multiple_of=0.5)
    rules: Annotated[str, AnyCase, AfterValidator(_known_rules)] = DEFAULT_RULES_NAME
    kind: Annotated[str, AnyCase] = ANALYST
    level: Annotated[Level, AfterValidator(_fixed_level)] = _USUAL_LEVEL

    @property
    def has_level(self) -> bool:
        return self.kind in NETWORK_KINDS

    def start(self) -> Position:
        side = self.size
        stones = fixed_handicap(self.handicap, side, side) if self.handicap else ()
        first = Color.WHITE if stones else Color.BLACK
        return Position.start(Setup(side, side, PRESETS[self.rules], self.komi, stones, (), first, len(stones)))


def level_label(level: str) -> str:
    return "full strength" if level == FULL else level


def default_terms(opponents: Opponents) -> Terms:
    """Full strength would crush most newcomers, so only a rank in the config takes the place of the usual level."""
    agent = opponents.settings
    level = _USUAL_LEVEL if agent.level in (FULL, ADAPTIVE) else agent.level
    return Terms(size=opponents.first_size, kind=agent.kind, level=level)


def menu(opponents: Opponents) -> Json:
    defaults = default_terms(opponents)
    levels = sorted({*LEVELS, defaults.level}, key=level_number)
    return {
        "defaults": defaults.model_dump(),
        "agents": [
            {"kind": kind, "about": _ABOUT.get(kind, ""), "hasLevels": kind in NETWORK_KINDS}
            for kind in opponents.kinds
        ],
        "levels": [(level, level_label(level).capitalize()) for level in levels],
        "rules": [{"name": name, "label": label, "komi": _usual_komi(name)} for name, label in RULE_LABELS.items()],
        "handicaps": {side: _handicap_pictures(side) for side in opponents.board_sizes},
        "handicapKomi": _HANDICAP_KOMI,
        "mostKomi": MOST_KOMI,
    }


def _usual_komi(rules: str) -> float:
    return _TERRITORY_KOMI if PRESETS[rules].scoring is Scoring.TERRITORY else DEFAULT_KOMI


def _handicap_pictures(side: int) -> dict[int, str]:
    counts = (0, *range(2, most_fixed_stones(side, side) + 1))
    return {stones: as_letters(Terms(size=side, handicap=stones).start().grid) for stones in counts}
