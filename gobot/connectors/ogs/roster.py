"""The games under way on OGS, and the slots that they and the games about to start hold."""

import asyncio
import contextlib
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable, Iterator

from loguru import logger

from gobot.connectors.ogs.challenges import Slot
from gobot.connectors.ogs.filters import SPEEDS
from gobot.connectors.ogs.game import Game
from gobot.connectors.ogs.session import SERVER, Session
from gobot.errors import GobotError

DAY_SECONDS = 24 * 3600
_ENDINGS_REMEMBERED = 1000
_SECONDS_TO_BEGIN = 60.0


class Roster:
    def __init__(self, session: Session) -> None:
        self.games: dict[int, Game] = {}
        self.unfinished: set[int] = set()
        """From before this process started."""
        self._session = session
        self._reserved: dict[Hashable, Slot] = {}
        self._ended: OrderedDict[int, None] = OrderedDict()
        self._begun: OrderedDict[int, tuple[float, str]] = OrderedDict()
        """In the last day: when, and against whom."""
        self._changed = asyncio.Event()
        self._status: dict[str, int] | None = None
        self._status_due = False

    async def recall(self) -> None:
        store = self._session.host.store
        try:
            unfinished = await asyncio.to_thread(store.unfinished, SERVER)
            recent = await asyncio.to_thread(store.begun_since, SERVER, time.time() - DAY_SECONDS)
        except GobotError as error:
            logger.error("Cannot read the records: {}", error)
            return
        self.unfinished = {int(game.pairing.game_id) for game in unfinished}
        self._begun.update(
            {int(each.game_id): (each.started, each.opponent_id) for each in (g.pairing for g in recent)}
        )

    def knows(self, game_id: int) -> bool:
        return game_id in self.games or game_id in self._ended

    def join(self, game_id: int, slot: Slot | None = None) -> Game | None:
        """None if the game is known to be over, as it is when its events come out of order."""
        if not self.knows(game_id):
            game = self.games[game_id] = Game(game_id, self._session, self._on_change, game_id in self.unfinished)
            game.mirror.connect()
        if (found := self.games.get(game_id)) and slot and not (found.slot or found.mirror.over):
            found.slot = slot
            self._on_change(found)
        return found

    def mark_ended(self, game_id: int) -> None:
        if game := self.games.get(game_id):
            game.on_finished()
        elif game_id in self._reserved and (game := self.join(game_id)):
            game.on_finished()
            del self._reserved[game_id]
        else:
            self._remember_ending(game_id)

    @contextlib.contextmanager
    def reserving(self, key: Hashable, slot: Slot) -> Iterator[None]:
        """`key` is the game's id, where that is known."""
        self._reserved[key] = slot
        try:
            yield
        finally:
            self._reserved.pop(key, None)
            self._announce()

    @property
    def slots(self) -> list[Slot]:
        waiting = [slot for key, slot in self._reserved.items() if not self._has_begun(key)]
        return waiting + [game.slot for game in self.games.values() if game.slot]

    @property
    def all_known(self) -> bool:
        """Just after a login, the games under way have yet to say what they are."""
        return all(game.slot or game.mirror.over or not game.mirror.listed for game in self.games.values())

    @property
    def safe_to_stop(self) -> bool:
        return not self._reserved and all(map(_can_wait, self.games.values()))

    def games_today(self, opponent_id: int) -> int:
        self._forget_yesterday()
        begun = sum(opponent == str(opponent_id) for _, opponent in self._begun.values())
        about_to = [slot for key, slot in self._reserved.items() if key not in self._begun]
        return begun + sum(slot.opponent_id == opponent_id for slot in about_to)

    async def until(self, condition: Callable[[], object], seconds: float | None = None) -> bool:
        """Wait for a condition on the slots or the games. Says whether it came in time."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    await self._changed.wait()
        return bool(condition())

    async def until_seated(self, game_id: int) -> None:
        """From then on the scheduler knows the game's clock."""
        await self.until(lambda: game_id not in self.games or self.games[game_id].view, _SECONDS_TO_BEGIN)

    def on_connection_change(self) -> None:
        self._status = None
        for game in sorted(self.games.values(), key=_can_wait):
            if self._session.link:
                game.mirror.connect()
            else:
                game.mirror.disconnect()
        if self._session.link:
            for game_id in self.unfinished:  # To record those that ended while the daemon was stopped.
                self.join(game_id)
            self._announce()

    def wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def _has_begun(self, key: Hashable) -> bool:
        game = self.games.get(key) if isinstance(key, int) else None
        return key in self._ended or bool(game and (game.slot or game.mirror.over))

    def _on_change(self, game: Game) -> None:
        if game.done:
            del self.games[game.id]
            self.unfinished.discard(game.id)
            if game.mirror.over:
                self._remember_ending(game.id)
        elif game.slot and game.id not in self.unfinished:
            self._forget_yesterday()
            self._begun.setdefault(game.id, (time.time(), str(game.slot.opponent_id)))
        self._announce()

    def _remember_ending(self, game_id: int) -> None:
        self._ended[game_id] = None
        if len(self._ended) > _ENDINGS_REMEMBERED:
            self._ended.popitem(last=False)

    def _forget_yesterday(self) -> None:
        while self._begun and next(iter(self._begun.values()))[0] < time.time() - DAY_SECONDS:
            self._begun.popitem(last=False)

    def _announce(self) -> None:
        if not self._status_due:
            self._status_due = True
            asyncio.get_running_loop().call_soon(self._send_status)

    def _send_status(self) -> None:
        self._status_due = False
        self.wake()
        counts = Counter(game.slot.speed for game in self.games.values() if game.slot)
        status = {f"ongoing_{speed}_count": counts[speed] for speed in SPEEDS}
        if status != self._status:
            self._status = status
            self._session.post("bot/status", status)


def _can_wait(game: Game) -> bool:
    return game.slot is not None and game.slot.speed == "correspondence"
