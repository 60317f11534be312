"""The page's games, the limit on their number, and the requests that play them."""

import asyncio
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from aiohttp import web
from pydantic import Field

from gobot.scheduler.errands import off_loop
from gobot.settings import Settings
from gobot.store.database import StoreUnavailable
from gobot.store.games import Store
from gobot.store.records import Outcome, record_as_sgf
from gobot.web.channel import Events, Following
from gobot.web.game import NO_SUCH_GAME, SERVER, PageGame
from gobot.web.opponents import Opponents
from gobot.web.pictures import board_size, move_of
from gobot.web.rates import RateLimit
from gobot.web.refusals import Gone, Refusal, read_json
from gobot.web.shelf import SavedGame, Shelf
from gobot.web.terms import Terms, default_terms, menu

ABANDONED_SECONDS = 3600


class _NewGame(Terms):
    first_move: int | None = Field(None, ge=0, le=10_000)
    replaces: str | None = None
    """The visitor's last game, which gives up its place unless another tab shows it."""


class _Pick(Settings):
    at: int | None = Field(ge=0, le=10_000)


class _Move(_Pick):
    number: int


def sgf_download(name: str, sgf: str) -> web.Response:
    headers = {"Content-Disposition": f'attachment; filename="gobot-{name}.sgf"'}
    return web.Response(text=sgf, content_type="application/x-go-sgf", headers=headers)


class Lobby:
    def __init__(self, opponents: Opponents, store: Store, on_result: Callable[[Outcome], None]) -> None:
        self._opponents, self._store, self._on_result = opponents, store, on_result
        self._shelf = Shelf(store.folder / "web")
        self._games: dict[str, PageGame] = {}
        self._admitting = asyncio.Lock()
        self._new_games, self._hints = RateLimit(60, 60, "new games"), RateLimit(60, 60, "hints")

    @property
    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/options", self._options),
            web.post("/api/games", self._create),
            web.get("/api/games/{id}", self._show),
            web.get("/api/games/{id}/sgf", self._download),
            web.post("/api/games/{id}/hint", self._hint),
            web.post("/api/games/{id}/{action:move|undo|resign|toggle|accept|retry}", self._act),
        ]

    @property
    def open_games(self) -> list[PageGame]:
        return [game for game in self._games.values() if not game.saved.result]

    async def load(self) -> None:
        for game_id, saved, position in await off_loop(lambda: list(self._shelf.read_all())):
            self._games[game_id] = PageGame(game_id, saved, position, self._opponents, self._shelf, self._record)
        await self._record_missed()

    def close(self) -> None:
        for game in self._games.values():
            game.stop()

    def game(self, game_id: str) -> PageGame:
        if game_id not in self._games:
            raise Gone(NO_SUCH_GAME)
        return self._games[game_id]

    def feed(self, following: Following) -> Events:
        return self.game(following.id).follow()

    async def _options(self, _: web.Request) -> web.Response:
        return web.json_response(menu(self._opponents))

    async def _create(self, request: web.Request) -> web.Response:
        asked = await read_json(request, _NewGame)
        self._new_games.charge(request.remote)
        saved = SavedGame(terms=self._agreed(asked))
        position = saved.position()
        if asked.first_move is not None:
            if position.to_move is not saved.visitor:
                raise Refusal(409, "the bot moves first")
            position = position.play(move_of(asked.first_move, position))
            saved = saved.model_copy(update={"moves": (asked.first_move,)})
        game = PageGame(secrets.token_hex(12), saved, position, self._opponents, self._shelf, self._record)
        async with self._admitting:
            await self._make_room(asked.replaces)
            await off_loop(self._shelf.write, game.id, saved)
            self._games[game.id] = game
        game.go_on()
        return web.json_response(game.view(), status=201)

    async def _show(self, request: web.Request) -> web.Response:
        game = self.game(request.match_info["id"])
        game.go_on()
        return web.json_response(game.view())

    async def _download(self, request: web.Request) -> web.Response:
        game = self.game(request.match_info["id"])
        return sgf_download(time.strftime("%Y-%m-%d-%H%M", time.localtime(game.saved.started)), game_as_sgf(game))

    async def _hint(self, request: web.Request) -> web.Response:
        self._hints.charge(request.remote)
        return web.json_response(await self.game(request.match_info["id"]).hint())

    async def _act(self, request: web.Request) -> web.Response:
        game = self.game(request.match_info["id"])
        match request.match_info["action"]:
            case "move":
                move = await read_json(request, _Move)
                await game.move(move.at, move.number)
            case "toggle":
                await game.toggle((await read_json(request, _Pick)).at)
            case action:
                await {"undo": game.undo, "resign": game.resign, "accept": game.accept, "retry": game.retry}[action]()
        return web.json_response(game.view())

    def _agreed(self, asked: _NewGame) -> Terms:
        offer = default_terms(self._opponents).model_dump()
        terms = Terms(**offer | asked.model_dump(include=set(offer), exclude_unset=True))
        kinds, sizes = self._opponents.kinds, self._opponents.board_sizes
        if terms.kind not in kinds:
            raise Refusal(400, f"that agent is not on offer: choose from {', '.join(kinds)}")
        if terms.size not in sizes:
            raise Refusal(400, f"that size is not on offer: choose from {', '.join(board_size(s, s) for s in sizes)}")
        color = secrets.choice(("black", "white")) if terms.color == "random" else terms.color
        return terms.model_copy(update={"color": color})

    async def _make_room(self, replaced: str | None) -> None:
        most = self._opponents.web.max_games
        games = sorted(self._games.values(), key=lambda game: game.saved.changed)
        finished = [game for game in games if game.saved.result]
        leaving = [game for game in self.open_games if game.id == replaced and not game.is_watched]
        unfinished = [game for game in games if game not in finished and game not in leaving]
        displaced = unfinished[: max(0, len(unfinished) - most + 1)]
        if any(time.time() - game.saved.changed < ABANDONED_SECONDS for game in displaced):
            raise Refusal(429, f"the limit of {most} open games is reached: try again when one has ended")
        for game in [*leaving, *displaced, *finished[:-most]]:
            await game.put_away()
            del self._games[game.id]

    async def _record_missed(self) -> None:
        """A result reaches the shelf first, and the last daemon may have stopped before it reached the store."""
        finished = {game.id: game for game in self._games.values() if game.saved.result}
        first = min((game.saved.started for game in finished.values()), default=time.time())
        with suppress(StoreUnavailable):
            for stored in await off_loop(self._store.begun_since, SERVER, first - 1):
                if stored.ended:
                    finished.pop(stored.pairing.game_id, None)
        for game in finished.values():
            self._store.finish(game.pairing, game.position, game.saved.result)

    def _record(self, game: PageGame) -> None:
        self._store.finish(game.pairing, game.position, game.saved.result)
        self._on_result(game.pairing.outcome(game.saved.result))


def game_as_sgf(game: PageGame) -> str:
    # Whoever has the whole id can play in the game.
    return record_as_sgf(replace(game.pairing, game_id=game.id[:8]), game.position, game.saved.result or "?", ())
