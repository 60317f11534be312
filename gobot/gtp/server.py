"""Connects an engine to a pair of byte streams."""

import threading
from collections import deque
from typing import BinaryIO

from gobot.gtp.engine import MAX_LINE_CHARACTERS, answer
from gobot.gtp.session import Session

_LINES_READ_AHEAD = 16
# File names survive the round trip whatever their bytes.
_CODEC = ("utf-8", "surrogateescape")


class _Inbox:
    """Reads on a thread of its own, so that a waiting line can stop an analysis."""

    def __init__(self, source: BinaryIO, waiting: threading.Event) -> None:
        self._source, self._waiting = source, waiting
        self._lines: deque[bytes] = deque()
        self._changed = threading.Condition()
        threading.Thread(target=self._read, name="gtp input", daemon=True).start()

    def next_line(self) -> bytes:
        """Empty at the end of the input."""
        with self._changed:
            self._changed.wait_for(lambda: self._lines)
            line = self._lines.popleft()
            if not self._lines:
                self._waiting.clear()
            self._changed.notify_all()
            return line

    def _read(self) -> None:
        try:
            # A character takes up to four bytes. The head of an overlong line is enough to refuse it.
            while line := self._source.readline(4 * (MAX_LINE_CHARACTERS + 1)):
                rest = line
                while rest and not rest.endswith(b"\n"):
                    rest = self._source.readline(MAX_LINE_CHARACTERS)
                self._put(line)
        finally:
            self._put(b"")

    def _put(self, line: bytes) -> None:
        with self._changed:
            self._changed.wait_for(lambda: len(self._lines) < _LINES_READ_AHEAD)
            self._lines.append(line)
            self._waiting.set()
            self._changed.notify_all()


def serve(session: Session, source: BinaryIO, sink: BinaryIO) -> None:
    """Answer commands until `quit` or the end of the input."""
    inbox = _Inbox(source, session.input_waiting)
    while not session.finished and (line := inbox.next_line()):
        for piece in answer(session, line.decode(*_CODEC).removeprefix("\ufeff")):
            sink.write(piece.encode(*_CODEC))
            sink.flush()
