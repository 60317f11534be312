"""The terms of a challenge to another bot, fitted to what that bot advertises."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from gobot.connectors.ogs.clocks import ADVERTISED_SYSTEMS, PARTS, range_key, seconds_per_move, time_control
from gobot.connectors.ogs.filters import Speed, SystemName
from gobot.connectors.ogs.messages import Bot, BotConfig, TimeControlMessage
from gobot.connectors.ogs.settings import OfferedClock, OfferSettings
from gobot.engine.clock import Clock
from gobot.engine.values import MAX_SIDE, MIN_SIDE, USUAL_SIDES
from gobot.errors import GobotError

_SECONDS_PER_MOVE: dict[Speed, float] = {"blitz": 10, "rapid": 20, "live": 3600, "correspondence": math.inf}
"""The slowest clock of each speed."""
_SPAN = TypeAdapter(tuple[float, float])


class NoCommonTerms(GobotError):
    pass


class Offer(NamedTuple):
    side: int
    speed: Speed
    summary: str
    body: dict[str, Any]

    @property
    def clock(self) -> Clock:
        return time_control(TimeControlMessage.model_validate(self.body["game"]["time_control_parameters"])).start()


def fitted_offer(wish: OfferSettings, bot: Bot) -> Offer:
    """The terms nearest to `wish` that `bot` should take. A game is never made ranked, or slowed to correspondence."""
    config = bot.config if bot.config and bot.config.version else BotConfig()
    if config.decline_new_challenges:
        raise NoCommonTerms(f"{bot.username} is not taking challenges")
    side = _side(wish.board_size, config, bot)
    ranked = wish.ranked and config.allow_ranked and side in USUAL_SIDES
    if not (ranked or config.allow_unranked):
        raise NoCommonTerms(f"{bot.username} plays only ranked games")
    clock = next(_clocks(wish.time_control, side, config), None)
    if clock is None:
        raise NoCommonTerms(f"{bot.username} takes no clock of a speed near the one offered")
    handicap = wish.handicap if (config.allow_ranked_handicap if ranked else config.allow_unranked_handicap) else 0
    komi: dict[str, Any] = {"komi_auto": "automatic"}
    if wish.komi is not None and not ranked:
        least, most = config.allowed_komi_range or (wish.komi, wish.komi)
        komi = {"komi_auto": "custom", "komi": min(max(wish.komi, least), most)}
    game = {
        "name": "Bot match",
        "rules": wish.rules,
        "ranked": ranked,
        "width": side,
        "height": side,
        "handicap": handicap,
        **komi,
        **dict.fromkeys(("disable_analysis", "private", "pause_on_weekends", "rengo"), False),
        "initial_state": None,
        "time_control": clock["system"],
        "time_control_parameters": clock,
    }
    summary = f"{side}x{side} {clock['speed']} {clock['system']}, {'ranked' if ranked else 'unranked'}"
    body = {"challenger_color": wish.color, "min_ranking": -1000, "max_ranking": 1000, "game": game}
    return Offer(side, clock["speed"], summary, body)


def _side(wanted: int, config: BotConfig, bot: Bot) -> int:
    sizes = config.allowed_board_sizes
    if isinstance(sizes, dict):
        spans = [_span(sizes.get(key)) for key in ("width_range", "height_range")]
        sizes = [side for side in range(MAX_SIDE + 1) if all(least <= side <= most for least, most in spans)] or [-1]
    listed = sizes if isinstance(sizes, list) else [sizes]
    if any(word in listed for word in ("all", "square", None)) or listed == [0]:
        return wanted
    sides = [side for side in range(MIN_SIDE, MAX_SIDE + 1) if side in listed]
    if not sides:
        raise NoCommonTerms(f"{bot.username} plays no square board")
    return min(sides, key=lambda side: (side != wanted, side not in USUAL_SIDES, abs(side - wanted)))


def _clocks(wish: OfferedClock, side: int, config: BotConfig) -> Iterator[dict[str, Any]]:
    """The best first: the wished system before others, and then whichever changes its numbers least."""
    own = _parameters(wish, wish.system, "live", {})
    seconds = seconds_per_move(TimeControlMessage.model_validate(own), side * side)
    natural = next(speed for speed, slowest in _SECONDS_PER_MOVE.items() if seconds <= slowest)
    if not config.version:
        yield own | {"speed": natural}
        return
    speeds: list[Speed] = ["correspondence"] if natural == "correspondence" else [natural, "rapid", "live", "blitz"]
    for system in dict.fromkeys([wish.system, *ADVERTISED_SYSTEMS]):
        if system not in (config.allowed_time_control_systems or ADVERTISED_SYSTEMS):
            continue
        fitted = []
        for speed in speeds:
            # Version 1 counts rapid as live.
            limits = getattr(
                config, f"allowed_{'live' if config.version == 1 and speed == 'rapid' else speed}_settings"
            )
            if limits and limits.get("concurrent_games", 1) and isinstance(ranges := limits.get(system), dict):
                if config.version == 1 and system == "fischer":
                    ranges = ranges | {"initial_time_range": ranges.get("max_time_range")}
                fitted.append(_parameters(wish, system, speed, ranges))
        unchanged = _parameters(wish, system, "live", {})
        wires = [part.wire for part in PARTS[system].values()]
        yield from sorted(fitted, key=lambda clock: sum(abs(clock[wire] - unchanged[wire]) for wire in wires))


def _parameters(wish: OfferedClock, system: SystemName, speed: Speed, ranges: dict[str, Any]) -> dict[str, Any]:
    clock: dict[str, Any] = {"system": system, "time_control": system, "speed": speed, "pause_on_weekends": False}
    for name, part in PARTS[system].items():
        least, most = _span(ranges.get(range_key(part)))
        wanted = max(wish.max, clock["initial_time"]) if name == "max" else getattr(wish, name)
        value = min(max(wanted, least), most)
        clock[part.wire] = int(value) if value == int(value) else value
    if system == "fischer":
        clock["initial_time"] = min(clock["initial_time"], clock["max_time"])
    return clock


def _span(advertised: Any) -> tuple[float, float]:
    try:
        least, most = _SPAN.validate_python(advertised)
    except ValidationError:
        return 0, math.inf
    return (least, most) if math.isfinite(least) and least <= most else (0, math.inf)
