"""The stone-removal phase, for when the server does not score a bot's game by itself."""

import asyncio
import contextlib
from dataclasses import replace

from gobot.connectors.ogs.mirror import Mirror
from gobot.connectors.ogs.session import Session
from gobot.connectors.ogs.snapshot import encode_points
from gobot.engine.position import Position
from gobot.engine.rules import Scoring
from gobot.engine.scoring import count
from gobot.engine.values import Color, Point
from gobot.scheduler.seats import Seat

SCORING_SECONDS = 5.0
"""How long the server is given to score the game."""
SETTLING_SECONDS = 1.0
"""How long the opponent is given to finish changing the marks."""
_REPEAT_SECONDS, _REPEAT_BY_POST_SECONDS = 20.0, 6 * 3600.0
_ROUNDS_BEFORE_RESUMING, _MOST_RESUMPTIONS = 3, 2


class Counting:
    def __init__(self, game_id: int, session: Session, mirror: Mirror) -> None:
        self._id, self._session, self._mirror = game_id, session, mirror
        self._news = asyncio.Event()
        self._resumptions = 0

    def on_news(self) -> None:
        self._news.set()

    def as_played(self, position: Position) -> Position:
        """After a dispute, dead stones are captured before passing, where that costs nothing."""
        if self._resumptions and position.rules.scoring is Scoring.AREA:
            return position.with_terms(replace(position.rules, friendly_pass=False))
        return position

    async def agree(self, seat: Seat, color: Color) -> None:
        """Until cancelled. Marks that cost the bot no win are taken, and a lasting dispute is played out."""
        await asyncio.sleep(SCORING_SECONDS)
        assert self._mirror.snapshot
        position, by_post = self._mirror.snapshot.position, self._mirror.snapshot.speed == "correspondence"
        dead, rounds = await seat.dead_stones(position), 0
        seat.rest()
        accepted: frozenset[Point] | None = None
        while True:
            await self._mirror.settled.wait()
            self._news.clear()
            marked = self._mirror.snapshot.removed
            stones = frozenset(point for point in marked if position.contains(point) and position.color_at(point))
            if stones == dead or (rounds and _standing(position, stones, color) >= _standing(position, dead, color)):
                if marked != accepted:
                    self._accept(accepted := marked)
            elif rounds >= _ROUNDS_BEFORE_RESUMING and self._resumptions < _MOST_RESUMPTIONS:
                self._resumptions += 1
                self._session.post("game/removed_stones/reject", {"game_id": self._id})
            else:
                rounds += 1
                self._mark(stones - dead, removed=False)
                self._mark(dead - stones, removed=True)
                self._accept(accepted := marked - stones | dead)
            repeat = asyncio.timeout(_REPEAT_BY_POST_SECONDS if by_post else _REPEAT_SECONDS)
            with contextlib.suppress(TimeoutError):
                async with repeat:
                    await self._news.wait()
            if repeat.expired() or self._mirror.snapshot.removed != accepted or self._mirror.idle_reloads:
                accepted = None
            await asyncio.sleep(SETTLING_SECONDS)

    def _mark(self, stones: frozenset[Point], removed: bool) -> None:
        if stones:
            change = {"game_id": self._id, "removed": removed, "stones": encode_points(stones)}
            self._session.post("game/removed_stones/set", change)

    def _accept(self, marked: frozenset[Point]) -> None:
        acceptance = {"game_id": self._id, "stones": encode_points(marked), "strict_seki_mode": False}
        self._session.post("game/removed_stones/accept", acceptance)


def _standing(position: Position, dead: frozenset[Point], color: Color) -> int:
    """1 for a win, 0 for a draw, -1 for a loss."""
    lead = count(position, dead).lead.of(color)
    return (lead > 0) - (lead < 0)
