"""Runs another GTP engine, and talks to it with a deadline on every reply."""

import contextlib
import queue
import subprocess
import threading
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from gobot.errors import GobotError
from gobot.gtp.children import kill_child, start_child
from gobot.gtp.remarks import Remark, remark_in

_LONGEST_REPLY = 1 << 20
_LINES_READ_AHEAD = 1000
_COMMANDS_AT_ONCE = 200
"""So many moves fit in any pipe, so writing them to a hung engine does not block."""
_SECONDS_TO_QUIT = 1.0
_MOST_REMARKS = 10


class EngineFailure(GobotError):
    """The engine cannot be trusted with another command."""


class EngineHung(EngineFailure):
    pass


class Refused(EngineFailure):
    """The engine answered `?`."""


class GtpClient:
    def __init__(self, command: Sequence[str], directory: Path = Path()) -> None:
        self.name = Path(command[0]).name
        self.remarks: deque[Remark] = deque(maxlen=_MOST_REMARKS)
        self.has_remarked = False
        try:
            self._process = start_child(command, directory)
        except OSError as error:
            raise EngineFailure(f"cannot run {command[0]}: {error.strerror}") from None
        self._lines: queue.Queue[bytes] = queue.Queue(_LINES_READ_AHEAD)
        self._last_complaint = ""
        self._killed = False
        threading.Thread(target=self._read_replies, args=[self._process.stdout], daemon=True).start()
        self._complaints = threading.Thread(target=self._read_complaints, args=[self._process.stderr], daemon=True)
        self._complaints.start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def send(self, command: str, seconds: float) -> str:
        """The text of a successful reply. Anything else raises an EngineFailure."""
        self._write(command)
        return self._reply_to(command, seconds)

    def send_all(self, commands: Sequence[str], seconds: float) -> int:
        """Without waiting between them. Says how many succeeded before any was refused, though later ones may run."""
        for start in range(0, len(commands), _COMMANDS_AT_ONCE):
            batch, refused = commands[start : start + _COMMANDS_AT_ONCE], []
            self._write("\n".join(batch))
            for index, command in enumerate(batch, start):
                try:
                    self._reply_to(command, seconds)
                except Refused:
                    refused.append(index)
            if refused:
                return refused[0]
        return len(commands)

    def _reply_to(self, command: str, seconds: float) -> str:
        deadline, verb = time.monotonic() + seconds, command.partition(" ")[0]
        reply = ""
        while not reply.endswith("\n\n"):
            try:
                line = self._lines.get(timeout=max(0.0, deadline - time.monotonic())).decode(errors="replace")
            except queue.Empty:
                line = None
            if line is None or time.monotonic() > deadline + _SECONDS_TO_QUIT:
                raise EngineHung(f"{self.name} did not answer {verb} within {seconds:.3g} s")
            if not line:
                self._complaints.join(_SECONDS_TO_QUIT)
                raise EngineFailure(f"{self.name} exited during {verb}{self._last_complaint}")
            if line.startswith("info ") and "\ninfo " in reply:  # Only an analysis's latest report is of use.
                reply = reply[: reply.index("\ninfo ") + 1]
            # Some engines print a banner before their first reply.
            if reply or line.startswith(("=", "?")):
                reply += line.rstrip() + "\n"
            if len(reply) > _LONGEST_REPLY:
                raise EngineFailure(f"{self.name} sent an endless reply to {verb}")
        if reply.startswith("?"):
            raise Refused(f"{self.name} refused `{command[:80]}`: {reply[1:].strip()[:200]!a}")
        return reply[1:].strip()

    def close(self) -> None:
        with contextlib.suppress(OSError, ValueError, subprocess.TimeoutExpired):
            self._write("quit")
            self._process.wait(_SECONDS_TO_QUIT)
        self.kill()

    def kill(self) -> None:
        if self._killed:
            return
        self._killed = True
        kill_child(self._process)
        self._process.wait()
        with contextlib.suppress(OSError):
            assert self._process.stdin
            self._process.stdin.close()

    def _write(self, command: str) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):  # Reading then finds that it has died.
            self._process.stdin.write(f"{command}\n".encode())
            self._process.stdin.flush()

    def _read_replies(self, stream: IO[bytes]) -> None:
        with stream:
            while self._offer(line := stream.readline(_LONGEST_REPLY)) and line:
                pass
        with contextlib.suppress(queue.Full):
            self._lines.put_nowait(b"")

    def _offer(self, line: bytes) -> bool:
        while not self._killed:
            with contextlib.suppress(queue.Full):
                self._lines.put(line, timeout=_SECONDS_TO_QUIT)
                return True
        return False

    def _read_complaints(self, stream: IO[bytes]) -> None:
        with stream:
            while line := stream.readline(_LONGEST_REPLY):
                if text := line.decode(errors="replace").strip():
                    self._last_complaint = f", after saying {text[:200]!a}"
                if remark := remark_in(text):
                    self.remarks.append(remark)
                    self.has_remarked = True
