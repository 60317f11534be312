"""Keeps a true copy of one OGS game. The server's word is the truth: on any doubt, the game is loaded again."""

import asyncio
import itertools
from collections.abc import Callable
from typing import Any

from loguru import logger

from gobot.connectors.ogs.link import Link
from gobot.connectors.ogs.messages import ClockMessage, GameData, MoveEvent, RemovedStones
from gobot.connectors.ogs.rest import RestFailure
from gobot.connectors.ogs.session import Session
from gobot.connectors.ogs.snapshot import Snapshot, decode_points, is_edit
from gobot.errors import GobotError

FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 0.5, 30.0
"""For `gamedata`. Each wait is twice the last."""
_LONGEST_PAUSE_SECONDS = 2.0
_TRIES_IF_UNLISTED, _TRIES_IF_OVER = 7, 3
MALFORMED = (ValueError, TypeError, LookupError, ArithmeticError, GobotError)


class Mirror:
    def __init__(
        self, game_id: int, session: Session, on_news: Callable[[], None], on_lost: Callable[[], None]
    ) -> None:
        """`on_lost` is called if the server will not say what the game is, nor that it is under way."""
        self.snapshot: Snapshot | None = None
        self.settled = asyncio.Event()
        """The snapshot is known to be current, and no move of ours is on its way. Only then may one be sent."""
        self.listed = self.over = False
        """What the server has said of the game outside `gamedata`: that it is under way, or finished."""
        self.loaded_at_move = -1
        self.idle_reloads = 0
        """Since the last move."""
        self._id, self._session, self._on_news, self._on_lost = game_id, session, on_news, on_lost
        self._loading: asyncio.Task[None] | None = None
        self._subscribed = self._asked = self._only_suspecting = False
        self._timer: asyncio.TimerHandle | None = None
        self._undo_expected, self._undone_from = False, 0
        self._shorter_seen: int | None = None
        self._last_heard = 0
        """The highest number in a move event since the last load, even one that came after a gap."""

    def connect(self) -> None:
        self._subscribed, self.idle_reloads = False, 0
        self.reload()

    def disconnect(self) -> None:
        self.listed = False
        self.settled.clear()
        self.check_in(None)
        self._stop_loading()

    def check_in(self, seconds: float | None) -> None:
        """Load the game again then, unless a move has come meanwhile. This replaces the last such wish."""
        if self._timer:
            self._timer.cancel()
        self._timer = None if seconds is None else asyncio.get_running_loop().call_later(seconds, self._suspect)

    def reload(self, pause: float | None = None) -> None:
        self.settled.clear()
        self._stop_loading()
        if pause is None:
            pause = min(_LONGEST_PAUSE_SECONDS, 0.05 * self.idle_reloads**2)
        if link := self._session.link:
            self._loading = self._session.spawn(self._load(link, pause))

    def expect_undo(self, within_seconds: float) -> None:
        self._undo_expected = True
        self.reload(within_seconds)

    def on_event(self, kind: str, data: Any) -> None:
        try:
            if kind == "gamedata":
                self._on_gamedata(Snapshot(GameData.model_validate(data)))
            elif self.snapshot:
                self._on_update(self.snapshot, kind, data)
        except MALFORMED as error:
            logger.warning(
                "Game {}: cannot follow its {!a} event: {}", self._id, kind, " ".join(str(error).split())[:300]
            )
            self._doubt()

    def _on_gamedata(self, snapshot: Snapshot) -> None:
        before, finished = self.snapshot, snapshot.phase == "finished"
        if not finished and (self.over or (before and not self._believable(before, snapshot))):
            return
        if before and before.shows_the_board_of(snapshot):
            snapshot.position = before.position
            self.idle_reloads += 1
        else:
            self.idle_reloads = 0
        self.snapshot, self.loaded_at_move, self._shorter_seen = snapshot, snapshot.move_number, None
        self._last_heard = 0
        self._stop_loading()
        self.settled.set()
        self._on_news()

    def _believable(self, before: Snapshot, snapshot: Snapshot) -> bool:
        """One that was not asked for can be old, or can cross a move on its way, which must not be made twice."""
        if not self._asked:
            if not before.agrees_with(snapshot):
                self._doubt()
            return False
        behind = snapshot.move_number < max(before.move_number, self._last_heard)
        if behind and not self._undo_expected and self._shorter_seen != snapshot.move_number:
            self._shorter_seen = snapshot.move_number
            self.reload()
            return False
        if snapshot.move_number < before.move_number:
            self._undo_expected, self._undone_from = False, before.move_number
        return True

    def _on_update(self, snapshot: Snapshot, kind: str, data: Any) -> None:
        match kind:
            case "move":
                self._on_move(snapshot, MoveEvent.model_validate(data))
            case "clock":
                snapshot.clock.update(ClockMessage.model_validate(data))
                self._on_news()
            case "removed_stones":
                snapshot.removed = frozenset(decode_points(RemovedStones.model_validate(data).all_removed))
                self._on_news()
            case "phase" if data != snapshot.phase:
                self.reload()
            case "undo_accepted":
                self.expect_undo(0)
            case "error":
                logger.warning("Game {}: the server says {!a}.", self._id, str(data)[:200])
                self._doubt()

    def _on_move(self, snapshot: Snapshot, event: MoveEvent) -> None:
        number = event.move_number
        self._last_heard = max(self._last_heard, number)
        # After an undo, a number could belong to the move that was taken back.
        if is_edit(event.move) or number > snapshot.move_number + 1 or number <= self._undone_from:
            self.reload()
        elif number > snapshot.move_number:
            mover = snapshot.position.to_move
            snapshot.add_moves([event.move])
            if snapshot.position.to_move is not mover and len(event.move) > 2:
                snapshot.clock.note_move(mover, float(event.move[2] or 0), self._session.server_now())
            self.idle_reloads = 0
            if self._only_suspecting and not self._asked:
                self._stop_loading()
            if not self._loading:
                self.settled.set()
            self._on_news()
        elif not snapshot.has_move(number, event.move):
            self._doubt()

    def _suspect(self) -> None:
        if not self._loading:
            self.reload(0)
            self._only_suspecting = True

    def _doubt(self) -> None:
        self._only_suspecting = False
        if not self._loading:
            self.reload()

    def _stop_loading(self) -> None:
        if self._loading:
            self._loading.cancel()
        self._loading, self._asked, self._only_suspecting = None, False, False

    async def _load(self, link: Link, pause: float) -> None:
        await asyncio.sleep(pause)
        if self._subscribed:
            await link.round_trip()
        wait = FIRST_WAIT_SECONDS
        for tries in itertools.count(1):
            resubscribing, self._subscribed, self._asked = self._subscribed, True, True
            if resubscribing:
                await link.send("game/disconnect", {"game_id": self._id})
            await link.send("game/connect", {"game_id": self._id, "chat": self._session.settings.chat.log})
            await asyncio.sleep(wait)
            await link.round_trip()  # A server that is merely busy with hundreds of games is not asked twice.
            if tries > 1:
                await self._load_over_rest()
                await asyncio.sleep(0)  # If that worked, this task ends here.
            if tries >= (_TRIES_IF_OVER if self.over else _TRIES_IF_UNLISTED) and (self.over or not self.listed):
                self._on_lost()
                return
            wait = min(2 * wait, LONGEST_WAIT_SECONDS)

    async def _load_over_rest(self) -> None:
        try:
            reply = await self._session.rest.game(self._id)
        except RestFailure as failure:
            logger.warning("Game {}: no gamedata has come, and {}.", self._id, failure)
        else:
            self.on_event("gamedata", reply.get("gamedata") if isinstance(reply, dict) else None)
