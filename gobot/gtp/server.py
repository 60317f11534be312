"""Connects an engine to a pair of byte streams."""

import threading
from collections import deque
from collections.abc import Iterator
from typing import IO

from gobot.gtp.engine import COMMANDS, MAX_LINE_CHARACTERS, answer
from gobot.gtp.session import Session
from gobot.gtp.table import CommandTable

_LINES_READ_AHEAD, _BYTES_READ_AHEAD = 10_000, 1 << 20
_LONGEST_KEPT = 4 * (MAX_LINE_CHARACTERS + 1)
"""A character takes up to four bytes, and the head of an overlong line is enough to refuse it."""
_BLANKS = bytes([*range(10), *range(11, 33), 127])
_INTERRUPT = b"# interrupt"
# File names survive the round trip whatever their bytes.
_CODEC = ("utf-8", "surrogateescape")


def read_lines(source: IO[bytes]) -> Iterator[bytes]:
    """Each line without its leading blanks, and cut short if it is too long to be a command."""
    line = b""
    while piece := source.readline(MAX_LINE_CHARACTERS):
        if len(line) < _LONGEST_KEPT:
            line = (line + piece).lstrip(_BLANKS)
        if piece.endswith(b"\n"):
            yield line
            line = b""
    if line:
        yield line


class _Inbox:
    """Reads on a thread of its own, so that a waiting line can stop an analysis."""

    def __init__(self, source: IO[bytes], waiting: threading.Event) -> None:
        self._source, self._waiting = source, waiting
        self._lines: deque[tuple[bytes, threading.Event]] = deque()
        self._bytes = 0
        self._changed = threading.Condition()
        threading.Thread(target=self._read, name="gtp input", daemon=True).start()

    def next_line(self) -> tuple[bytes, threading.Event]:
        """Empty at the end of the input. The event is set once a later line asks to interrupt this one."""
        with self._changed:
            self._changed.wait_for(lambda: self._lines)
            line, interrupted = self._lines.popleft()
            self._bytes -= len(line)
            if not self._lines:
                self._waiting.clear()
            self._changed.notify_all()
            return line, interrupted

    def _read(self) -> None:
        interrupted = threading.Event()
        try:
            for line in read_lines(self._source):
                if line.rstrip() == _INTERRUPT:
                    interrupted.set()
                    interrupted = threading.Event()
                self._put(line, interrupted)
        finally:
            self._put(b"", interrupted)

    def _put(self, line: bytes, interrupted: threading.Event) -> None:
        with self._changed:
            self._changed.wait_for(lambda: len(self._lines) < _LINES_READ_AHEAD and self._bytes < _BYTES_READ_AHEAD)
            self._lines.append((line, interrupted))
            self._bytes += len(line)
            self._waiting.set()
            self._changed.notify_all()


def serve(session: Session, source: IO[bytes], sink: IO[bytes], commands: CommandTable = COMMANDS) -> None:
    """Answer commands until `quit`, the end of the input, or the controller's closing of the output."""

    def send(piece: str) -> None:
        try:
            sink.write(piece.encode(*_CODEC))
            sink.flush()
        except (OSError, ValueError):  # Closed at the far end, or at this one.
            session.finished = True
            session.input_waiting.set()
            session.interrupted.set()

    inbox = _Inbox(source, session.input_waiting)
    while not session.finished:
        session.ponder()
        line, session.interrupted = inbox.next_line()
        if not line:
            return
        answer(session, line.decode(*_CODEC).removeprefix("\ufeff"), send, commands)
