"""OGS as a service of the daemon: it routes each event to the part that it concerns."""

import asyncio
import re
from typing import Any

from loguru import logger
from pydantic import SecretStr, ValidationError

from gobot.connectors.ogs.advertisement import advertisement
from gobot.connectors.ogs.challenger import Challenger
from gobot.connectors.ogs.lobby import Lobby
from gobot.connectors.ogs.matchmaking import Matchmaking
from gobot.connectors.ogs.messages import ActiveGame, GameId, OfferRejected, User
from gobot.connectors.ogs.roster import Roster
from gobot.connectors.ogs.session import Session, try_login
from gobot.connectors.ogs.settings import KEY_VARIABLE, OfferSettings, OgsSettings
from gobot.errors import GobotError
from gobot.services.service import Host, Service

_GAME_EVENT = re.compile(r"game/([0-9]{1,18})/(.+)")
_LAST_WORDS_SECONDS = 2.0
_RESIGNING_SECONDS = 10.0


class OgsConnector(Service[OgsSettings]):
    def __init__(self, settings: OgsSettings, host: Host) -> None:
        self._session = Session(settings, _key(settings), host)
        self._roster = Roster(self._session)
        self._lobby = Lobby(self._session, self._roster)
        self._challenger = Challenger(self._session, self._roster)
        self._matchmaking = Matchmaking(self._session, self._roster, self._challenger)

    @classmethod
    def validate(cls, settings: OgsSettings) -> None:
        _key(settings)
        settings.oauth_token()

    @classmethod
    async def check(cls, settings: OgsSettings) -> str:
        return f"Logged in to {settings.server} as {(await try_login(settings, _key(settings))).username}."

    async def vet(self, settings: OgsSettings) -> None:
        session = self._session
        for key in ("server", "username"):
            if getattr(settings, key) != getattr(session.settings, key):
                raise GobotError(f"changing ogs.{key} takes a restart")
        if (new_key := _key(settings)) != session.rest.key:
            account = await try_login(settings, new_key)
            if session.bot.id not in (0, account.id):
                raise GobotError("changing to another account's API key takes a restart")

    async def run(self) -> None:
        session = self._session
        try:
            await self._roster.recall()
            session.spawn(self._matchmaking.run())
            await session.stay_logged_in(self._on_event, self._on_connection_change)
        finally:
            for game in self._roster.games.values():
                game.leave()
            for task in session.tasks:
                task.cancel()

    async def reload(self, settings: OgsSettings) -> None:
        session = self._session
        session.settings, session.rest.key, session.rest.token = settings, _key(settings), settings.oauth_token()
        self._advertise()
        self._matchmaking.on_reload()

    def set_accepting(self, accepting: bool) -> None:
        self._lobby.open = self._challenger.open = accepting
        self._roster.wake()
        self._advertise()

    async def drain(self) -> None:
        roster = self._roster
        while True:
            await roster.until(lambda: roster.safe_to_stop)
            if link := self._session.link:
                # So that the last farewell has arrived, and a game that is only just starting has been heard of.
                flushed = self._session.spawn(link.round_trip())
                await asyncio.wait([flushed], timeout=_LAST_WORDS_SECONDS)
            if roster.safe_to_stop:
                return

    async def resign(self, game_id: str) -> None:
        game = self._roster.games[int(game_id)]
        game.resign()
        if not await self._roster.until(lambda: game.mirror.over, _RESIGNING_SECONDS):
            raise GobotError("OGS has not confirmed the resignation yet; it is sent again until it does")

    async def challenge(self, name: str, changes: dict[str, Any]) -> str:
        """Ask one bot for one game, on the terms of `matchmaking` if there are any."""
        configured = self._session.settings.matchmaking
        terms = {key: getattr(configured, key) for key in OfferSettings.model_fields} if configured else {}
        wish = OfferSettings(**terms).overridden(changes)
        if not self._session.link:
            raise GobotError("the daemon is not connected to OGS")
        bot = await self._challenger.find(name)
        game_id = await self._challenger.challenge(bot, wish)
        return f"{bot.username} accepted: {self._session.settings.server}/game/{game_id}"

    def _advertise(self) -> None:
        session = self._session
        session.post("bot/config", advertisement(session.settings, session.bot, self._lobby.open))

    def _on_connection_change(self) -> None:
        self._advertise()
        self._roster.on_connection_change()

    def _on_event(self, name: str, data: Any) -> None:
        try:
            if event := _GAME_EVENT.fullmatch(name):
                self._on_game_event(int(event[1]), event[2], data)
            elif name == "active_game":
                self._on_active_game(ActiveGame.model_validate(data))
            elif name == "notification" and isinstance(data, dict):
                self._on_notification(data)
            elif name == "active-bots":
                self._challenger.on_bots(data)
            elif name == "ERROR":
                logger.warning("OGS says {!a}.", str(data)[:200])
        except ValidationError:
            logger.warning("OGS sent a malformed {!a} event.", name[:60])
        except Exception:
            logger.exception("Handling the event {!a} failed.", name[:60])

    def _on_game_event(self, game_id: int, kind: str, data: Any) -> None:
        game = self._roster.games.get(game_id)
        if game is None and kind == "gamedata" and game_id == self._challenger.offered_game:
            game = self._roster.join(game_id)
        if game:
            game.on_event(kind, data)

    def _on_active_game(self, listing: ActiveGame) -> None:
        if listing.phase == "finished":
            self._roster.mark_ended(listing.id)
        elif game := self._roster.join(listing.id):
            game.on_listed(listing)

    def _on_notification(self, notification: dict[str, Any]) -> None:
        session, kind = self._session, notification.get("type")
        if kind == "challenge":
            self._lobby.on_challenge(notification)
            return
        if kind == "friendRequest" and session.settings.accept_friends:
            session.spawn(session.rest.befriend(User.model_validate(notification.get("user")).id))
            return
        if kind != "delete" and "id" in notification:
            session.post("notification/delete", {"notification_id": notification["id"]})
        if kind == "gameOfferRejected":
            self._challenger.on_rejected(OfferRejected.model_validate(notification))
        elif kind == "gameEnded" and "game_id" in notification:
            self._roster.mark_ended(GameId(id=notification["game_id"]).id)


def _key(settings: OgsSettings) -> SecretStr:
    if key := settings.api_key():
        return key
    raise GobotError(f"there is no API key for OGS: set {KEY_VARIABLE} or ogs.api_key_file")
