"""What the records say of an opponent: the level that gives them an even game, and their habits.

Both are worked out afresh from the stored games, so a restart loses nothing and there is no other state to keep.
"""

import asyncio
import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from loguru import logger

from gobot.engine.agent import Opponent
from gobot.engine.habits import Habits
from gobot.engine.sgf import BadRecord, parse_sgf
from gobot.errors import GobotError
from gobot.scheduler.ranks import ADAPTIVE, FULL, FULL_RANK, LEVELS, level_number
from gobot.store.games import Store
from gobot.store.records import Pairing

_WEAKEST, _STRONGEST = level_number(LEVELS[0]), FULL_RANK
_LOG_ODDS_PER_RANK = 0.45
_SPREAD_OF_ANYONE, _SPREAD_OF_A_RANKED_PLAYER, _DRIFT_PER_GAME = 7.0, 5.0, 0.35
_GAMES_FOR_HABITS = 30


def level_in_force(setting: str | None, ranked: bool) -> str:
    """For `Pairing.level`. A rank that was earned against a bot which adapts would mean nothing."""
    return FULL if setting == ADAPTIVE and ranked else setting or ""


def as_stranger(pairing: Pairing) -> Opponent:
    """The opponent in `pairing`, with the level that they get where nothing is known of them."""
    if pairing.level == ADAPTIVE:
        return Opponent(pairing.opponent, pairing.opponent_rank, even_level(pairing.opponent_rank, ()))
    return Opponent(pairing.opponent, pairing.opponent_rank, level_number(pairing.level) if pairing.level else None)


async def recognise(store: Store, pairing: Pairing, wants_habits: bool) -> Opponent:
    """It never raises: without the records, they are a stranger."""
    if pairing.level == ADAPTIVE or wants_habits:
        try:
            return await asyncio.to_thread(_from_records, store, pairing, wants_habits)
        except GobotError as error:
            logger.warning("The past games of {!a} cannot be read: {}", pairing.opponent, error)
    return as_stranger(pairing)


def even_level(first_rank: float | None, bot_won: Iterable[bool]) -> float:
    """A Kalman filter on the player's strength, given that each game was played at the level that it then gave."""
    mean = (_WEAKEST + _STRONGEST) / 2 if first_rank is None else min(max(first_rank, _WEAKEST), _STRONGEST)
    variance = (_SPREAD_OF_ANYONE if first_rank is None else _SPREAD_OF_A_RANKED_PLAYER) ** 2
    for won in bot_won:
        step = variance * _LOG_ODDS_PER_RANK / 2 / math.sqrt(1 + math.pi / 8 * _LOG_ODDS_PER_RANK**2 * variance)
        mean = min(max(mean - step if won else mean + step, _WEAKEST), _STRONGEST)
        variance += _DRIFT_PER_GAME**2 - step**2
    return mean


def _from_records(store: Store, pairing: Pairing, wants_habits: bool) -> Opponent:
    opponent, by_name = as_stranger(pairing), store.games(pairing.server, pairing.opponent, limit=None)
    games = [game for game in reversed(by_name) if game.pairing.opponent_id == pairing.opponent_id]
    if adapted := [game for game in games if game.pairing.level == ADAPTIVE == pairing.level]:
        # A game lost to the clock or to a disconnection says nothing of strength.
        outcomes = [game.pairing.outcome(game.result) for game in adapted if not game.result.endswith(("+T", "+F"))]
        wins = [outcome == "won" for outcome in outcomes if outcome in ("won", "lost")]
        opponent = replace(opponent, level=even_level(adapted[0].pairing.opponent_rank, wins))
    if wants_habits and games:
        opponent = replace(opponent, habits=(habits := Habits()))
        for game in games[-_GAMES_FOR_HABITS:]:
            with suppress(BadRecord):
                habits.learn(parse_sgf(store.sgf(game.number)).position, game.pairing.bot_color.opponent)
    return opponent
