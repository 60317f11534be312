"""Plays one OGS game. The server's word is the truth: on any doubt, the game is loaded again."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from loguru import logger

from gobot.connectors.ogs.challenges import Slot, speed_of
from gobot.connectors.ogs.link import Link
from gobot.connectors.ogs.messages import ClockMessage, GameData, MoveEvent, RemovedStones
from gobot.connectors.ogs.snapshot import Snapshot, decode_points, encode_move, encode_points
from gobot.engine.agent import Opponent
from gobot.engine.handicap import free_handicap
from gobot.engine.values import PASS, RESIGN, Color
from gobot.errors import GobotError
from gobot.scheduler.seats import Scheduler, Seat

ANSWER_SECONDS = 5.0
"""How long to wait for `gamedata`, or for the echo of a move."""
MOVE_AFTER_CLOCK_SECONDS = 1.0
SCORING_SECONDS = 10.0
"""The server scores bot games itself. Only if it has not after this long are dead stones marked."""
_SECONDS_BETWEEN_RELOADS = 0.5


class Game:
    """At most one step is under way at a time: loading, moving or marking. Any news replaces it."""

    def __init__(
        self, game_id: int, bot_id: int, scheduler: Scheduler, min_move_seconds: float, on_end: Callable[[int], None]
    ) -> None:
        self.slot: Slot | None = None
        self._id, self._bot_id, self._scheduler = game_id, bot_id, scheduler
        self._min_move_seconds, self._on_end = min_move_seconds, on_end
        self._link: Link | None = None
        self._snapshot: Snapshot | None = None
        self._seat: Seat | None = None
        self._step: asyncio.Task[None] | None = None

    def connect(self, link: Link) -> None:
        self._link, self._snapshot = link, None
        self._begin(self._load(link, first=True))

    def disconnect(self) -> None:
        self._link = self._snapshot = None
        self._begin(None)

    def leave(self) -> None:
        self.disconnect()
        if self._seat:
            self._seat.leave()

    def on_event(self, kind: str, data: Any) -> None:
        try:
            if kind == "gamedata":
                self._on_gamedata(GameData.model_validate(data))
            elif self._snapshot:
                self._on_update(self._snapshot, kind, data)
        except (ValueError, TypeError, IndexError, OverflowError, GobotError) as error:
            logger.warning("Game {}: cannot follow its {} event: {}", self._id, kind, " ".join(str(error).split()))
            self._reload(ANSWER_SECONDS if kind == "gamedata" else _SECONDS_BETWEEN_RELOADS)

    def _on_gamedata(self, data: GameData) -> None:
        if data.phase == "finished":
            verdict = "won" if data.winner == self._bot_id else "lost" if data.winner else "ended"
            logger.info("Game {} {}: {!a}.", self._id, verdict, data.outcome)
            self._on_end(self._id)
            return
        before, snapshot = self._snapshot, Snapshot(data)
        color = snapshot.color_of(self._bot_id)
        opponent = data.players.white if color is Color.BLACK else data.players.black
        if self._seat is None:
            self._seat = self._scheduler.seat(Opponent(opponent.username, opponent.rank))
            self.slot = Slot(speed_of(data.time_control), opponent.id)
            logger.info("Game {}: {}x{} against {!a}.", self._id, data.width, data.height, opponent.username)
        self._snapshot = snapshot
        # A snapshot that was not asked for can cross a move on its way, which must not then be made twice.
        if before is None or (before.phase, before.move_number) != (snapshot.phase, snapshot.move_number):
            self._take_next_step()

    def _on_update(self, snapshot: Snapshot, kind: str, data: Any) -> None:
        match kind:
            case "move":
                event = MoveEvent.model_validate(data)
                if event.move_number > snapshot.move_number + 1:
                    self._reload()
                elif event.move_number > snapshot.move_number:
                    snapshot.add_move(event.move)
                    self._take_next_step()
            case "clock":
                snapshot.set_clock(ClockMessage.model_validate(data))
                if snapshot.phase == "play" and snapshot.color_of(self._bot_id) is not snapshot.position.to_move:
                    self._take_next_step()
            case "removed_stones":
                snapshot.removed = frozenset(decode_points(RemovedStones.model_validate(data).all_removed))
            case "phase" if data == "stone removal":
                snapshot.phase = data
                self._take_next_step()
            case "error":
                logger.warning("Game {}: the server says {!a}.", self._id, str(data)[:200])
                self._reload()
            case "phase" | "undo_accepted":
                self._reload()

    def _take_next_step(self) -> None:
        link, snapshot, seat = self._link, self._snapshot, self._seat
        if not (link and snapshot and seat):
            return
        color = snapshot.color_of(self._bot_id)
        if snapshot.phase == "stone removal":
            self._begin(self._agree_on_dead_stones(link, snapshot, seat))
        elif color is snapshot.position.to_move:
            self._begin(self._move(link, snapshot, seat))
        elif color is snapshot.clock_runs_for:
            # A clock comes just before its move, so if none follows, it was lost.
            self._begin(self._reload_after(link, MOVE_AFTER_CLOCK_SECONDS))
        else:
            self._begin(None)

    def _begin(self, step: Coroutine[Any, Any, None] | None) -> None:
        if self._step:
            self._step.cancel()
        self._step = asyncio.create_task(step) if step else None
        if self._step:
            self._step.add_done_callback(self._on_step_done)

    def _on_step_done(self, step: "asyncio.Task[None]") -> None:
        error = None if step.cancelled() else step.exception()
        if error and not isinstance(error, ConnectionError):
            logger.opt(exception=None if isinstance(error, GobotError) else error).error("Game {}: {}", self._id, error)
            if step is self._step:
                self._reload()

    def _reload(self, seconds: float = _SECONDS_BETWEEN_RELOADS) -> None:
        self._snapshot = None
        if self._link:
            self._begin(self._reload_after(self._link, seconds))

    async def _reload_after(self, link: Link, seconds: float) -> None:
        await asyncio.sleep(seconds)
        self._snapshot = None
        await self._load(link, first=False)

    async def _load(self, link: Link, first: bool) -> None:
        while True:
            if not first:
                await link.send("game/disconnect", {"game_id": self._id})
            await link.send("game/connect", {"game_id": self._id, "chat": False})
            await asyncio.sleep(ANSWER_SECONDS)
            first = False

    async def _move(self, link: Link, snapshot: Snapshot, seat: Seat) -> None:
        position, data = snapshot.position, snapshot.data
        clock = snapshot.clock(position.to_move, link.server_now())
        # The pause is a courtesy, so it never takes more than the clock would have allowed for thought.
        pause = min(self._min_move_seconds, self._scheduler.pace.affordable_seconds(position, clock))
        earliest = asyncio.get_running_loop().time() + pause
        move = (await seat.choose(position, clock)).move
        if data.free_handicap_placement and snapshot.move_number < data.handicap and move in (PASS, RESIGN):
            spots = free_handicap(max(2, data.handicap), position.width, position.height)
            move = next(filter(position.is_legal, spots))
        await asyncio.sleep(earliest - asyncio.get_running_loop().time())
        if move is RESIGN:
            await link.send("game/resign", {"game_id": self._id})
        else:
            await link.send("game/move", {"game_id": self._id, "move": encode_move(move)})
        await self._reload_after(link, ANSWER_SECONDS)

    async def _agree_on_dead_stones(self, link: Link, snapshot: Snapshot, seat: Seat) -> None:
        await asyncio.sleep(SCORING_SECONDS)
        dead = await seat.dead_stones(snapshot.position)
        marked = (self._snapshot or snapshot).removed
        for removed, stones in ((False, marked - dead), (True, dead - marked)):
            if stones:
                change = {"game_id": self._id, "removed": removed, "stones": encode_points(stones)}
                await link.send("game/removed_stones/set", change)
        acceptance = {"game_id": self._id, "stones": encode_points(dead), "strict_seki_mode": False}
        await link.send("game/removed_stones/accept", acceptance)
        await self._reload_after(link, SCORING_SECONDS)
