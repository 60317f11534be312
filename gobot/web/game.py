"""One game between a visitor and an agent."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from loguru import logger

from gobot.engine.position import Position
from gobot.engine.scoring import Count, count
from gobot.engine.values import RESIGN, Point
from gobot.scheduler.errands import off_loop
from gobot.scheduler.ranks import level_number
from gobot.scheduler.seats import Seat
from gobot.store.records import Pairing
from gobot.web.channel import Events
from gobot.web.opponents import ANALYST, Opponents
from gobot.web.pictures import (
    Json,
    describe_terms,
    index_of,
    last_turn,
    move_of,
    named,
    picture,
    point_of,
    prisoners,
    prospects,
    territory,
)
from gobot.web.refusals import Gone, Refusal, sentence
from gobot.web.shelf import SavedGame, Shelf
from gobot.web.terms import level_label

SERVER = "web"
MAX_MOVES = 2000
NO_SUCH_GAME = "that game is no longer open; if it was played, it is under Review"
_QUICK_LOAD_SECONDS = 0.3


class PageGame:
    """Each change is saved before anyone is told of it."""

    def __init__(
        self,
        game_id: str,
        saved: SavedGame,
        position: Position,
        opponents: Opponents,
        shelf: Shelf,
        on_end: Callable[["PageGame"], None],
    ) -> None:
        self.id, self.saved, self.position = game_id, saved, position
        self._opponents, self._shelf, self._on_end = opponents, shelf, on_end
        self._changing = asyncio.Lock()
        self._changed = asyncio.Event()
        self._revision = self._followers = self._seat_generation = 0
        self._view: Json | None = None
        self._work: asyncio.Task[None] | None = None
        self._seat: Seat | None = None
        self._loading = self._gone = False
        self._problem: str | None = None

    @property
    def phase(self) -> str:
        if self.saved.result:
            return "over"
        if self.saved.dead is not None:
            return "scoring"
        ended = self.position.is_over or self.position.move_count >= MAX_MOVES
        if not ended and self.position.to_move is self.saved.visitor:
            return "yours"
        return "stuck" if self._problem else "counting" if ended else "loading" if self._loading else "thinking"

    @property
    def is_watched(self) -> bool:
        return self._followers > 0

    @property
    def pairing(self) -> Pairing:
        terms = self.saved.terms
        level = terms.level if terms.has_level else ""
        name = " ".join(filter(None, ("gobot", terms.kind, level)))
        return Pairing(
            SERVER, self.id, self.saved.visitor.opponent, name, "Guest", level=level, started=self.saved.started
        )

    async def follow(self) -> Events:
        self._followers += 1
        try:
            self.go_on()
            while not self._gone:
                changed = self._changed
                yield "game", self.view()
                await changed.wait()
            raise Gone(NO_SUCH_GAME)
        finally:
            self._followers -= 1
            self._rest_if_unwatched()

    async def move(self, at: int | None, number: int) -> None:
        """`number` is how many moves the visitor has seen, so that a double click or a second tab cannot play twice."""
        async with self._changing:
            self._require("yours")
            if number != self.position.move_count:
                raise Refusal(409, "the game has moved on")
            await self._change(self.position.play(move_of(at, self.position)))

    async def undo(self) -> None:
        async with self._changing:
            if not (moves := self._undone_moves()):
                raise Refusal(409, "there is no move of yours to take back")
            await self._change(self.position.undo(moves), dead=None)

    async def resign(self) -> None:
        async with self._changing:
            self._require("yours", "thinking", "loading", "counting", "stuck")
            await self._change(self.position, result=f"{self.saved.visitor.opponent.letter}+R")

    async def toggle(self, at: int | None) -> None:
        async with self._changing:
            self._require("scoring")
            position, point = self.position, move_of(at, self.position)
            chain = {index_of(each, position) for chain in position.chains() if point in chain for each in chain}
            if not position.rules.friendly_pass:
                raise Refusal(409, "under these rules every stone on the board counts as alive")
            await self._change(position, dead=tuple(chain.symmetric_difference(self.saved.dead or ())))

    async def accept(self) -> None:
        async with self._changing:
            self._require("scoring")
            await self._change(self.position, result=str(self._count()))

    async def retry(self) -> None:
        async with self._changing:
            self._require("stuck")
            await self._change(self.position)

    async def hint(self) -> Json:
        self._require("yours")
        position = self.position
        async with self._opponents.analyst(position) as seat:
            analysis = await seat.analyze(position, self._opponents.web.move_seconds, self._opponents.settings.visits)
        assert analysis
        best = analysis.candidates[0]
        return {"at": index_of(best.move, position), "winrate": best.estimate.winrate.of(position.to_move)}

    async def put_away(self) -> None:
        """End the game for good. If the visitor has played, it is recorded."""
        async with self._changing:
            if self._undone_moves():
                await self._change(self.position, result=str(self._count() or "Void"))
            self._gone = True
            self.stop()
            self._announce()
            await off_loop(self._shelf.write, self.id, None)

    def go_on(self) -> None:
        """Let the bot move or count, if that is what the game is waiting for."""
        job = {"thinking": self._think, "counting": self._judge}.get(self.phase)
        if job and not self._work and not self._gone:
            self._work = asyncio.create_task(self._attempt(job))

    def stop(self) -> None:
        self._stop_work()
        self._leave_seat()

    def view(self) -> Json:
        self._view = self._view or self._describe()
        return self._view

    def _require(self, *phases: str) -> None:
        if self._gone:
            raise Gone(NO_SUCH_GAME)
        if self.phase not in phases:
            reasons = {"over": "the game is over", "scoring": "the game is being counted", "yours": "it is your move"}
            raise Refusal(409, reasons.get(self.phase, "it is the bot's turn"))

    def _undone_moves(self) -> int:
        moves = 2 if self.position.to_move is self.saved.visitor else 1
        return moves if moves <= self.position.move_count and not (self.saved.result or self._gone) else 0

    def _count(self) -> Count | None:
        if self.saved.dead is None:
            return None
        return count(self.position, [point_of(at, self.position) for at in self.saved.dead])

    async def _change(self, position: Position, **changes: Any) -> None:
        """Call it holding `_changing`."""
        if self._gone:
            raise Gone(NO_SUCH_GAME)
        moves = tuple(index_of(move, position) for _, move in position.turns)
        saved = self.saved.model_copy(update={"moves": moves, "changed": time.time(), **changes})
        await off_loop(self._shelf.write, self.id, saved)
        self._stop_work()
        self.saved, self.position, self._problem = saved, position, None
        if changes.get("result"):
            self._on_end(self)
        self._announce()
        self.go_on()
        self._rest_if_unwatched()

    def _announce(self) -> None:
        self._revision, self._view = self._revision + 1, None
        self._changed.set()
        self._changed = asyncio.Event()

    def _stop_work(self) -> None:
        if self._work and self._work is not asyncio.current_task():
            self._work.cancel()
        self._work, self._loading = None, False

    def _rest_if_unwatched(self) -> None:
        if self.saved.result or not (self.is_watched or self._work):
            self._leave_seat()

    def _leave_seat(self) -> None:
        if self._seat:
            self._seat.leave()
        self._seat = None

    async def _attempt(self, job: Callable[[], Coroutine[None, None, None]]) -> None:
        try:
            await job()
        except Exception as error:
            if not isinstance(error, Refusal):
                logger.exception("A game on the page cannot go on.")
            self._stop_work()
            self._problem = sentence(error) if isinstance(error, Refusal) else "The daemon's log says why."
            self._announce()

    async def _own_seat(self) -> Seat:
        if self._seat is None or self._seat_generation != self._opponents.generation:
            self._leave_seat()
            terms, generation = self.saved.terms, self._opponents.generation
            notice = asyncio.get_running_loop().call_later(_QUICK_LOAD_SECONDS, self._say_loading, True)
            try:
                self._seat = await self._opponents.seat(terms.kind, self.position, level_number(terms.level))
            finally:
                notice.cancel()
            self._seat_generation = generation
            self._say_loading(False)
        return self._seat

    def _say_loading(self, loading: bool) -> None:
        if loading != self._loading:
            self._loading = loading
            self._announce()

    async def _think(self) -> None:
        position = self.position
        move = (await (await self._own_seat()).choose(position)).move
        async with self._changing:
            if move is RESIGN:
                await self._change(position, result=f"{self.saved.visitor.letter}+R")
            else:
                await self._change(position.play(move))

    async def _judge(self) -> None:
        position = self.position
        dead = await self._dead_stones() if position.rules.friendly_pass else ()
        async with self._changing:
            await self._change(position, dead=tuple(index_of(point, position) for point in dead))

    async def _dead_stones(self) -> frozenset[Point]:
        """The network judges even for an opponent without one, whose playouts misread life and death."""
        if self.saved.terms.kind != ANALYST:
            with suppress(Refusal):
                async with self._opponents.analyst(self.position) as seat:
                    return await seat.dead_stones(self.position)
        return await (await self._own_seat()).dead_stones(self.position)

    def _describe(self) -> Json:
        position, saved, counted = self.position, self.saved, self._count()
        terms = saved.terms
        detail = f"{terms.kind}, {level_label(terms.level)}" if terms.has_level else terms.kind
        view = picture(position) | {
            "id": self.id,
            "revision": self._revision,
            "phase": self.phase,
            "problem": self._problem,
            "terms": describe_terms(position),
            "you": named(saved.visitor),
            "opponent": {"name": "gobot", "detail": detail},
            "toMove": named(position.to_move),
            "moves": position.move_count,
            "last": last_turn(position),
            "prisoners": prisoners(position),
            "canUndo": bool(self._undone_moves()),
            "result": saved.result,
        }
        if counted:
            view["count"] = {
                "result": str(counted),
                "dead": saved.dead,
                "territory": territory(position, counted),
                "disputable": position.rules.friendly_pass,
            }
        return view | (prospects(position) if self.phase == "yours" else {})
