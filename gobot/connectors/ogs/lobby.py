"""Answers the challenges that come in."""

import asyncio
from contextlib import AsyncExitStack
from http import HTTPStatus
from typing import Any

from loguru import logger
from pydantic import ValidationError

from gobot.connectors.ogs.challenges import Decline, Slot, describe, not_accepting, objection
from gobot.connectors.ogs.clocks import speed_of, time_control
from gobot.connectors.ogs.messages import Challenge
from gobot.connectors.ogs.rest import RestFailure
from gobot.connectors.ogs.roster import Roster
from gobot.connectors.ogs.session import SERVER, Session
from gobot.engine.position import Position
from gobot.errors import GobotError
from gobot.services.activity import ChallengeNote

PREPARING_SECONDS = 30.0
_ROSTER_SECONDS = 5.0


class Lobby:
    def __init__(self, session: Session, roster: Roster) -> None:
        self.open = True
        self._session, self._roster = session, roster
        self._answering: set[int] = set()

    def on_challenge(self, notification: dict[str, Any]) -> None:
        try:
            challenge = Challenge.model_validate(notification)
        except ValidationError:
            if isinstance(challenge_id := notification.get("challenge_id"), int):
                puzzled = not_accepting("I cannot make out these terms. Please try more usual ones.")
                self._session.spawn(self._session.rest.decline(challenge_id, puzzled))
            raise
        if challenge.game_id not in self._answering and not self._roster.knows(challenge.game_id):
            self._answering.add(challenge.game_id)
            task = self._session.spawn(self._answer(challenge))
            task.add_done_callback(lambda _: self._answering.discard(challenge.game_id))

    async def _answer(self, challenge: Challenge) -> None:
        async with AsyncExitStack() as room:
            reason = await self._decide(challenge, room)
            if reason is None:
                await self._roster.until_seated(challenge.game_id)
        if reason:
            await self._decline(challenge, reason)

    async def _decide(self, challenge: Challenge, room: AsyncExitStack) -> Decline | None:
        session, roster, user = self._session, self._roster, challenge.user
        await roster.until(lambda: roster.all_known, _ROSTER_SECONDS)
        reason = self._closed() or objection(challenge, session.settings, roster.slots, roster.games_today(user.id))
        if reason is None:
            slot = Slot(speed_of(challenge.time_control), user.id)
            with roster.reserving(challenge.game_id, slot):
                reason = await self._prepare(challenge) or await self._make_room(challenge, room)
                reason = reason or self._closed() or await self._accept(challenge)
                if reason is None:
                    roster.join(challenge.game_id, slot)
        refusal = reason.message if reason else None
        session.host.activity.note_challenge(ChallengeNote(SERVER, user.username, describe(challenge), refusal))
        if reason:
            logger.info("Declining {!a}: {}", user.username, reason.message)
        else:
            logger.info("Accepted a challenge from {!a}.", user.username)
        return reason

    async def _decline(self, challenge: Challenge, reason: Decline) -> None:
        try:
            await self._session.rest.decline(challenge.challenge_id, reason)
        except RestFailure as failure:
            if failure.status != HTTPStatus.NOT_FOUND:
                raise
            # The challenge is gone, but its notification would come again at every login.
            self._session.post("notification/delete", {"notification_id": challenge.notification_id})

    def _closed(self) -> Decline | None:
        return None if self.open else not_accepting()

    async def _prepare(self, challenge: Challenge) -> Decline | None:
        size = f"{challenge.width}x{challenge.height}"
        try:
            async with asyncio.timeout(PREPARING_SECONDS):
                await self._session.host.scheduler.prepare(challenge.width, challenge.height)
        except TimeoutError:
            return not_accepting(f"I am still getting ready for {size}. Please try again in a few minutes.")
        except Exception as error:
            logger.opt(exception=None if isinstance(error, GobotError) else error).warning("{}", error)
            return Decline("board_size_not_allowed", f"I cannot play {size}. Please choose another size.")
        return None

    async def _make_room(self, challenge: Challenge, room: AsyncExitStack) -> Decline | None:
        board, clock = Position.empty(challenge.width, challenge.height), time_control(challenge.time_control).start()
        if await room.enter_async_context(self._session.host.scheduler.room_for(challenge.user.username, board, clock)):
            return None
        return not_accepting("I am too busy for so fast a game. Please try again in a minute.")

    async def _accept(self, challenge: Challenge) -> Decline | None:
        try:
            await self._session.rest.accept(challenge.challenge_id)
        except RestFailure as error:
            if not self._roster.knows(challenge.game_id):  # If it does, only the reply was lost.
                logger.warning("Cannot accept {!a}: {}.", challenge.user.username, error)
                return not_accepting("I could not accept just now. Please try again.")
        return None
