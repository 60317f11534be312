"""The calls to OGS that go over HTTP. The API key travels in their bodies."""

import asyncio
import json
from http import HTTPStatus
from typing import Any

import requests
from pydantic import SecretStr

from gobot.connectors.ogs.challenges import Decline
from gobot.connectors.ogs.wires import MAX_FRAME_BYTES
from gobot.engine.threads import in_background
from gobot.errors import GobotError

RETRY_SECONDS = (0.5, 1, 2, 5)
_TIMEOUT_SECONDS, _LONGEST_RETRY_AFTER = 10, 30
_CALLS_AT_ONCE = 8


class RestFailure(GobotError):
    def __init__(self, message: str, status: int | None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def denied(self) -> bool:
        return self.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)


class Rest:
    def __init__(self, server: str, key: SecretStr, token: SecretStr | None) -> None:
        self.key, self.token, self.bot_id = key, token, 0
        """The token, if there is one, makes and withdraws the bot's own challenges."""
        self._server, self._turns = server, asyncio.Semaphore(_CALLS_AT_ONCE)

    async def accept(self, challenge_id: int) -> None:
        await self._call("POST", f"me/challenges/{challenge_id}/accept", data=self._signed({}))

    async def decline(self, challenge_id: int, reason: Decline) -> None:
        details = {"message": reason.message, "rejection_code": reason.code, "details": reason.details}
        body = {"delete": True, "message": reason.message, "rejection_details": details}
        await self._call("POST", f"me/challenges/{challenge_id}", json=self._signed(body))

    async def befriend(self, user_id: int) -> None:
        await self._call("POST", "me/friends/invitations", data=self._signed({"from_user": user_id}))

    async def offer(self, player_id: int, terms: dict[str, Any]) -> Any:
        """Not tried again after a failure that may have left a challenge open."""
        return await self._call("POST", f"players/{player_id}/challenge", repeatable=False, **self._as_owner(terms))

    async def withdraw(self, challenge_id: int) -> None:
        try:
            await self._call("DELETE", f"me/challenges/{challenge_id}", **self._as_owner({}))
        except RestFailure as failure:
            if failure.status not in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):  # Both mean that it is gone.
                raise

    async def game(self, game_id: int) -> Any:
        return await self._call("GET", f"games/{game_id}")

    async def players_named(self, username: str) -> Any:
        return await self._call("GET", "players", params={"username": username})

    def _signed(self, body: dict[str, Any]) -> dict[str, Any]:
        return body | {"apikey": self.key.get_secret_value(), "bot_id": self.bot_id}

    def _as_owner(self, body: dict[str, Any]) -> dict[str, Any]:
        if self.token:
            return {"json": body, "headers": {"Authorization": f"Bearer {self.token.get_secret_value()}"}}
        return {"json": self._signed(body)}

    async def _call(self, method: str, path: str, repeatable: bool = True, **parts: Any) -> Any:
        """The reply's JSON, or None if it is empty."""
        delays = iter(RETRY_SECONDS)
        while True:
            status, least_delay = None, 0
            try:
                async with self._turns:
                    status, least_delay, body = await asyncio.wrap_future(
                        in_background(self._send, method, path, parts)
                    )
                if 200 <= status < 300:
                    return json.loads(body) if body.strip() else None
                problem = f"the server answered {status}"
                passing = status == HTTPStatus.TOO_MANY_REQUESTS or (repeatable and status >= 500)
            except requests.RequestException as error:
                problem, passing = type(error).__name__, repeatable
            except (ValueError, RecursionError):  # Such as the page of a proxy, or of maintenance.
                problem, passing = "the reply was not JSON", repeatable
            if not passing or (delay := next(delays, None)) is None:
                raise RestFailure(f"{path} failed: {problem}", status)
            await asyncio.sleep(max(delay, least_delay))

    def _send(self, method: str, path: str, parts: dict[str, Any]) -> tuple[int, int, bytes]:
        # A redirect could carry the key to another host.
        url = f"{self._server}/api/v1/{path}"
        with requests.request(
            method, url, timeout=_TIMEOUT_SECONDS, allow_redirects=False, stream=True, **parts
        ) as reply:
            body = bytearray()
            for chunk in reply.iter_content(1 << 16):
                body += chunk
                if len(body) > MAX_FRAME_BYTES:
                    raise ValueError
            wait = reply.headers.get("Retry-After", "")
            return reply.status_code, min(int(wait), _LONGEST_RETRY_AFTER) if wait.isdecimal() else 0, bytes(body)
