"""The games of one `state_dir`."""

import time
from dataclasses import astuple, fields, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from gobot.engine.agent import Lead, Winrate
from gobot.engine.position import Position
from gobot.engine.values import Color
from gobot.errors import GobotError
from gobot.files import replacing
from gobot.store.backlog import Backlog
from gobot.store.database import Database
from gobot.store.records import Appraisal, Pairing, StoredGame, Tally, record_as_sgf

DATABASE_NAME = "games.sqlite"
_PAIRING = ", ".join(each.name for each in fields(Pairing))
_SELECT = f"SELECT number, {_PAIRING}, width, height, moves, result, ended FROM games"
_NUMBER = "(SELECT number FROM games WHERE server = ? AND game_id = ?)"


class Store:
    """Writes return at once and happen in the background. Reads block, so the event loop runs them on a thread."""

    def __init__(self, state_dir: Path) -> None:
        self.folder = state_dir
        self.backlog = Backlog()
        self._database = Database(state_dir / DATABASE_NAME)

    def open(self) -> None:
        """Raise now whatever the first use would."""
        with self._database.transaction():
            pass

    def close(self) -> None:
        self.backlog.close()
        self._database.close()

    def begin(self, pairing: Pairing, position: Position) -> None:
        """Note that a game is under way. Doing so again changes nothing."""
        self.backlog.add(partial(self._insert, pairing, position.width, position.height))

    def appraise(self, pairing: Pairing, appraisal: Appraisal) -> None:
        """For a game that has begun. A later appraisal of the same move takes its place."""
        number, winrate, lead, visits = appraisal
        row = (pairing.server, pairing.game_id, number, winrate.black, lead.black, visits)
        self.backlog.add(
            partial(self._query, f"INSERT OR REPLACE INTO appraisals VALUES ({_NUMBER}, ?, ?, ?, ?)", *row)
        )

    def finish(self, pairing: Pairing, position: Position, result: str) -> None:
        """Record the game, begun or not, and write its SGF file. `result` is as in SGF: B+R, W+3.5, 0 or Void."""
        self.backlog.add(partial(self._finish, pairing, position, result, time.time()))

    def discard(self, server: str, game_id: str) -> None:
        """Forget a game that began and will never have a result."""
        unfinished = "SELECT number FROM games WHERE server = ? AND game_id = ? AND ended IS NULL"
        for table in ("appraisals", "games"):
            self.backlog.add(
                partial(self._query, f"DELETE FROM {table} WHERE number IN ({unfinished})", server, game_id)
            )

    def games(
        self, server: str | None = None, opponent: str | None = None, limit: int | None = 50, offset: int = 0
    ) -> list[StoredGame]:
        """Finished games, the latest first."""
        tests = {"server = ?": server, "opponent = ? COLLATE NOCASE": opponent}
        given = {test: value for test, value in tests.items() if value is not None}
        where = " AND ".join(["ended IS NOT NULL", *given])
        page = (-1 if limit is None else limit, offset)
        return self._games(f"WHERE {where} ORDER BY ended DESC LIMIT ? OFFSET ?", *given.values(), *page)

    def game(self, number: int) -> StoredGame:
        found = self._games("WHERE number = ? AND ended IS NOT NULL", number) if 0 < number < 2**63 else []
        if not found:
            raise GobotError(f"there is no finished game number {number}")
        return found[0]

    def unfinished(self, server: str) -> list[StoredGame]:
        return self._games("WHERE ended IS NULL AND server = ?", server)

    def begun_since(self, server: str, instant: float) -> list[StoredGame]:
        return self._games("WHERE started > ? AND +server = ? ORDER BY started", instant, server)

    def sgf(self, number: int) -> str:
        return self._read("SELECT sgf FROM records WHERE number = ?", self.game(number).number)[0][0]

    def appraisals(self, number: int) -> list[Appraisal]:
        self.backlog.flush()
        return self._appraisals(number)

    def results_by_opponent(self, server: str | None = None, limit: int | None = 100) -> list[Tally]:
        """Those with the most games first."""
        rows = self._read(
            "SELECT server, opponent, count(*), sum(outcome = 'won'), sum(outcome = 'lost'), max(ended) FROM games "
            "WHERE ended IS NOT NULL AND server = coalesce(?, server) "
            "GROUP BY server, opponent ORDER BY 3 DESC, 6 DESC LIMIT ?",
            server,
            -1 if limit is None else limit,
        )
        return [Tally(*row) for row in rows]

    def sgf_path(self, pairing: Pairing) -> Path:
        month = f"{datetime.fromtimestamp(pairing.started, UTC):%Y-%m}"
        return self.folder / "games" / pairing.server / month / f"{quote(pairing.game_id, safe='')}.sgf"

    def _insert(self, pairing: Pairing, width: int, height: int) -> None:
        row = (*astuple(pairing), width, height)
        self._query(
            f"INSERT OR IGNORE INTO games ({_PAIRING}, width, height) VALUES ({', '.join('?' * len(row))})", *row
        )

    def _finish(self, pairing: Pairing, position: Position, result: str, ended: float) -> None:
        self._insert(pairing, position.width, position.height)
        (row,) = self._query(f"{_SELECT} WHERE number = {_NUMBER}", pairing.server, pairing.game_id)
        game = _stored(row)
        appraisals = [each for each in self._appraisals(game.number) if each.move_number <= position.move_count]
        sgf = _storable(record_as_sgf(game.pairing, position, result, appraisals))
        # The file first, so that a game which the database calls finished has one.
        with replacing(self.sgf_path(game.pairing)) as draft:
            draft.write_text(sgf, encoding="utf-8")
        with self._database.transaction() as database:
            database.execute("INSERT OR REPLACE INTO records VALUES (?, ?)", (game.number, sgf))
            database.execute(
                "DELETE FROM appraisals WHERE number = ? AND move_number > ?", (game.number, position.move_count)
            )
            database.execute(
                "UPDATE games SET moves = ?, result = ?, outcome = ?, ended = coalesce(ended, ?) WHERE number = ?",
                (position.move_count, result, pairing.outcome(result), ended, game.number),
            )

    def _appraisals(self, number: int) -> list[Appraisal]:
        # SQLite stores NaN as NULL.
        rows = self._query(
            "SELECT move_number, black_winrate, black_lead, visits FROM appraisals "
            "WHERE number = ? AND black_winrate + black_lead IS NOT NULL ORDER BY move_number",
            number,
        )
        return [Appraisal(move, Winrate(winrate), Lead(lead), visits) for move, winrate, lead, visits in rows]

    def _games(self, clauses: str, *values: object) -> list[StoredGame]:
        return [_stored(row) for row in self._read(f"{_SELECT} {clauses}", *values)]

    def _read(self, statement: str, *values: object) -> list[Any]:
        self.backlog.flush()
        return self._query(statement, *values)

    def _query(self, statement: str, *values: object) -> list[Any]:
        with self._database.transaction() as database:
            return database.execute(statement, [_storable(each) for each in values]).fetchall()


def _storable(value: Any) -> Any:
    """JSON can carry half of a surrogate pair, which UTF-8 cannot."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _stored(row: Any) -> StoredGame:
    number, *terms, width, height, moves, result, ended = row
    pairing = Pairing(*terms)
    pairing = replace(pairing, bot_color=Color(pairing.bot_color), ranked=bool(pairing.ranked))
    return StoredGame(number, pairing, width, height, moves, result, ended)
