"""Plays one OGS game, by doing whatever its mirror's latest state calls for."""

import asyncio
import contextlib
import math
import time
from collections.abc import Callable, Coroutine, Iterator
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from loguru import logger

from gobot.connectors.ogs.challenges import Slot
from gobot.connectors.ogs.counting import Counting
from gobot.connectors.ogs.manners import Manners
from gobot.connectors.ogs.messages import ActiveGame
from gobot.connectors.ogs.mirror import Mirror
from gobot.connectors.ogs.session import SERVER, Session
from gobot.connectors.ogs.snapshot import Snapshot, encode_move
from gobot.engine.agent import Choice, Opponent
from gobot.engine.clock import Clock
from gobot.engine.handicap import free_handicap
from gobot.engine.playouts import random_move
from gobot.engine.position import Position
from gobot.engine.values import PASS, RESIGN, Action, Color, Move
from gobot.scheduler.ranks import ADAPTIVE
from gobot.scheduler.seats import Seat
from gobot.services.acquaintance import as_stranger, level_in_force, recognise
from gobot.services.activity import LiveGame, Phase
from gobot.store.records import Pairing

Play = Move | Literal[Action.RESIGN]
SOON_SECONDS = 0.5
"""How long one event of a pair may lag the other, such as a move its clock."""
_SHORTEST_ECHO_SECONDS, _LONGEST_ECHO_SECONDS = 0.1, 2.0
_SHORTEST_SILENCE_SECONDS, _LONGEST_SILENCE_SECONDS, _LONGEST_SILENCE_BY_POST = 1.0, 60.0, 6 * 3600.0
_RECOGNITION_SECONDS = 1.0
_SENDS_OF_ONE_MOVE, _SENDS_OF_ALL_MOVES = 3, 12


