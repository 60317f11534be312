"""The SQLite file and its schema."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gobot.errors import GobotError

SCHEMA_VERSION = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS games (
    number INTEGER PRIMARY KEY,
    server TEXT NOT NULL, game_id TEXT NOT NULL, bot_color INTEGER NOT NULL, bot_name TEXT NOT NULL,
    opponent TEXT NOT NULL, opponent_id TEXT NOT NULL, opponent_rank REAL,
    speed TEXT NOT NULL, ranked INTEGER NOT NULL, level TEXT NOT NULL, started REAL NOT NULL,
    width INTEGER NOT NULL, height INTEGER NOT NULL,
    moves INTEGER NOT NULL DEFAULT 0, result TEXT NOT NULL DEFAULT '', outcome TEXT, ended REAL,
    UNIQUE (server, game_id)
);
CREATE INDEX IF NOT EXISTS games_by_end ON games (ended);
CREATE INDEX IF NOT EXISTS games_by_start ON games (started);
CREATE INDEX IF NOT EXISTS games_by_opponent ON games (opponent COLLATE NOCASE, ended);
CREATE TABLE IF NOT EXISTS records (number INTEGER PRIMARY KEY REFERENCES games, sgf TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS appraisals (
    number INTEGER NOT NULL REFERENCES games, move_number INTEGER NOT NULL,
    black_winrate REAL, black_lead REAL, visits INTEGER NOT NULL,
    PRIMARY KEY (number, move_number)
) WITHOUT ROWID;
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""


class StoreUnavailable(GobotError):
    """The disk is full, or the file is locked or out of reach. Trying later may work."""


class Database:
    """Opened on first use. Any thread may use it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                self._connection = self._connection or self._open()
                with self._connection:
                    yield self._connection
            except (sqlite3.OperationalError, OSError) as error:
                self.close()
                raise StoreUnavailable(f"{self.path}: {getattr(error, 'strerror', error)}") from None
            except sqlite3.DatabaseError as error:
                raise GobotError(f"{self.path}: {error}") from None

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    def _open(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(self.path, check_same_thread=False)
        try:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > SCHEMA_VERSION:
                raise GobotError(
                    f"{self.path} has schema version {version}, and this gobot knows up to {SCHEMA_VERSION}: upgrade it"
                )
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = NORMAL")
            if version < SCHEMA_VERSION:
                connection.executescript(_SCHEMA)
        except BaseException:
            connection.close()
            raise
        return connection
