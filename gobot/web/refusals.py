"""How the page's API says no."""

import asyncio
import json
from typing import Any, TypeVar

from aiohttp import web

from gobot.errors import GobotError
from gobot.redaction import redacted
from gobot.settings import Settings

MAX_JSON_BYTES = 4096
BODY_SECONDS = 60
S = TypeVar("S", bound=Settings)


class Refusal(GobotError):
    """The message is a sentence for the visitor. Any other GobotError that reaches a reply has status 400."""

    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers or {}


class Gone(Refusal):
    def __init__(self, message: str) -> None:
        super().__init__(404, message)


def sentence(error: Exception) -> str:
    text = redacted(str(error)).rstrip(".")
    return f"{text[:1].upper()}{text[1:]}."


async def read_body(request: web.Request, most_bytes: int, what: str) -> bytes:
    limit = f"{most_bytes >> 20} MiB" if most_bytes >> 20 else f"{most_bytes >> 10} KiB"
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            while max(len(body), request.content_length or 0) <= most_bytes:
                chunk = await request.content.readany()
                if not chunk:
                    return bytes(body)
                body += chunk
    except TimeoutError:
        raise Refusal(408, f"{what} did not arrive within the limit of {BODY_SECONDS} seconds") from None
    raise Refusal(413, f"{what} is over the limit of {limit}")


async def read_json(request: web.Request, model: type[S]) -> S:
    body = await read_body(request, MAX_JSON_BYTES, "the request")
    try:
        values: Any = json.loads(body or b"{}")
    except (ValueError, RecursionError):
        raise Refusal(400, "the request is not JSON") from None
    return understood(values, model)


def understood(values: object, model: type[S]) -> S:
    try:
        return model.checked(values, "bad request")
    except UnicodeError:  # JSON can carry half of a surrogate pair.
        raise Refusal(400, "the request is not valid Unicode") from None