class Game:
    def __init__(self, game_id: int, session: Session, on_change: Callable[["Game"], None], resumed: bool) -> None:
        """`on_change` is called when its slot changes, and when it is done with."""
        self.id, self.done = game_id, False
        self.slot: Slot | None = None
        self.mirror = Mirror(game_id, session, self._on_news, self._on_lost)
        self.view: LiveGame | None = None
        self._session, self._on_change = session, on_change
        self._manners = Manners(game_id, session, self.mirror, resumed)
        self._counting = Counting(game_id, session, self.mirror)
        self._seat: Seat | None = None
        self._step: asyncio.Task[None] | None = None
        self._step_is_for: tuple[str, Position] | None = None
        self._resigning = False
        self._recognition: asyncio.Task[Opponent] | None = None

    def on_event(self, kind: str, data: Any) -> None:
        if kind == "phase" and data == "finished":
            self.on_finished()
        else:
            self.mirror.on_event(kind, data)
            if not self.done:
                self._manners.on_event(kind, data)

    def on_listed(self, listing: ActiveGame) -> None:
        mirror, snapshot = self.mirror, self.mirror.snapshot
        mirror.listed = True
        if snapshot and self._step is None and (listing.move_number or 0) > snapshot.move_number:
            mirror.check_in(SOON_SECONDS)

    def on_finished(self) -> None:
        """The slot is free at once. How the game ended may take a moment longer to learn."""
        if not self.mirror.over:
            self.mirror.over, self.slot = True, None
            self._take_step(None)
            self.mirror.check_in(SOON_SECONDS)
            self._on_change(self)

    def resign(self) -> None:
        self._resigning = True
        self._on_news()

    def leave(self) -> None:
        self.done, self.slot = True, None
        self._take_step(None)
        self.mirror.disconnect()
        self._manners.stop()
        if self._seat:
            self._seat.leave()
        if self.view:
            self.view.set_aside()

    def _on_lost(self) -> None:
        if self.view and self.mirror.over:
            logger.warning("Game {} is over, but the server will not say how it ended.", self.id)
            self.view.finish("?")
        else:
            logger.warning("Game {} is given up: the server says nothing of it.", self.id)
            self._session.host.store.discard(SERVER, str(self.id))
        self._end()

    def _end(self) -> None:
        self.leave()
        self._session.post("game/disconnect", {"game_id": self.id})
        self._on_change(self)

    def _on_news(self) -> None:
        snapshot = self.mirror.snapshot
        if snapshot is None or (self.mirror.over and not snapshot.result):
            return
        color = snapshot.colors.get(self._session.bot.id)
        if color is None:
            logger.warning("Game {} is left alone: the bot is not one of its two players.", self.id)
            self._session.host.store.discard(SERVER, str(self.id))
            self._end()
            return
        view = self.view or self._begin(snapshot, color)
        if snapshot.result:
            self.mirror.over = True
            logger.info("Game {} {}: {}.", self.id, view.pairing.outcome(snapshot.result), snapshot.result)
            self._manners.part(view)
            view.finish(snapshot.result, snapshot.position)
            self._end()
            return
        now, scoring = self._session.server_now(), snapshot.phase == "stone removal"
        clocks = {each: snapshot.clock.left(each, now) for each in Color}
        phase: Phase = "scoring" if scoring else "paused" if snapshot.clock.pauses else "play"
        view.show(snapshot.position, clocks, snapshot.clock.runs_for if phase == "play" else None, phase)
        self._manners.on_news(snapshot, color)
        self._decide(snapshot, color, clocks[color])

    def _begin(self, snapshot: Snapshot, color: Color) -> LiveGame:
        session, opponent, position = self._session, snapshot.players[color.opponent], snapshot.position
        setting = session.settings.speeds.of(snapshot.speed).level or session.host.scheduler.level
        pairing = Pairing(
            SERVER,
            str(self.id),
            color,
            session.bot.username,
            opponent.username,
            str(opponent.id),
            opponent.rank,
            snapshot.speed,
            snapshot.ranked,
            level_in_force(setting, snapshot.ranked),
        )
        self.view = session.host.activity.begin(pairing, position)
        if not snapshot.result:
            logger.info("Game {}: {}x{} against {!a}.", self.id, position.width, position.height, opponent.username)
            scheduler = session.host.scheduler
            scheduler.note_beginning(opponent.username)
            if pairing.is_live:
                session.spawn(scheduler.prepare(position.width, position.height))
                self._seat_for(snapshot).note_clock(position, snapshot.clock.left(color, session.server_now()))
            wants_habits = pairing.is_live and scheduler.pace.time.ponder
            self._recognition = session.spawn(recognise(session.host.store, pairing, wants_habits))
            self.slot = Slot(snapshot.speed, opponent.id)
            self._manners.greet(snapshot, adaptive=pairing.level == ADAPTIVE)
            self._on_change(self)
        return self.view

    def _decide(self, snapshot: Snapshot, color: Color, clock: Clock) -> None:
        mirror, position = self.mirror, snapshot.position
        longest = _LONGEST_SILENCE_BY_POST if snapshot.speed == "correspondence" else _LONGEST_SILENCE_SECONDS
        # Whether two passes have ended the game is for the server to say.
        may_be_over = position.is_over and mirror.loaded_at_move != snapshot.move_number
        if self._resigning:
            self._take_step(("resign", position), lambda: self._send(iter([RESIGN])))
        elif snapshot.phase == "stone removal":
            self._take_step(("count", position), lambda: self._counting.agree(self._seat_for(snapshot), color))
            self._counting.on_news()
            mirror.check_in(longest / 4)
        elif position.to_move is color and not may_be_over:
            if self._take_step(("move", position), lambda: self._move(snapshot, color)):
                mirror.check_in(None)
        else:
            if self._step and self._seat and snapshot.speed != "correspondence":
                self._seat.ponder(position)
            self._take_step(None)
            if may_be_over or snapshot.clock.runs_for is color:
                mirror.check_in(min(longest, SOON_SECONDS * (1 + mirror.idle_reloads**2)))
            else:
                # If the news of the opponent's move is lost, it is the bot's clock that runs in the silence.
                silence = math.inf if snapshot.clock.pauses and snapshot.speed == "correspondence" else clock.until_loss
                mirror.check_in(min(longest, max(_SHORTEST_SILENCE_SECONDS, silence / 3)))

    def _take_step(
        self, purpose: tuple[str, Position] | None, step: Callable[[], Coroutine[Any, Any, None]] | None = None
    ) -> bool:
        """Replace the step under way, unless it has the same purpose. Says whether it did."""
        if purpose == self._step_is_for:
            return False
        if self._step:
            self._step.cancel()
        self._step, self._step_is_for = None, purpose
        if step:
            self._step = self._session.spawn(step())
            self._step.add_done_callback(self._on_step_done)
        return True

    def _on_step_done(self, step: "asyncio.Task[None]") -> None:
        if step is self._step:  # Steps go on until they are replaced, so this one has failed.
            self._take_step(None)
            self.mirror.reload(SOON_SECONDS)

    def _seat_for(self, snapshot: Snapshot) -> Seat:
        """With the limits that the settings now give this speed."""
        assert self.view
        scheduler, pairing = self._session.host.scheduler, self.view.pairing
        tuning, pace = self._session.settings.speeds.of(snapshot.speed), scheduler.pace
        known = self._recognition
        if known and known.done() and not (known.cancelled() or known.exception()):
            opponent = known.result()
        else:
            opponent = as_stranger(pairing)
        opponent = replace(opponent, resign_winrate=tuning.resign_winrate)
        self._seat = seat = self._seat or scheduler.seat(opponent)
        seat.opponent, seat.own_pace = opponent, None
        if tuning.visits or tuning.seconds:
            seat.own_pace = replace(pace, visits=tuning.visits or pace.visits, seconds=tuning.seconds or pace.seconds)
        return seat

    async def _move(self, snapshot: Snapshot, color: Color) -> None:
        session, position, began = self._session, snapshot.position, time.monotonic()
        if self._recognition and not self._recognition.done():
            patience = min(_RECOGNITION_SECONDS, self._clock_on_arrival(color).until_period_ends / 10)
            await asyncio.wait([self._recognition], timeout=patience)
        seat, clock = self._seat_for(snapshot), self._clock_on_arrival(color)
        choice = await seat.choose(self._counting.as_played(position), clock)
        if snapshot.speed == "correspondence":
            seat.rest()
        if snapshot.handicap_to_place and choice.move in (PASS, RESIGN):
            spots = free_handicap(position.handicap, position.width, position.height)
            choice = replace(choice, move=next(spot for spot in spots if position.is_legal(spot)))
        if pause := session.settings.min_move_seconds:
            # A courtesy, so it takes only part of what the clock would have allowed for thought.
            pause = min(pause, seat.pace.affordable_seconds(position, clock) / 2)
            await asyncio.sleep(began + pause - time.monotonic())

        def on_sent(margin: float) -> None:
            assert self.view
            self.view.moved(position, choice, time.monotonic() - began, margin)
            self._manners.comment(snapshot.move_number, position, choice)

        await self._send(_moves_to_try(position, choice), on_sent)

    async def _send(self, moves: Iterator[Play], on_sent: Callable[[float], None] | None = None) -> None:
        """Until the echo cancels this. A move goes out again only once the server has shown that it lacks it."""
        mirror = self.mirror
        move: Play | None = None
        while True:
            while not mirror.settled.is_set():
                await mirror.settled.wait()
            mirror.settled.clear()
            assert mirror.snapshot
            # A move that is not taken during a pause may be sound, and waiting costs no time.
            if move is None or not mirror.snapshot.clock.pauses:
                move = next(moves, PASS if move is None else move)
            assert self._session.link
            assert self.view
            margin = self._clock_on_arrival(self.view.pairing.bot_color).until_loss
            mirror.check_in(max(_SHORTEST_ECHO_SECONDS, min(_LONGEST_ECHO_SECONDS, margin / 4)) + self._session.latency)
            if on_sent:
                asyncio.get_running_loop().call_soon(on_sent, margin)
                on_sent = None
            with contextlib.suppress(ConnectionError):
                if move is RESIGN:
                    await self._session.link.send("game/resign", {"game_id": self.id})
                else:
                    await self._session.link.send("game/move", {"game_id": self.id, "move": encode_move(move)})

    def _clock_on_arrival(self, color: Color) -> Clock:
        """As it will stand when a message sent now reaches the server."""
        assert self.mirror.snapshot
        return self.mirror.snapshot.clock.left(color, self._session.server_now() + 1000 * self._session.latency / 2)


def _moves_to_try(position: Position, choice: Choice) -> Iterator[Play]:
    """A move that the server keeps turning down may break a rule as the server reads it, so others follow it."""
    yield from [choice.move] * _SENDS_OF_ONE_MOVE
    if choice.move is not RESIGN:
        logger.error("The server does not take the move {}, so another goes out.", encode_move(choice.move))
        liked = [each.move for each in choice.analysis.candidates] if choice.analysis else []
        rng = np.random.default_rng()
        others = dict.fromkeys([*liked, *(random_move(position, rng) for _ in range(_SENDS_OF_ALL_MOVES))])
        yield from [move for move in others if move != choice.move and position.is_legal(move)][:_SENDS_OF_ALL_MOVES]
        yield PASS
