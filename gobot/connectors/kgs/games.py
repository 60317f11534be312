"""KGS's games, one at a time, as the scheduler and the records see them."""

import asyncio
import contextlib
import secrets
import time
from collections import deque
from collections.abc import Callable, Mapping
from datetime import UTC, datetime

from loguru import logger

from gobot.connectors.kgs import notices
from gobot.engine.agent import Choice, Opponent
from gobot.engine.clock import Clock
from gobot.engine.playouts import playout_ownership
from gobot.engine.position import Position
from gobot.engine.scoring import count, dead_stones
from gobot.engine.sgf import parse_sgf
from gobot.engine.values import RESIGN, Color, InvalidSetup, Point
from gobot.errors import GobotError
from gobot.scheduler.ranks import ADAPTIVE
from gobot.scheduler.seats import Seat
from gobot.services.acquaintance import level_in_force, recognise
from gobot.services.activity import LiveGame
from gobot.services.service import Host
from gobot.store.games import Store
from gobot.store.records import Pairing

SERVER = "kgs"
UNKNOWN = "?"
_SECONDS_FOR_RESULT = 0.3
"""The result comes by another pipe than `kgs-game_over`, and may be a moment behind."""
_SECONDS_TO_LEAVE_GAME = 3.0
_SECONDS_FOR_HABITS = 0.3
SECONDS_TO_RETURN = 300.0
"""How long an opponent waits for a bot that has gone."""
_ADJOURNED_KEPT, _RECORDS_SEARCHED = 100, 1000


class _Game:
    def __init__(self, seat: Seat) -> None:
        self.seat = seat
        self.live: LiveGame | None = None
        """From when the bot's colour is known, and a resumed game has been replayed."""
        self.search: asyncio.Task[Choice] | None = None
        self.resigning = self.over = False
        self.own_result = UNKNOWN
        """As far as GTP shows it."""


