"""One run of kgsGtp, from its start to its exit."""

import asyncio
import contextlib
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from loguru import logger

from gobot.connectors.kgs import notices
from gobot.connectors.kgs.properties import format_properties, write_for_owner
from gobot.connectors.kgs.settings import KgsSettings
from gobot.engine.threads import in_background
from gobot.errors import GobotError
from gobot.gtp.children import kill_child, start_child
from gobot.gtp.server import serve
from gobot.gtp.session import Session
from gobot.gtp.table import CommandTable
from gobot.redaction import redacted
from gobot.services.service import LoginRefused

_SECONDS_TO_LOG_OUT = 5.0
_LONGEST_LOG_LINE, _LONGEST_QUOTE = 1 << 16, 300


class Bridge:
    """Use it on the event loop. The session answers on a thread of its own."""

    def __init__(self, settings: KgsSettings, properties: Path, listener: Callable[[str], None]) -> None:
        self.logged_in = False
        self.complaint = ""
        """The last thing that its log said was wrong."""
        self._settings, self._properties, self._listener = settings, properties.absolute(), listener
        self._refused = self._misconfigured = False
        self._leaving = asyncio.Event()

    def log_out(self) -> None:
        self._leaving.set()

    async def run(self, session: Session, commands: CommandTable) -> int:
        """Returns the exit status. Raises GobotError if another run would fail in the same way."""
        write_for_owner(
            self._properties, format_properties(self._settings, self._settings.password().get_secret_value())
        )
        try:
            # Its log has to be in English to be understood.
            process = start_child(["java", "-jar", str(self._settings.jar), str(self._properties)], LC_MESSAGES="C")
            status = await self._supervise(process, session, commands)
        finally:
            self._properties.unlink(missing_ok=True)
        if self._refused:
            raise LoginRefused(f"KGS refused the name or password of {self._settings.name}: {self.complaint}")
        if self._misconfigured:
            raise GobotError(f"the KGS bridge cannot start: {self.complaint}")
        return status

    async def _supervise(self, process: subprocess.Popen[bytes], session: Session, commands: CommandTable) -> int:
        assert process.stdin and process.stdout and process.stderr
        answering = asyncio.wrap_future(in_background(serve, session, process.stdout, process.stdin, commands))
        listening = asyncio.ensure_future(self._listen(process.stderr))
        exited = asyncio.wrap_future(in_background(process.wait))
        leaving = asyncio.ensure_future(self._leaving.wait())
        try:
            ends: list[asyncio.Future[Any]] = [answering, exited, leaving]
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        finally:
            leaving.cancel()
            session.finished = True
            in_background(process.stdin.close)  # The end of the engine's output is its cue to log out.
            try:
                await asyncio.wait([exited], timeout=_SECONDS_TO_LOG_OUT)
            finally:
                kill_child(process)
        await asyncio.wait([listening], timeout=_SECONDS_TO_LOG_OUT)
        return await exited

    async def _listen(self, log: IO[bytes]) -> None:
        """On the loop. A thread could be late with a line that the bridge wrote before its next command."""
        lines = asyncio.StreamReader(_LONGEST_LOG_LINE)
        pipe, _ = await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), log)
        with contextlib.closing(pipe):
            while not lines.at_eof():
                try:
                    line = await lines.readline()
                except ValueError:  # Overlong.
                    continue
                if line:
                    self._hear(line.decode(errors="replace").strip())

    def _hear(self, line: str) -> None:
        self.logged_in |= notices.is_login(line) or notices.game_started(line) is not None
        refusal = not self.logged_in and notices.is_refusal(line)
        fatal = not self.logged_in and notices.is_fatal_setup(line)
        complains = refusal or fatal or notices.is_complaint(line)
        quote = ascii(redacted(notices.without_level(line))[:_LONGEST_QUOTE])[1:-1]
        logger.log("WARNING" if complains else "DEBUG", "KGS bridge: {}", quote)
        if complains and not self._refused:
            self.complaint = quote
        self._refused |= refusal
        self._misconfigured |= fatal
        if refusal:
            self.log_out()
        self._listener(line)
