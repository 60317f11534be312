"""Which challenges to take, and what to tell the player who is refused."""

import math
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from gobot.connectors.ogs.clocks import PARTS, seconds_per_move, speed_of
from gobot.connectors.ogs.filters import AcceptSettings, Speed
from gobot.connectors.ogs.messages import Challenge
from gobot.connectors.ogs.settings import OgsSettings
from gobot.engine.values import MAX_SIDE, MIN_SIDE
from gobot.scheduler.ranks import rank_number

_MOST_AUTOMATIC_HANDICAP = 9
_EVEN_KOMI = {"japanese": 6.5, "korean": 6.5, "nz": 7.0}


class Decline(NamedTuple):
    code: str
    """OGS's clients put a sentence of their own for a code that they know, and show the message for any other."""
    message: str
    details: Mapping[str, Any] = {}


class Slot(NamedTuple):
    """A game's place under the limits."""

    speed: Speed
    opponent_id: int


def not_accepting(message: str = "I am not taking new games just now. Please try again later.") -> Decline:
    return Decline("not_accepting_new_challenges", message)


def describe(challenge: Challenge) -> str:
    size, control = f"{challenge.width}x{challenge.height}", challenge.time_control
    return f"{size} {speed_of(control)} {control.system}, {'ranked' if challenge.ranked else 'unranked'}"


def rank_is_within(rank: float, span: tuple[str, str]) -> bool:
    return rank_number(span[0]) <= min(max(math.floor(rank), 0), rank_number("9p")) <= rank_number(span[1])


def objection(challenge: Challenge, settings: OgsSettings, taken: Collection[Slot], games_today: int) -> Decline | None:
    """The first reason to refuse. `games_today` are those that the challenger has begun in the last 24 hours."""
    accept, sides = settings.accept, (challenge.width, challenge.height)
    if challenge.user.is_among(accept.block):
        return Decline("blacklisted", "My operator does not let me play you. Please choose another bot.")
    if challenge.rengo:
        return Decline("rengo_not_allowed", "I do not play rengo. Please offer a game for two.")
    if not MIN_SIDE <= min(sides) <= max(sides) <= MAX_SIDE:
        return Decline("board_size_not_allowed", f"Please choose a board with sides from {MIN_SIDE} to {MAX_SIDE}.")
    if challenge.handicap >= challenge.width * challenge.height:
        return Decline("handicap_not_allowed", "That handicap does not fit on the board. Please choose a smaller one.")
    if challenge.user.is_among(accept.allow):
        return None
    if not accept.enabled:
        return not_accepting()
    reasons = (
        *_about_the_board(challenge, accept),
        *_about_the_stakes(challenge, accept),
        *_about_the_clock(challenge, settings),
        *_about_the_limits(challenge, accept, taken, games_today),
    )
    return reasons[0] if reasons else None


def _about_the_board(challenge: Challenge, accept: AcceptSettings) -> Iterator[Decline]:
    width, height, sizes = challenge.width, challenge.height, accept.board_sizes
    if not sizes.allows(width, height):
        code, details = "board_size_not_allowed", {"width": width, "height": height}
        if sizes.squares is None:
            boards = "boards {} to {} wide and {} to {} high".format(*sizes.widths, *sizes.heights)
        else:
            code = code if width == height else "board_size_not_square"
            boards = ", ".join(f"{side}x{side}" for side in sizes.square_sides)
        yield Decline(code, f"I play {boards}.", details)
    rules = challenge.rules.lower()
    if rules not in accept.rules:
        yield Decline("rules_not_allowed", f"I play under these rules: {', '.join(accept.rules)}.")
    komi = challenge.komi
    if komi is None or challenge.handicap < 0:  # The server ignores a komi that comes with an automatic handicap.
        komi = _EVEN_KOMI.get(rules, 7.5) % (1 if challenge.handicap > 0 else math.inf)
    if not accept.komi[0] <= komi <= accept.komi[1]:
        message = "Please choose a komi from {:g} to {:g}.".format(*accept.komi)
        yield Decline("komi_out_of_range", message, {"allowed_komi_range": accept.komi})


def _about_the_stakes(challenge: Challenge, accept: AcceptSettings) -> Iterator[Decline]:
    kind, other = ("ranked", "unranked") if challenge.ranked else ("unranked", "ranked")
    if not getattr(accept, kind):
        yield Decline(f"{kind}_not_allowed", f"I play only {other} games.", {"ranked": challenge.ranked})
    most = accept.max_handicap if getattr(accept, f"{kind}_handicap") else 0
    stones = _MOST_AUTOMATIC_HANDICAP if challenge.handicap < 0 else challenge.handicap
    if most is not None and stones > most:
        wanted = f"a fixed handicap of at most {most}" if most else "no handicap"
        yield Decline("handicap_not_allowed", f"Please choose {wanted} for {kind} games.", {"handicap": stones})
    rank, exempt = challenge.user.rank, accept.any_rank_if_unranked and not challenge.ranked
    if rank is not None and not exempt and not rank_is_within(rank, accept.ranks):
        message = "I play opponents from {} to {}".format(*accept.ranks)
        message += " in ranked games. Please offer an unranked one." if accept.any_rank_if_unranked else "."
        yield Decline("player_rank_out_of_range", message, {"allowed_rank_range": accept.ranks})


def _about_the_clock(challenge: Challenge, settings: OgsSettings) -> Iterator[Decline]:
    accept, control, speed = settings.accept, challenge.time_control, speed_of(challenge.time_control)
    if control.system not in accept.time_systems:
        message = f"I play with these clocks: {', '.join(accept.time_systems)}."
        yield Decline("time_control_system_not_allowed", message, {"time_control_system": control.system})
    if not getattr(accept.max_games, speed):
        others = ", ".join(name for name, most in accept.max_games if most)
        yield Decline(f"{speed}_not_allowed", f"I do not play {speed} games{f', only {others}' if others else ''}.")
    for name, (least, most) in settings.clock_ranges(speed, control.system).items():
        part = PARTS[control.system][name]
        value = getattr(control, part.wire)
        if not least <= (math.inf if value is None else value) <= most:
            unit = "" if name in ("periods", "stones") else " seconds"
            message = f"In {speed} games, the {part.words} must be from {least:.10g} to {most:.10g}{unit}."
            details_key = "per_move_time" if name == "per_move" else part.wire
            yield Decline(part.code, message, {details_key: value, "range": [least, most]})
    if seconds_per_move(control, challenge.width * challenge.height) < accept.least_move_seconds:
        message = f"That clock is too fast. Please give me at least {accept.least_move_seconds:g} seconds a move."
        yield Decline("per_move_time_out_of_range", message)


def _about_the_limits(
    challenge: Challenge, accept: AcceptSettings, taken: Collection[Slot], games_today: int
) -> Iterator[Decline]:
    playing, most = sum(slot.opponent_id == challenge.user.id for slot in taken), accept.max_games_per_player
    if playing >= most:
        details = {"games_being_played": playing, "max_games_per_player": most}
        yield Decline("too_many_games_for_player", "Please finish your other game with me first.", details)
    if (quota := accept.daily_games_per_player) and games_today >= quota:
        message = f"I play each person at most {quota} times in 24 hours. Please come back tomorrow."
        yield Decline("daily_quota_reached", message)
    speed = speed_of(challenge.time_control)
    playing, most = sum(slot.speed == speed for slot in taken), getattr(accept.max_games, speed)
    if playing >= most:
        message = f"I am playing all the {speed} games I can. Please try again later."
        yield Decline(f"too_many_{speed}_games", message, {"count": playing, "allowed": most})