class Games:
    """Use it only on the event loop."""

    def __init__(self, host: Host, wants_another: Callable[[], bool]) -> None:
        self.scheduler, self.bot_name, self.finished = host.scheduler, "", 0
        self.stranded: str | None = None
        """The opponent in a game that a bridge left in the middle, until another takes up any game."""
        self.says_it_adapts = self._may_adapt = self._only_free = False
        self._activity, self._wants_another = host.activity, wants_another
        self._game: _Game | None = None
        self._announced: notices.GameStarted | None = None
        self._result = ""
        self._result_heard = asyncio.Event()
        self._adjourned: deque[tuple[Pairing, Position]] = deque(maxlen=_ADJOURNED_KEPT)

    @property
    def playing(self) -> bool:
        return self._game is not None

    async def recall(self) -> None:
        """Take up what an earlier run of the daemon left."""
        store = self._activity.store
        with contextlib.suppress(GobotError):
            for game in await asyncio.to_thread(store.games, SERVER, limit=1):
                if game.result == UNKNOWN and time.time() - (game.ended or 0) < SECONDS_TO_RETURN:
                    self.stranded = game.pairing.opponent
            # The moves of a game that a crash cut short were never stored. If it is resumed, it is recorded whole.
            for game in await asyncio.to_thread(store.unfinished, SERVER):
                store.discard(SERVER, game.pairing.game_id)
                self.stranded = game.pairing.opponent
            self._adjourned.extendleft(await asyncio.to_thread(_adjourned_in, store))

    def before_bridge(self, bot_name: str, tournament: bool) -> None:
        """A bridge asks only once for the greeting that it posts in every game."""
        self.bot_name, self._only_free = bot_name, False
        self.says_it_adapts = self.scheduler.level == ADAPTIVE
        self._may_adapt = self.says_it_adapts and not tournament

    def after_bridge(self) -> None:
        over = self._result_heard.is_set() or (self._game and self._game.over)
        if (self._game or self._announced) and not over:
            self.stranded = self._announced.opponent if self._announced else UNKNOWN
        self.leave()

    def hear(self, line: str) -> None:
        self._only_free |= notices.is_limit_to_free_games(line)
        self._may_adapt &= not notices.is_call_to_tournament(line)
        if started := notices.game_started(line):
            self._announced = started
            self._result_heard.clear()
        elif (result := notices.game_result(line)) and self._game:
            self._result = result
            self._result_heard.set()

    async def prepare(self, width: int, height: int) -> None:
        """Raises only InvalidSetup. Any other error would make the bridge abandon the game, and a seat tries again."""
        try:
            await self.scheduler.prepare(width, height)
        except InvalidSetup:
            raise
        except Exception as error:
            logger.error("Cannot prepare for {}x{}: {}", width, height, error)

    async def start(self) -> None:
        """A game begins, which ends any that the bridge left without a word."""
        if self._game and self._game.live:
            announced = self._announced
            self.leave()
            self._announced = announced
        await self.enter()

    async def enter(self) -> _Game:
        if self._game is None:
            self._game, self.stranded = _Game(self.scheduler.seat(Opponent())), None
            self._activity.set_connection(SERVER, "connected", self.bot_name)
        return self._game

    async def show(self, position: Position, clocks: Mapping[Color, Clock]) -> None:
        if not (self._game and (live := self._game.live)):
            return
        me = live.pairing.bot_color
        running = None if position.is_over else position.to_move
        live.show(position, {me: clocks[me]}, running, "play" if running else "scoring")
        if running is me.opponent:
            self._game.seat.ponder(position)

    async def choose(self, position: Position, imagined: Position, clock: Clock) -> Choice:
        """`imagined` is `position` under the rules to think by, which differ during a cleanup."""
        game, began, until_loss = await self.enter(), time.monotonic(), clock.until_loss
        if game.live is None:
            game.live = self._begin(position, position.to_move)
            await self._recognise(game.seat, game.live.pairing)
        live, clock = game.live, clock.after(time.monotonic() - began)
        live.show(position, {position.to_move: clock}, position.to_move)
        search = game.search = asyncio.create_task(game.seat.choose(imagined, clock))
        if game.resigning:
            search.cancel()
        await asyncio.wait([search])
        if game is not self._game:
            raise GobotError("the game has been left")
        choice = Choice(RESIGN) if search.cancelled() else search.result()
        game.own_result = f"{position.to_move.opponent.letter}+R" if choice.move is RESIGN else UNKNOWN
        seconds = time.monotonic() - began
        live.moved(position, choice, seconds, until_loss - seconds)
        return choice

    async def dead_stones(self, position: Position) -> frozenset[Point]:
        """Never fails, since an error ends a rated game."""
        game = self._game or _Game(self.scheduler.seat(Opponent()))
        try:
            dead = await game.seat.dead_stones(position)
        except Exception as error:
            logger.error("The agent cannot judge the dead stones, so playouts do: {!r}", error)
            dead = dead_stones(position, await asyncio.to_thread(playout_ownership, position))
        finally:
            if game is not self._game:
                game.seat.leave()
        game.own_result = str(count(position, dead))
        return dead

    async def end(self, position: Position) -> bool:
        """For `kgs-game_over`. Returns whether to stay for another game."""
        if game := self._game:
            game.over = True
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._result_heard.wait(), _SECONDS_FOR_RESULT)
            if not game.live and self._announced:
                game.live = self._begin(position, self._announced.color)
            if not (position.is_over or game.own_result.endswith("+R")):
                game.own_result = UNKNOWN
            self.finished += 1
            if game.live:
                game.live.position = position
            if not self._wants_another():
                # The bridge would take the engine's going for a fault while it is still in the game's room.
                await asyncio.sleep(_SECONDS_TO_LEAVE_GAME)
            if game is self._game:
                self.leave(game.own_result)
        return self._wants_another()

    def leave(self, own_result: str = UNKNOWN) -> None:
        """Record the game as it stands. One with no result may be resumed, and then keeps its record."""
        game, self._game, self._announced = self._game, None, None
        result = self._result if self._result_heard.is_set() else own_result
        self._result_heard.clear()
        if game is None:
            return
        if game.search:
            game.search.cancel()
        game.seat.leave()
        if live := game.live:
            live.finish(result)
            logger.info("The KGS game against {} ended: {}.", live.pairing.opponent, result)
            if result == UNKNOWN and live.position.move_count:
                self._adjourned.append((live.pairing, live.position))

    def resign(self) -> None:
        """Takes effect on the bot's turn, the only time at which GTP lets it speak."""
        if self._game:
            self._game.resigning = True
            if self._game.search:
                self._game.search.cancel()

    def _begin(self, position: Position, color: Color) -> LiveGame:
        opponent = self._announced.opponent if self._announced else ""
        game_id = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
        level = level_in_force(self.scheduler.level, ranked=not (self._may_adapt and self._only_free and opponent))
        pairing = self._resumed(position, color, opponent) or Pairing(
            SERVER, game_id, color, self.bot_name, opponent or UNKNOWN, level=level
        )
        logger.info("Playing {} on KGS, as {}.", pairing.opponent, color.name.title())
        return self._activity.begin(pairing, position)

    async def _recognise(self, seat: Seat, pairing: Pairing) -> None:
        seat.opponent = await recognise(self._activity.store, pairing, wants_habits=False)
        if self.scheduler.pace.time.ponder and pairing.opponent != UNKNOWN:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_SECONDS_FOR_HABITS):
                    seat.opponent = await recognise(self._activity.store, pairing, wants_habits=True)

    def _resumed(self, position: Position, color: Color, opponent: str) -> Pairing | None:
        for entry in self._adjourned:
            pairing, left = entry
            if pairing.bot_color is color and opponent in ("", pairing.opponent) and _continues(position, left):
                self._adjourned.remove(entry)
                return pairing
        return None


def _adjourned_in(store: Store) -> list[tuple[Pairing, Position]]:
    games = [game for game in store.games(SERVER, limit=_RECORDS_SEARCHED) if game.result == UNKNOWN and game.moves]
    return [(game.pairing, parse_sgf(store.sgf(game.number)).position) for game in games[:_ADJOURNED_KEPT]]


def _continues(position: Position, left: Position) -> bool:
    # The bot's last move may never have reached the server.
    sure = left.turns[:-1] if left.move_count > 2 else left.turns
    now, then = ((each.width, each.komi, set(each.setup.black)) for each in (position, left))
    return now == then and position.turns[: len(sure)] == sure
