"""Ranks and levels, as people write them and as numbers on which 30k is 0, 1d is 30, and a unit is one stone."""

import math
import re
from typing import Annotated

from pydantic import AfterValidator

from gobot.settings import AnyCase

FULL, ADAPTIVE = "full", "adaptive"
_RANK = re.compile(r"([1-9][0-9]?) ?([kdp])")
_FIRST_DAN, _FIRST_PRO = 30, 37


def rank_number(rank: str) -> int:
    parts = _RANK.fullmatch(rank)
    if not parts:
        raise ValueError("expected a rank such as 10k, 3d or 9p")
    number = int(parts[1])
    return {"k": _FIRST_DAN - number, "d": _FIRST_DAN + number - 1, "p": _FIRST_PRO + number - 1}[parts[2]]


def rank_name(number: float) -> str:
    whole = max(0, math.floor(number))
    return f"{_FIRST_DAN - whole}k" if whole < _FIRST_DAN else f"{whole - _FIRST_DAN + 1}d"


def level_number(level: str) -> float:
    """An adaptive level is full strength until it is given an opponent."""
    return math.inf if level in (FULL, ADAPTIVE) else rank_number(level)


def _checked_rank(rank: str) -> str:
    rank_number(rank)
    return rank.replace(" ", "")


def _checked_level(level: str) -> str:
    if level in (FULL, ADAPTIVE):
        return level
    if not (_RANK.fullmatch(level) and level_number(LEVELS[0]) <= rank_number(level) <= level_number(LEVELS[-2])):
        raise ValueError(f"expected a rank from {LEVELS[0]} to {LEVELS[-2]}, {FULL} or {ADAPTIVE}")
    return level.replace(" ", "")


LEVELS = ("15k", "12k", "9k", "6k", "3k", "1d", "3d", FULL)
"""The steps that a menu offers. Any rank between them is a level too."""
FULL_RANK = rank_number("6d")
"""Where an adaptive level that keeps rising becomes full strength."""
Rank = Annotated[str, AnyCase, AfterValidator(_checked_rank)]
Level = Annotated[str, AnyCase, AfterValidator(_checked_level)]
