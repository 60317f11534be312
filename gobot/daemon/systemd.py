"""Tells systemd how the daemon is doing. Without NOTIFY_SOCKET, none of it does anything."""

import asyncio
import contextlib
import os
import socket
import sys
from collections.abc import Callable

_BEAT_SECONDS = 10.0
_SECONDS_FOR_NEWS = 10.0
"""If systemd is slow to read, a beat is dropped, but what is said only once waits this long."""


class Systemd:
    def __init__(self) -> None:
        # Taken out of the environment, so that no engine or bridge speaks for the daemon.
        address = os.environ.pop("NOTIFY_SOCKET", "")
        watchdog = os.environ.pop("WATCHDOG_USEC", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._seconds = min(_BEAT_SECONDS, int(watchdog) / 3e6) if watchdog.isdecimal() else _BEAT_SECONDS
        self._ready = False

    def ready(self) -> None:
        self._ready = True
        self._send("READY=1", seconds=_SECONDS_FOR_NEWS)

    def stopping(self) -> None:
        self._send("STOPPING=1", seconds=_SECONDS_FOR_NEWS)

    async def keep_beating(self, status: Callable[[], str]) -> None:
        """From the event loop, so that the watchdog fires if that is stuck. A first start may calibrate for minutes."""
        while self._address:
            patience = [] if self._ready else [f"EXTEND_TIMEOUT_USEC={round(6e6 * _BEAT_SECONDS)}"]
            self._send("WATCHDOG=1", f"STATUS={status()}", *patience)
            await asyncio.sleep(self._seconds or _BEAT_SECONDS)

    def _send(self, *lines: str, seconds: float = 0) -> None:
        if sys.platform == "linux" and self._address:
            with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
                sender.settimeout(seconds)
                sender.connect(self._address)
                sender.send("\n".join(lines).encode())
