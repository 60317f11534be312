"""The calls to OGS that go over HTTP. The API key travels in their bodies."""

import asyncio
from http import HTTPStatus
from typing import Any

import requests
from pydantic import SecretStr

from gobot.connectors.ogs.challenges import Decline
from gobot.engine.threads import in_background
from gobot.errors import GobotError

RETRY_SECONDS = (0.5, 2, 5)
_TIMEOUT_SECONDS = 10


class RestFailure(GobotError):
    pass


class Rest:
    def __init__(self, server: str, key: SecretStr, bot_id: int) -> None:
        self._server, self._key, self._bot_id = server, key, bot_id

    async def accept(self, challenge_id: int) -> None:
        await self._post(f"me/challenges/{challenge_id}/accept", data=self._credentials())

    async def decline(self, challenge_id: int, reason: Decline) -> None:
        details = {"message": reason.message, "rejection_code": reason.code, "details": {}}
        body = {"delete": True, "message": reason.message, "rejection_details": details}
        await self._post(f"me/challenges/{challenge_id}", json=body | self._credentials())

    def _credentials(self) -> dict[str, Any]:
        return {"apikey": self._key.get_secret_value(), "bot_id": self._bot_id}

    async def _post(self, path: str, **body: Any) -> None:
        def post() -> int:
            # A redirect could carry the key to another host.
            url = f"{self._server}/api/v1/{path}"
            with requests.post(url, timeout=_TIMEOUT_SECONDS, allow_redirects=False, stream=True, **body) as reply:
                return reply.status_code

        for delay in (0, *RETRY_SECONDS):
            await asyncio.sleep(delay)
            try:
                status = await asyncio.wrap_future(in_background(post))
            except requests.RequestException as error:
                problem = type(error).__name__
                continue
            if 200 <= status < 300:
                return
            problem = f"the server answered {status}"
            if status != HTTPStatus.TOO_MANY_REQUESTS and status < HTTPStatus.INTERNAL_SERVER_ERROR:
                break
        raise RestFailure(f"{path} failed: {problem}")
