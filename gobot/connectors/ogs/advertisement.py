"""The `bot/config` message, which OGS relays to other users. It is built key by key so that nothing else leaks."""

from typing import Any

from gobot.connectors.ogs.clocks import ADVERTISED_SYSTEMS, PARTS, range_key
from gobot.connectors.ogs.filters import SPEEDS, BoardSizes, Speed, SystemName
from gobot.connectors.ogs.messages import User
from gobot.connectors.ogs.settings import OgsSettings

_ANY_TIME, _ANY_PERIODS = (0, 365 * 24 * 3600), (1, 300)


def advertisement(settings: OgsSettings, bot: User, accepting: bool) -> dict[str, Any]:
    accept, closed = settings.accept, not (accepting and settings.accept.enabled)
    systems = [system for system in ADVERTISED_SYSTEMS if system in accept.time_systems]
    any_handicap = accept.max_handicap != 0
    return {
        "_config_version": 2,
        "hidden": settings.hidden or closed,
        "bot_id": bot.id,
        "username": bot.username,
        "allowed_time_control_systems": systems,
        "allowed_board_sizes": _sizes(accept.board_sizes),
        **{f"allowed_{speed}_settings": _speed(settings, speed, systems) for speed in SPEEDS},
        "allow_ranked": accept.ranked,
        "allow_unranked": accept.unranked,
        "allowed_rank_range": list(accept.ranks),
        "allow_ranked_handicap": accept.ranked_handicap and any_handicap,
        "allow_unranked_handicap": accept.unranked_handicap and any_handicap,
        "allowed_komi_range": list(accept.komi),
        "decline_new_challenges": closed,
        "min_move_time": round(1000 * settings.min_move_seconds),
        "max_games_per_player": accept.max_games_per_player,
    }


def _sizes(sizes: BoardSizes) -> str | list[int]:
    everything = BoardSizes()
    if sizes.square_sides != everything.square_sides:
        return sizes.square_sides
    return "all" if sizes.squares is None else "square"


def _speed(settings: OgsSettings, speed: Speed, systems: list[SystemName]) -> dict[str, Any] | None:
    most = getattr(settings.accept.max_games, speed)
    if not most:
        return None
    clocks: dict[str, Any] = {
        system: {
            range_key(part): list(
                settings.clock_ranges(speed, system).get(name, _ANY_PERIODS if name == "periods" else _ANY_TIME)
            )
            for name, part in PARTS[system].items()
        }
        for system in systems
    }
    return {"concurrent_games": most, **clocks}
