"""Stays logged in to OGS, answers challenges, and routes events to their games."""

import asyncio
import contextlib
import random
import re
import time
from collections.abc import Coroutine
from typing import Any

import aiohttp
from loguru import logger
from pydantic import SecretStr, ValidationError

from gobot import __version__
from gobot.connectors.ogs.challenges import Decline, Slot, advertisement, objection, speed_of
from gobot.connectors.ogs.game import ANSWER_SECONDS, Game
from gobot.connectors.ogs.link import MAX_FRAME_BYTES, Dropped, Link
from gobot.connectors.ogs.messages import ActiveGame, Challenge, User
from gobot.connectors.ogs.rest import Rest, RestFailure
from gobot.connectors.ogs.settings import OgsSettings
from gobot.errors import GobotError
from gobot.scheduler.seats import Scheduler

_CONNECT_SECONDS, _POLL_SECONDS = 10.0, 0.02
_FIRST_LOGIN_TRIES = 5
_FIRST_DELAY, _LONGEST_DELAY, _STABLE_SECONDS = 0.1, 5.0, 30.0
_GAME_EVENT = re.compile(r"game/([0-9]{1,18})/(.+)")
_LAST_WORDS_SECONDS = 2.0
"""A game's final `gamedata`, which says how it ended, can come after the `active_game` that says it has."""


class LoginRefused(GobotError):
    exit_status = 77
    """EX_NOPERM, so that a supervisor can tell that restarting is useless."""


