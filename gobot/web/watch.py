"""What the bot is doing on the servers, as a feed of whatever has changed."""

import asyncio
import math
import time
from collections.abc import Iterator
from urllib.parse import quote

from gobot.engine.clock import Clock, TimeSystem
from gobot.engine.values import Color
from gobot.redaction import redacted
from gobot.scheduler.ranks import rank_name
from gobot.services.activity import Connection, LiveGame
from gobot.services.service import Host
from gobot.web.channel import Events, Following
from gobot.web.lobby import Lobby
from gobot.web.opponents import Opponents
from gobot.web.pictures import Json, describe_terms, index_of, last_turn, named, picture

BOARDS_PER_PAGE = 24
_TICK_SECONDS, _SHORT_SECONDS = 0.25, 10
_NOTES = {"paused": "paused", "scoring": "counting"}


class Watch:
    """It looks at intervals, so that however many people watch, a move on a server costs nothing extra."""

    def __init__(self, host: Host, lobby: Lobby, opponents: Opponents) -> None:
        self._host, self._lobby, self._opponents = host, lobby, opponents
        self._games: dict[str, LiveGame] = {}
        self._cards: dict[str, Json] = {}
        self._overview: Json = {}
        self._looked = -math.inf

    async def feed(self, following: Following) -> Events:
        sent: Json = {}
        sent_cards: dict[str, Json] = {}
        while True:
            self._look()
            order = self._order(following)
            cards = {game_id: self._card(game_id) for game_id in order["ids"]}
            latest = {"order": order} | ({} if following.id else self._overview)
            changes = {game_id: dict(_changes(sent_cards.get(game_id, {}), card)) for game_id, card in cards.items()}
            for event in _changes(sent, latest):
                yield event
            if any(changes.values()):
                yield "games", {game_id: changed for game_id, changed in changes.items() if changed}
            sent, sent_cards = latest, cards
            await asyncio.sleep(_TICK_SECONDS)

    def _look(self) -> None:
        if time.monotonic() - self._looked < _TICK_SECONDS:
            return
        activity, load = self._host.activity, self._host.scheduler.load
        games = sorted(activity.games.values(), key=lambda game: game.pairing.speed == "correspondence")
        self._games = {f"{game.pairing.server}-{quote(game.pairing.game_id, safe='')}": game for game in games}
        status = {
            "servers": [_server(connection, activity.state) for connection in activity.connections.values()],
            "games": len(games),
            "pageGames": len(self._lobby.open_games),
            "thinking": load.thinking,
            "waiting": load.waiting,
            "visitsPerSecond": round(load.visits_per_second),
            "agent": self._opponents.settings.kind,
        }
        challenges = [
            {
                "time": note.at,
                "server": note.server,
                "player": note.player,
                "terms": note.terms,
                "outgoing": note.outgoing,
                "refusal": note.refusal and redacted(note.refusal),
            }
            for note in reversed(activity.challenges)
        ]
        self._overview, self._cards, self._looked = {"status": status, "challenges": challenges}, {}, time.monotonic()

    def _order(self, following: Following) -> Json:
        if following.id:
            return {"ids": [following.id] if following.id in self._games else []}
        page = min(following.page, max(0, len(self._games) - 1) // BOARDS_PER_PAGE)
        ids = list(self._games)[page * BOARDS_PER_PAGE :]
        return {"ids": ids[:BOARDS_PER_PAGE], "page": page, "more": len(ids) > BOARDS_PER_PAGE}

    def _card(self, game_id: str) -> Json:
        if game_id not in self._cards:
            self._cards[game_id] = describe_game(self._games[game_id])
        return self._cards[game_id]


def describe_game(game: LiveGame) -> Json:
    pairing, position = game.pairing, game.position
    rank = "" if pairing.opponent_rank is None else rank_name(pairing.opponent_rank)
    estimate = game.analysis and game.analysis.estimate
    return {
        "board": picture(position) | {"last": (last_turn(position) or {}).get("at"), "moves": position.move_count},
        "players": {
            named(color): {"name": pairing.name_of(color), "detail": "bot" if color is pairing.bot_color else rank}
            for color in Color
        },
        "clocks": {named(color): clock_face(game.clock(color)) for color in Color},
        "bot": named(pairing.bot_color),
        "toMove": named(position.to_move),
        "outlook": estimate
        and {"winrate": estimate.winrate.black, "lead": estimate.lead.black, "visits": estimate.visits},
        "line": _expected_line(game),
        "terms": f"{pairing.server.upper()} · {describe_terms(position)}",
        "note": _NOTES.get(game.phase),
    }


def clock_face(clock: Clock) -> Json:
    control = clock.control
    if control.system is TimeSystem.NONE:
        return {"time": "", "overtime": "no clock", "short": False}
    in_overtime = clock.main <= 0 < clock.periods
    period = _duration(control.period, brief=True)
    overtime = {
        TimeSystem.FISCHER: f"+{_duration(control.increment, brief=True)}",
        TimeSystem.BYOYOMI: f"{clock.periods}\N{MULTIPLICATION SIGN}{period}",
        TimeSystem.CANADIAN: f"{clock.stones} to play" if in_overtime else f"{period}/{control.stones}",
    }.get(control.system, "")
    left = clock.period if in_overtime else clock.main
    return {"time": _duration(left), "overtime": overtime, "short": clock.until_loss < _SHORT_SECONDS}


def _duration(seconds: float, brief: bool = False) -> str:
    minutes, seconds = divmod(math.ceil(max(0, seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if hours or days or brief:
        parts = [
            f"{amount}{unit}" for amount, unit in zip((days, hours, minutes, seconds), "dhms", strict=True) if amount
        ]
        return " ".join(parts[:2]) or "0s"
    return f"{minutes}:{seconds:02}"


def _expected_line(game: LiveGame) -> Json | None:
    """What is left of the line that the game has followed since the bot last thought, if it has followed one."""
    position = game.position
    if game.analysis is None or game.analysed_moves > position.move_count:
        return None
    played = tuple(move for _, move in position.turns[game.analysed_moves :])
    for candidate in game.analysis.candidates:
        if candidate.line[: len(played)] == played and (rest := candidate.line[len(played) :]):
            mover = position.to_move
            return {"color": named(mover), "moves": [index_of(move, position) for move in rest]}
    return None


def _server(connection: Connection, state: str) -> Json:
    up = connection.state == "connected"
    return {
        "name": connection.server.upper(),
        "state": connection.state.capitalize(),
        "note": " · ".join(filter(None, (redacted(connection.detail), state if up else ""))),
        "up": up,
    }


def _changes(before: Json, after: Json) -> Iterator[tuple[str, object]]:
    return ((key, value) for key, value in after.items() if key not in before or before[key] != value)
