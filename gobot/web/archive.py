"""Past games, uploaded ones, and the requests that review them."""

import asyncio
import hashlib
import re
from collections import OrderedDict
from collections.abc import Callable
from contextlib import aclosing
from typing import TypeVar

from aiohttp import web
from loguru import logger
from pydantic import Field

from gobot.engine.sgf import MAX_SGF_BYTES, BadRecord, parse_sgf
from gobot.errors import GobotError
from gobot.scheduler.errands import off_loop
from gobot.settings import Settings
from gobot.store.games import Store
from gobot.store.records import StoredGame
from gobot.web.channel import Events, Following
from gobot.web.lobby import Lobby, game_as_sgf, sgf_download
from gobot.web.opponents import Opponents
from gobot.web.pictures import Json, board_size
from gobot.web.rates import RateLimit
from gobot.web.refusals import Gone, Refusal, read_body, read_json, understood
from gobot.web.review import Review

R = TypeVar("R")
PAGE_SIZE, REVIEWS_KEPT = 20, 32


class _Page(Settings):
    page: int = Field(0, ge=0, le=10**9)


class _Listing(_Page):
    server: str | None = None
    opponent: str | None = None


class _Look(Settings):
    number: int = Field(ge=0)


class Archive:
    def __init__(self, store: Store, lobby: Lobby, opponents: Opponents) -> None:
        self._store, self._lobby, self._opponents = store, lobby, opponents
        self._reviews: OrderedDict[str, Review] = OrderedDict()
        self._reading = asyncio.Lock()
        """Parsing holds the GIL, which the event loop should share with one such thread at most."""
        self._uploads, self._looks = RateLimit(60, 60, "uploads"), RateLimit(150, 60, "analyses")

    @property
    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/records", self._list_games),
            web.get("/api/opponents", self._list_opponents),
            web.post("/api/reviews", self._upload),
            web.post("/api/reviews/{id}/look", self._look),
            web.get("/api/reviews/{id}/sgf", self._download),
        ]

    async def feed(self, following: Following) -> Events:
        review = await self._review(following.id)
        async with aclosing(review.follow(self._opponents)) as events:
            async for event in events:
                yield event

    async def _list_games(self, request: web.Request) -> web.Response:
        asked = understood(dict(request.query), _Listing)
        start = asked.page * PAGE_SIZE
        games = await self._from_store(lambda: self._store.games(asked.server, asked.opponent, PAGE_SIZE + 1, start))
        return web.json_response({"games": [_row(game) for game in games[:PAGE_SIZE]], "more": len(games) > PAGE_SIZE})

    async def _list_opponents(self, request: web.Request) -> web.Response:
        start = understood(dict(request.query), _Page).page * PAGE_SIZE
        end = start + PAGE_SIZE
        tallies = await self._from_store(lambda: self._store.results_by_opponent(limit=end + 1))
        rows = [tally._asdict() for tally in tallies[start:end]]
        return web.json_response({"tallies": rows, "more": len(tallies) > end})

    async def _upload(self, request: web.Request) -> web.Response:
        self._uploads.charge(request.remote)
        content = await read_body(request, MAX_SGF_BYTES, "the file")
        review_id = f"file-{hashlib.sha256(content).hexdigest()[:24]}"
        await self._kept(review_id, lambda: Review(review_id, parse_sgf(content), None))
        return web.json_response({"id": review_id}, status=201)

    async def _look(self, request: web.Request) -> web.Response:
        self._looks.charge(request.remote)
        asked, review = await read_json(request, _Look), await self._review(request.match_info["id"])
        if asked.number > review.moves:
            raise Refusal(400, f"the game has only {review.moves} moves")
        return web.json_response(await review.look(asked.number, self._opponents))

    async def _download(self, request: web.Request) -> web.Response:
        review_id = request.match_info["id"]
        sgf = (await self._review(review_id)).sgf
        if sgf is None:
            raise Gone("uploaded files are not kept")
        return sgf_download(review_id, sgf)

    async def _review(self, review_id: str) -> Review:
        if review_id in self._reviews:
            self._reviews.move_to_end(review_id)
            return self._reviews[review_id]
        source, _, name = review_id.partition("-")
        if source == "play" and (game := self._lobby.game(name)).saved.result:
            sgf = game_as_sgf(game)
        elif source == "game" and re.fullmatch("[1-9][0-9]{0,17}", name):
            try:
                sgf = await off_loop(self._store.sgf, int(name))
            except GobotError:
                raise Gone("there is no record of that game") from None
        else:
            raise Gone("that file is no longer held: open it again" if source == "file" else "there is no such game")
        return await self._kept(review_id, lambda: Review(review_id, parse_sgf(sgf), sgf))

    async def _kept(self, review_id: str, make: Callable[[], Review]) -> Review:
        async with self._reading:
            try:
                review = self._reviews.pop(review_id, None) or await off_loop(make)
            except BadRecord as error:
                raise Refusal(400, f"cannot review this game: {error}") from None
            self._reviews[review_id] = review
            if len(self._reviews) > REVIEWS_KEPT:
                self._reviews.popitem(last=False)
            return review

    async def _from_store(self, read: Callable[[], R]) -> R:
        try:
            async with self._reading:
                return await off_loop(read)
        except GobotError as error:
            logger.error("The page cannot read the records: {}", error)
            raise Refusal(503, "the records cannot be read: the daemon's log says why") from None


def _row(game: StoredGame) -> Json:
    return {
        "id": f"game-{game.number}",
        "server": game.pairing.server,
        "opponent": game.pairing.opponent,
        "outcome": game.outcome,
        "result": game.result if "+" in game.result else "",
        "size": board_size(game.width, game.height),
        "time": game.ended,
    }