class OgsConnector:
    def __init__(self, settings: OgsSettings, key: SecretStr, scheduler: Scheduler) -> None:
        self._settings, self._key, self._scheduler = settings, key, scheduler
        self._games: dict[int, Game] = {}
        self._answering: dict[int, Slot | None] = {}
        """Challenges by their game, each with its slot once it has one."""
        self._failed_logins = 0
        self._tasks: set[asyncio.Task[None]] = set()
        self._link: Link | None = None
        self._bot_id = 0
        self._early_events: list[tuple[str, Any]] = []

    async def run(self) -> None:
        """Returns only by cancellation, or by raising LoginRefused."""
        delay = _FIRST_DELAY
        try:
            async with aiohttp.ClientSession(trust_env=True) as session:
                while True:
                    began = time.monotonic()
                    try:
                        await self._stay_connected(session)
                    except (aiohttp.ClientError, OSError) as error:
                        logger.warning("No connection to OGS: {}. Trying again.", str(error) or "it timed out")
                    delay = (
                        _FIRST_DELAY if time.monotonic() - began > _STABLE_SECONDS else min(2 * delay, _LONGEST_DELAY)
                    )
                    await asyncio.sleep(delay * random.uniform(0.5, 1))
        finally:
            for game in self._games.values():
                game.leave()

    async def _stay_connected(self, session: aiohttp.ClientSession) -> None:
        closing = aiohttp.ClientWSTimeout(ws_close=1.0)
        async with asyncio.timeout(_CONNECT_SECONDS):
            socket = await session.ws_connect(self._settings.server, max_msg_size=MAX_FRAME_BYTES, timeout=closing)
        link = Link(socket, self._on_event)
        self._early_events = []
        # Not a TaskGroup, which forgets a cancellation that arrives together with a failure.
        jobs = [asyncio.create_task(job) for job in (self._log_in(link), link.receive(), link.ping())]
        try:
            await asyncio.wait(jobs, return_when=asyncio.FIRST_EXCEPTION)
        finally:
            self._link = None
            for game in self._games.values():
                game.disconnect()
            for job in jobs:
                job.cancel()
            outcomes = await asyncio.gather(*jobs, return_exceptions=True)
            await socket.close()
        raise next(outcome for outcome in outcomes if isinstance(outcome, Exception))

    async def _log_in(self, link: Link) -> None:
        settings = self._settings
        credentials = {"jwt": "", "bot_username": settings.username, "bot_apikey": self._key.get_secret_value()}
        async with asyncio.timeout(_CONNECT_SECONDS):
            reply, error = await link.request(
                "authenticate", credentials | {"client": "gobot", "client_version": __version__}
            )
            # An empty reply is a refusal. An error may be one, or the server's own trouble.
            self._failed_logins += not reply
            if not reply and not (error and (self._bot_id or self._failed_logins < _FIRST_LOGIN_TRIES)):
                raise LoginRefused(f"OGS refused the login of {settings.username}: check ogs.username and the API key")
            try:
                self._bot_id = User.model_validate(reply).id
            except ValidationError:
                raise Dropped("the login failed on the server") from None
            await link.synchronized()
        logger.info("Logged in to {} as {}.", settings.server, settings.username)
        await link.send("bot/config", advertisement(settings, self._bot_id))
        self._link = link
        for game in self._games.values():
            game.connect(link)
        for name, data in self._early_events:
            self._on_event(name, data)

    def _on_event(self, name: str, data: Any) -> None:
        link = self._link
        if link is None:
            self._early_events.append((name, data))
            return
        try:
            if (event := _GAME_EVENT.fullmatch(name)) and int(event[1]) in self._games:
                self._games[int(event[1])].on_event(event[2], data)
            elif name == "active_game":
                self._on_active_game(ActiveGame.model_validate(data))
            elif name == "notification" and isinstance(data, dict):
                self._on_notification(link, data)
        except ValidationError:
            logger.warning("OGS sent a malformed {} event.", name)

    def _on_active_game(self, game: ActiveGame) -> None:
        if game.phase == "finished":
            asyncio.get_running_loop().call_later(_LAST_WORDS_SECONDS, self._end, game.id)
        else:
            self._join(game.id)

    def _join(self, game_id: int) -> Game:
        if game_id not in self._games:
            self._games[game_id] = Game(
                game_id, self._bot_id, self._scheduler, self._settings.min_move_seconds, self._end
            )
            if self._link:
                self._games[game_id].connect(self._link)
        return self._games[game_id]

    def _end(self, game_id: int) -> None:
        if game := self._games.pop(game_id, None):
            game.leave()
            if self._link:
                self._spawn(self._link.send("game/disconnect", {"game_id": game_id}))

    def _on_notification(self, link: Link, notification: dict[str, Any]) -> None:
        kind = notification.get("type")
        if kind == "challenge":
            challenge = Challenge.model_validate(notification)
            if challenge.game_id not in self._answering and challenge.game_id not in self._games:
                self._answering[challenge.game_id] = None
                self._spawn(self._answer(challenge))
        elif kind != "delete" and "id" in notification:
            self._spawn(link.send("notification/delete", {"notification_id": notification["id"]}))

    async def _answer(self, challenge: Challenge) -> None:
        rest = Rest(self._settings.server, self._key, self._bot_id)
        try:
            reason = (
                await self._reserve(challenge) or await self._prepare(challenge) or await self._accept(challenge, rest)
            )
            if reason:
                self._answering[challenge.game_id] = None
                logger.info("Declining {!a}: {}", challenge.user.username, reason.message)
                await rest.decline(challenge.challenge_id, reason)
        except RestFailure as error:
            logger.warning("Cannot decline {!a}: {}.", challenge.user.username, error)
        finally:
            del self._answering[challenge.game_id]

    async def _reserve(self, challenge: Challenge) -> Decline | None:
        # Just after a login, the games under way have yet to say what they are.
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(ANSWER_SECONDS):
                while any(game.slot is None for game in self._games.values()):
                    await asyncio.sleep(_POLL_SECONDS)
        slots = self._answering | {game_id: game.slot for game_id, game in self._games.items() if game.slot}
        reason = objection(challenge, self._settings.accept, [slot for slot in slots.values() if slot])
        if reason is None:
            self._answering[challenge.game_id] = Slot(speed_of(challenge.time_control), challenge.user.id)
        return reason

    async def _accept(self, challenge: Challenge, rest: Rest) -> Decline | None:
        try:
            await rest.accept(challenge.challenge_id)
        except RestFailure as error:
            if challenge.game_id not in self._games:  # If it is, only the reply was lost.
                logger.warning("Cannot accept {!a}: {}.", challenge.user.username, error)
                return Decline("not_accepting_new_challenges", "I could not accept just now. Please try again.")
        logger.info("Accepted a challenge from {!a}.", challenge.user.username)
        self._join(challenge.game_id).slot = self._answering[challenge.game_id]
        return None

    async def _prepare(self, challenge: Challenge) -> Decline | None:
        try:
            await self._scheduler.prepare(challenge.width, challenge.height)
        except GobotError as error:
            logger.warning("{}", error)
            return Decline("board_size_not_allowed", f"I cannot play {challenge.width}x{challenge.height}.")
        return None

    def _spawn(self, job: Coroutine[Any, Any, None]) -> None:
        async def despite_a_drop() -> None:
            with contextlib.suppress(ConnectionError):
                await job

        task = asyncio.create_task(despite_a_drop())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
