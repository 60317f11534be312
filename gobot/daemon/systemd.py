"""Tells systemd how the daemon is doing. Without NOTIFY_SOCKET, none of it does anything."""

import asyncio
import contextlib
import os
import socket
import sys
from collections.abc import Callable

_BEAT_SECONDS = 10.0


class Systemd:
    def __init__(self) -> None:
        # Taken out of the environment, so that no engine or bridge speaks for the daemon.
        address = os.environ.pop("NOTIFY_SOCKET", "")
        watchdog = os.environ.pop("WATCHDOG_USEC", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._seconds = min(_BEAT_SECONDS, int(watchdog) / 3e6) if watchdog.isdecimal() else _BEAT_SECONDS
        self._ready = False
        self._unsaid: list[str] = []
        """If systemd is slow to read, this goes with the next beat. Waiting for it would hold up every game."""

    def ready(self) -> None:
        self._ready = True
        self._unsaid.append("READY=1")
        self._send()

    def stopping(self) -> None:
        self._unsaid = ["STOPPING=1"]
        self._send()

    async def keep_beating(self, status: Callable[[], str]) -> None:
        """From the event loop, so that the watchdog fires if that is stuck. A first start may calibrate for minutes."""
        while self._address:
            patience = [] if self._ready else [f"EXTEND_TIMEOUT_USEC={round(6e6 * _BEAT_SECONDS)}"]
            self._send("WATCHDOG=1", f"STATUS={status()}", *patience)
            await asyncio.sleep(self._seconds or _BEAT_SECONDS)

    def _send(self, *lines: str) -> None:
        if sys.platform == "linux" and self._address:
            with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
                sender.setblocking(False)
                sender.sendto("\n".join([*self._unsaid, *lines]).encode(), self._address)
                self._unsaid = []
