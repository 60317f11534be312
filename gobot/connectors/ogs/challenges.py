"""Which challenges to take, and how that is advertised."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

from gobot.connectors.ogs.messages import Challenge, TimeControlMessage
from gobot.connectors.ogs.settings import SPEEDS, AcceptSettings, OgsSettings
from gobot.engine.values import MAX_SIDE, MIN_SIDE
from gobot.scheduler.ranks import rank_number

_ANY_TIME = [0, 365 * 24 * 3600]
_ANY_CLOCK = {
    "simple": {"per_move_time_range": _ANY_TIME},
    "byoyomi": {"main_time_range": _ANY_TIME, "period_time_range": _ANY_TIME, "periods_range": [1, 300]},
    "fischer": {"initial_time_range": _ANY_TIME, "max_time_range": _ANY_TIME, "time_increment_range": _ANY_TIME},
}


class Decline(NamedTuple):
    code: str
    """OGS's clients translate the codes that they know, and show the message for others."""
    message: str


class Slot(NamedTuple):
    """A game's place under the limits."""

    speed: str
    opponent_id: int


def speed_of(time_control: TimeControlMessage) -> str:
    return time_control.speed if time_control.speed in SPEEDS else "live"


def objection(challenge: Challenge, accept: AcceptSettings, taken: Collection[Slot]) -> Decline | None:
    sides, speed = (challenge.width, challenge.height), speed_of(challenge.time_control)
    if challenge.rengo:
        return Decline("rengo_not_allowed", "I do not play rengo.")
    if accept.board_sizes is None:
        if not MIN_SIDE <= min(sides) <= max(sides) <= MAX_SIDE:
            return Decline("board_size_not_allowed", f"I play boards with sides from {MIN_SIDE} to {MAX_SIDE}.")
    elif challenge.width != challenge.height or challenge.width not in accept.board_sizes:
        code = "board_size_not_allowed" if challenge.width == challenge.height else "board_size_not_square"
        return Decline(code, f"I play {', '.join(f'{side}x{side}' for side in accept.board_sizes)}.")
    if challenge.time_control.system not in accept.time_systems:
        return Decline(
            "time_control_system_not_allowed", f"I play with these clocks: {', '.join(accept.time_systems)}."
        )
    weakest, strongest = map(rank_number, accept.ranks)
    rank = challenge.user.rank
    if rank is not None and not weakest <= min(max(math.floor(rank), 0), rank_number("9p")) <= strongest:
        return Decline("player_rank_out_of_range", "I play opponents from {} to {}.".format(*accept.ranks))
    most = getattr(accept.max_games, speed)
    if most == 0:
        return Decline(f"{speed}_not_allowed", f"I do not play {speed} games.")
    if sum(slot.opponent_id == challenge.user.id for slot in taken) >= accept.max_games_per_player:
        return Decline("too_many_games_for_player", "Please finish your other game with me first.")
    if sum(slot.speed == speed for slot in taken) >= most:
        return Decline(f"too_many_{speed}_games", f"I am playing all the {speed} games I can. Please try again later.")
    return None


def advertisement(settings: OgsSettings, bot_id: int) -> dict[str, Any]:
    """The `bot/config` message, which OGS relays to other users. It is built key by key so that nothing else leaks."""
    accept = settings.accept
    clocks = {system: ranges for system, ranges in _ANY_CLOCK.items() if system in accept.time_systems}
    return {
        "_config_version": 2,
        "hidden": False,
        "bot_id": bot_id,
        "username": settings.username,
        "allowed_time_control_systems": list(clocks),
        "allowed_board_sizes": "all" if accept.board_sizes is None else list(accept.board_sizes),
        **{
            f"allowed_{speed}_settings": {"concurrent_games": most, **clocks} if most else None
            for speed, most in accept.max_games
        },
        "allow_ranked": True,
        "allow_unranked": True,
        "allowed_rank_range": list(accept.ranks),
        "allow_ranked_handicap": True,
        "allow_unranked_handicap": True,
        "allowed_komi_range": [-999, 999],
        "decline_new_challenges": False,
        "min_move_time": round(1000 * settings.min_move_seconds),
        "max_games_per_player": accept.max_games_per_player,
    }
