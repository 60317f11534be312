"""Does writes in order on a thread of their own, and keeps them through a full disk."""

import threading
from collections import deque
from collections.abc import Callable

from loguru import logger

from gobot.store.database import StoreUnavailable

MOST_WAITING = 100_000
RETRY_SECONDS = 2.0
_SECONDS_TO_FLUSH = 10.0


class Backlog:
    def __init__(self) -> None:
        self.trouble: str | None = None
        """Why writes are waiting, while they are."""
        self._writes: deque[Callable[[], object]] = deque()
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._closing = threading.Event()

    def __len__(self) -> int:
        return len(self._writes)

    def add(self, write: Callable[[], object]) -> None:
        """`write` must be safe to repeat."""
        with self._changed:
            if len(self._writes) >= MOST_WAITING:
                logger.error("A record is lost: {:,} are already waiting to be written.", MOST_WAITING)
                return
            self._writes.append(write)
            self._changed.notify_all()
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="gobot records", daemon=True)
                self._thread.start()

    def flush(self) -> None:
        """Wait until all is written, or writing fails."""
        with self._changed:
            self._changed.wait_for(lambda: not self._writes or self.trouble, _SECONDS_TO_FLUSH)

    def close(self) -> None:
        with self._changed:
            self._closing.set()
            self._changed.notify_all()
        if self._thread:
            self._thread.join(_SECONDS_TO_FLUSH)
        if self._writes:
            logger.error("{} records could not be written: {}", len(self._writes), self.trouble)

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._writes or self._closing.is_set())
                if not self._writes:
                    return
                last_try = self._closing.is_set()
            trouble = self._attempt(self._writes[0])
            with self._changed:
                if trouble and not self.trouble:
                    logger.error("Cannot write records, which are kept in memory meanwhile: {}", trouble)
                self.trouble = trouble
                if not trouble:
                    self._writes.popleft()
                self._changed.notify_all()
            if trouble and last_try:
                return
            if trouble:
                self._closing.wait(RETRY_SECONDS)

    def _attempt(self, write: Callable[[], object]) -> str | None:
        try:
            write()
        except (StoreUnavailable, OSError) as error:
            return str(error)
        except Exception:
            logger.exception("A record cannot be written.")
        return None
