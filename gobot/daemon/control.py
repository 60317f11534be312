"""The socket in `state_dir` through which commands reach the daemon: one line of JSON each way."""

import asyncio
import contextlib
import json
import os
import socket
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from loguru import logger

from gobot.errors import GobotError
from gobot.redaction import redacted

UNIX_ONLY = "the daemon needs Unix sockets and signals: on Windows, run it under WSL"
if sys.platform == "win32":
    raise GobotError(UNIX_ONLY)

SOCKET_NAME = "control.sock"
_LONGEST_ADDRESS = 100
_REQUEST_SECONDS = 10.0
Handlers = Mapping[str, Callable[..., Awaitable[Any]]]


class NotRunning(GobotError):
    exit_status = 3
    """As `systemctl status` has it."""


def ask(state_dir: Path, command: str, seconds: float | None = _REQUEST_SECONDS, **arguments: Any) -> Any:
    """The daemon's answer. Raises GobotError with its refusal."""
    try:
        with _address(state_dir) as address, socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(seconds)
            connection.connect(address)
            connection.sendall(json.dumps([command, arguments]).encode() + b"\n")
            with connection.makefile("rb") as replies:
                line = replies.readline()
    except (FileNotFoundError, ConnectionRefusedError):
        raise NotRunning(
            f"no daemon is running in {state_dir}; for another state_dir, give its config with -c"
        ) from None
    except PermissionError:
        raise GobotError(f"only the daemon's own user and root may reach it in {state_dir}") from None
    except TimeoutError:
        raise GobotError(f"the daemon in {state_dir} did not answer") from None
    if not line:
        raise GobotError("the daemon stopped before it answered")
    reply = json.loads(line)
    if "error" in reply:
        raise GobotError(reply["error"])
    return reply["answer"]


@contextlib.asynccontextmanager
async def listening(state_dir: Path, handlers: Handlers) -> AsyncIterator[None]:
    """The caller holds `state_dir`, so a socket that is already there was left by a crash."""

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError, asyncio.CancelledError):
            writer.write(json.dumps(await _reply(reader, handlers)).encode() + b"\n")
            await writer.drain()

    path, server = state_dir / SOCKET_NAME, None
    try:
        path.unlink(missing_ok=True)
        with _address(state_dir) as address, socket.socket(socket.AF_UNIX) as listener:
            listener.bind(address)
            path.chmod(0o600)  # Before it listens.
            server = await asyncio.start_unix_server(serve, sock=listener.dup())
    except OSError as error:
        logger.error("Commands such as `gobot status` will not work: {}: {}", path, error.strerror or error)
    try:
        yield
    finally:
        if server:
            server.close()
            path.unlink(missing_ok=True)


async def _reply(reader: asyncio.StreamReader, handlers: Handlers) -> dict[str, Any]:
    try:
        command, arguments = json.loads(await asyncio.wait_for(reader.readline(), _REQUEST_SECONDS))
        answer = handlers[command](**arguments)
    except (ValueError, TypeError, KeyError, RecursionError):
        return {"error": "the daemon does not know that request; it may be of another version"}
    try:
        return {"answer": await answer}
    except GobotError as error:
        return {"error": redacted(str(error))}
    except Exception:
        logger.exception("The command {} failed.", command)
        return {"error": "the command failed; the daemon's log has the cause"}


@contextlib.contextmanager
def _address(state_dir: Path) -> Iterator[str]:
    """A socket's address is short. On Linux a longer path goes through a descriptor of its folder."""
    path = str(state_dir / SOCKET_NAME)
    if len(os.fsencode(path)) <= _LONGEST_ADDRESS:
        yield path
        return
    folder = os.open(state_dir, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{folder}/{SOCKET_NAME}"
    finally:
        os.close(folder)
