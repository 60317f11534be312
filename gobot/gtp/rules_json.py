"""Rule sets as KataGo's GTP extensions spell them."""

import json
from dataclasses import replace
from typing import Any

from gobot.engine.rules import PRESETS, HandicapBonus, Ko, Rules, Scoring, Tax, rules_named
from gobot.gtp.syntax import Failure

_BOOLEANS = {"TRUE": True, "FALSE": False}
_KEYS: dict[str, tuple[str, dict[str, Any]]] = {
    "friendlyPassOk": ("friendly_pass", _BOOLEANS),
    "hasButton": ("button", _BOOLEANS),
    "ko": ("ko", dict(Ko.__members__)),
    "scoring": ("scoring", dict(Scoring.__members__)),
    "suicide": ("suicide", _BOOLEANS),
    "tax": ("tax", dict(Tax.__members__)),
    "whiteHandicapBonus": ("handicap_bonus", {bonus.value: bonus for bonus in HandicapBonus}),
}
_LONGEST_JSON = 1000


def format_rules(rules: Rules) -> str:
    spelt: dict[str, object] = {}
    for key, (field, choices) in _KEYS.items():
        value = getattr(rules, field)
        spelt[key] = value if choices is _BOOLEANS else next(word for word in choices if choices[word] is value)
    return json.dumps(spelt, separators=(",", ":"))


def parse_rules(text: str) -> Rules:
    """A preset's name, or a JSON object whose missing keys are Tromp-Taylor's, as in KataGo."""
    if not text.startswith("{"):
        return rules_named(text)
    try:
        given = json.loads(text[:_LONGEST_JSON])
    except (ValueError, RecursionError):
        raise Failure("the rules are not valid JSON") from None
    return with_changes(PRESETS["tromp-taylor"], given)


def with_changes(rules: Rules, given: dict[str, object]) -> Rules:
    for key, word in given.items():
        if key not in _KEYS:
            raise Failure(f"unknown rule {key[:40]!a}: choose from {', '.join(_KEYS)}")
        field, choices = _KEYS[key]
        if str(word).upper() not in choices:
            raise Failure(f"{key} must be one of {', '.join(choices)}")
        rules = replace(rules, **{field: choices[str(word).upper()]})
    if rules.button and rules.scoring is not Scoring.AREA:
        raise Failure("the button needs area scoring")
    return rules
