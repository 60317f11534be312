"""Challenges other bots, with one offer open at a time."""

import asyncio
import contextlib
import time
from collections import deque
from typing import Any

from loguru import logger
from pydantic import ValidationError

from gobot.connectors.ogs.challenges import Slot
from gobot.connectors.ogs.messages import Bot, OfferCreated, OfferRejected
from gobot.connectors.ogs.offers import Offer, fitted_offer
from gobot.connectors.ogs.rest import RestFailure
from gobot.connectors.ogs.roster import Roster
from gobot.connectors.ogs.session import SERVER, Session, overhear
from gobot.connectors.ogs.settings import TOKEN_VARIABLE, OfferSettings
from gobot.engine.position import Position
from gobot.errors import GobotError
from gobot.services.activity import ChallengeNote

KEEPALIVE_SECONDS = 1.0
_GUEST_SECONDS, _LIST_SECONDS = 3.0, 300.0


class NotAllowed(GobotError):
    """OGS does not let this credential make challenges."""


class Challenger:
    def __init__(self, session: Session, roster: Roster) -> None:
        self.open = True
        self.offered_game: int | None = None
        self._session, self._roster = session, roster
        self._bots: list[Bot] = []
        self._bots_good_until = 0.0
        self._rejections: deque[OfferRejected] = deque(maxlen=20)
        self._turn = asyncio.Lock()

    def on_bots(self, listing: Any) -> None:
        if isinstance(listing, dict):
            self._bots, self._bots_good_until = _valid_bots(listing.values()), time.monotonic() + _LIST_SECONDS

    def on_rejected(self, rejection: OfferRejected) -> None:
        self._rejections.append(rejection)
        self._roster.wake()

    async def bots(self) -> list[Bot]:
        """Those that are online. If the bot's own connection has not been told lately, a guest's is."""
        if time.monotonic() > self._bots_good_until:
            self._bots_good_until = time.monotonic() + _LIST_SECONDS
            self.on_bots(await overhear(self._session.settings, "active-bots", _GUEST_SECONDS))
        return [bot for bot in self._bots if bot.id != self._session.bot.id]

    async def find(self, name: str) -> Bot:
        """By name or id. A bot that hides from the list is looked up among all players."""
        if self._session.bot.is_among([name]):
            raise GobotError("a bot cannot challenge itself")
        found = [bot for bot in await self.bots() if bot.is_among([name])]
        if not found and name.isdecimal():
            return Bot(id=int(name), username=name)
        if not found:
            with contextlib.suppress(RestFailure, TypeError, KeyError):
                players = (await self._session.rest.players_named(name))["results"]
                bots = _valid_bots(each for each in players if "bot" in each["ui_class"].split())
                found = [bot for bot in bots if bot.is_among([name])]
        if not found:
            raise GobotError(f"there is no bot named {name!a} on the server")
        return found[0]

    async def challenge(self, bot: Bot, wish: OfferSettings) -> int:
        """The id of the game, once it has begun. Raises GobotError with the reason if it does not."""
        offer, scheduler = fitted_offer(wish, bot), self._session.host.scheduler
        await scheduler.prepare(offer.side, offer.side)
        async with self._turn, scheduler.room_for(bot.username, Position.empty(offer.side), offer.clock) as free:
            if not free:
                raise GobotError("every engine is on a move that so fast a game could not wait for")
            if not (self.open and self._session.link):
                raise GobotError("not connected to OGS" if self.open else "the daemon is not taking new games")
            if not self.has_room(bot, offer):
                raise GobotError(f"a {offer.speed} game with {bot.username} would pass the limits in ogs.accept")
            refusal = None
            try:
                with self._roster.reserving("offer", Slot(offer.speed, bot.id)):
                    game_id = await self._offer(bot, offer, wish.timeout_seconds)
            except GobotError as error:
                refusal = str(error)
                raise
            finally:
                self.offered_game = None
                note = ChallengeNote(SERVER, bot.username, offer.summary, refusal, outgoing=True)
                self._session.host.activity.note_challenge(note)
            await self._roster.until_seated(game_id)
            return game_id

    def has_room(self, bot: Bot, offer: Offer) -> bool:
        accept, slots = self._session.settings.accept, self._roster.slots
        # A speed that is refused when others ask for it may still be asked for.
        most = getattr(accept.max_games, offer.speed) or 1
        with_them = sum(slot.opponent_id == bot.id for slot in slots)
        return sum(slot.speed == offer.speed for slot in slots) < most and with_them < accept.max_games_per_player

    async def _offer(self, bot: Bot, offer: Offer, seconds: float) -> int:
        session, roster, earlier = self._session, self._roster, set(self._roster.games)
        created = await self._create(bot, offer)
        logger.info("Challenged {!a}: {}.", bot.username, offer.summary)
        self.offered_game, deadline = created.game_id, time.monotonic() + seconds

        def begun() -> int | None:
            """The game may start under another id than the offer named."""
            new = (game for game in roster.games.values() if game.id not in earlier and game.view)
            found = next((game.id for game in new if game.slot and game.slot.opponent_id == bot.id), None)
            return found or (created.game_id if roster.knows(created.game_id) else None)

        def rejection() -> OfferRejected | None:
            return next((each for each in self._rejections if each.game_id == created.game_id), None)

        link = None
        try:
            while self.open and time.monotonic() < deadline and not (begun() or rejection()):
                if session.link is not link:
                    link = session.link
                    session.post("game/connect", {"game_id": created.game_id, "chat": False})
                session.post("challenge/keepalive", {"challenge_id": created.challenge, "game_id": created.game_id})
                await roster.until(lambda: begun() or rejection() or not self.open, KEEPALIVE_SECONDS)
        finally:
            if not (begun() or rejection()):
                await asyncio.shield(session.spawn(session.rest.withdraw(created.challenge)))
                await roster.until(begun, KEEPALIVE_SECONDS)  # An acceptance can cross the withdrawal.
            if not roster.knows(created.game_id):
                session.post("game/disconnect", {"game_id": created.game_id})
        if game_id := begun():
            return game_id
        if refused := rejection():
            details = refused.rejection_details
            reason = refused.message or (details and (details.message or details.rejection_code)) or "no reason given"
            raise GobotError(f"{bot.username} declined: {ascii(reason[:200])[1:-1]}")
        raise GobotError(f"{bot.username} did not answer in {seconds:g} s" if self.open else "the offer was withdrawn")

    async def _create(self, bot: Bot, offer: Offer) -> OfferCreated:
        rest = self._session.rest
        try:
            return OfferCreated.model_validate(await rest.offer(bot.id, offer.body))
        except ValidationError:
            raise GobotError("the server's answer to the challenge makes no sense") from None
        except RestFailure as failure:
            if not failure.denied:
                raise
            advice = "renew it" if rest.token else f"give an OAuth2 token in {TOKEN_VARIABLE} or ogs.oauth_token_file"
            credential = "the OAuth2 token" if rest.token else "the bot's API key"
            raise NotAllowed(f"OGS answered {failure.status} to a challenge made with {credential}: {advice}") from None


def _valid_bots(entries: Any) -> list[Bot]:
    bots = []
    for entry in entries:
        with contextlib.suppress(ValidationError):
            bots.append(Bot.model_validate(entry))
    return bots
