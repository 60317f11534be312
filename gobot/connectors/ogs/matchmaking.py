"""Keeps the bot in games against other bots, and leaves alone for longer and longer those that refuse."""

import asyncio
import contextlib
import time
from collections import Counter

from loguru import logger

from gobot.connectors.ogs.challenger import Challenger, NotAllowed
from gobot.connectors.ogs.challenges import rank_is_within
from gobot.connectors.ogs.messages import Bot
from gobot.connectors.ogs.offers import NoCommonTerms, fitted_offer
from gobot.connectors.ogs.roster import Roster
from gobot.connectors.ogs.session import Session
from gobot.connectors.ogs.settings import MatchmakingSettings
from gobot.errors import GobotError

_SHORTEST_REST_SECONDS, _LONGEST_REST_SECONDS = 30.0, 6 * 3600.0
_DENIED_SECONDS = 3600.0


class Matchmaking:
    def __init__(self, session: Session, roster: Roster, challenger: Challenger) -> None:
        self._session, self._roster, self._challenger = session, roster, challenger
        self._last_asked: dict[str, float] = {}
        self._resting_until: dict[str, float] = {}
        self._refusals: Counter[str] = Counter()
        self._games: set[int] = set()
        self._reloaded = asyncio.Event()

    def on_reload(self) -> None:
        """New terms, or a new token, deserve a new try."""
        self._resting_until.clear()
        self._reloaded.set()

    async def run(self) -> None:
        while True:
            await self._roster.until(lambda: self._session.link and self._roster.all_known)
            self._reloaded.clear()
            wish = self._session.settings.matchmaking
            pause = wish.interval_seconds if wish else None
            try:
                if wish and self._challenger.open and self._playing() < wish.games_at_once:
                    await self._try_one(wish)
            except NotAllowed as error:
                logger.error("{}. Matchmaking waits for an hour or a reload; incoming games go on.", error)
                pause = _DENIED_SECONDS
            except Exception:
                logger.exception("Matchmaking failed.")
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._reloaded.wait()

    def _playing(self) -> int:
        self._games &= self._roster.games.keys()
        return sum(game.id in self._games for game in self._roster.games.values() if game.slot)

    async def _try_one(self, wish: MatchmakingSettings) -> None:
        names = list(wish.opponents)
        if wish.ranks:
            bots = await self._challenger.bots()
            names += [bot.username for bot in bots if bot.rank is not None and rank_is_within(bot.rank, wish.ranks)]
        for name in sorted(dict.fromkeys(map(str.casefold, names)), key=lambda name: self._last_asked.get(name, 0)):
            if time.monotonic() < self._resting_until.get(name, 0):
                continue
            try:
                bot = await self._challenger.find(name)
                if not self._suits(bot, wish):
                    continue
                self._last_asked[name] = time.monotonic()
                self._games.add(await self._challenger.challenge(bot, wish))
                del self._refusals[name]
            except NotAllowed:
                raise
            except GobotError as error:
                self._rest(name, wish, error)
                if isinstance(error, NoCommonTerms):
                    continue
            return

    def _suits(self, bot: Bot, wish: MatchmakingSettings) -> bool:
        blocked = bot.is_among(self._session.settings.accept.block)
        return not blocked and self._challenger.has_room(bot, fitted_offer(wish, bot))

    def _rest(self, name: str, wish: MatchmakingSettings, reason: GobotError) -> None:
        self._refusals[name] += 1
        first = max(_SHORTEST_REST_SECONDS, 2 * wish.interval_seconds)
        seconds = min(_LONGEST_REST_SECONDS, first * 2 ** min(self._refusals[name] - 1, 20))
        self._resting_until[name] = time.monotonic() + seconds
        logger.info("No game with {!a}: {}. The next try is in {:.0f} s at the soonest.", name, reason, seconds)
