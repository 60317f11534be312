"""What every request passes first, the socket's too: Host, Origin, the token and the rate."""

import hmac
import time

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler
from loguru import logger
from pydantic import SecretStr

from gobot.errors import GobotError
from gobot.settings import Settings
from gobot.web.rates import RateLimit
from gobot.web.refusals import Refusal, read_json, sentence
from gobot.web.settings import TOKEN_VARIABLE, ip_address, is_loopback, split_authority

_COOKIE, _SESSION_SECONDS = "gobot_session", 30 * 24 * 3600
_OPEN_ROUTES = ("page", "static", "login")
_PROXY_HEADERS = (hdrs.FORWARDED, hdrs.X_FORWARDED_FOR, hdrs.X_FORWARDED_HOST, "X-Real-IP")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
    "Server": "gobot",
}


class _Login(Settings):
    token: str


class Guard:
    def __init__(self) -> None:
        self._hosts: tuple[str, ...] = ()
        self._token: bytes | None = None
        self._admitted = RateLimit(1000, 10, "requests")
        # Behind a proxy all clients share an address, and strangers must not use up the members' allowance.
        self._strangers = RateLimit(100, 10, "requests without the token")

    def configure(self, hosts: tuple[str, ...], token: SecretStr | None) -> bool:
        """Returns whether anything changed."""
        before = self._hosts, self._token
        self._hosts, self._token = hosts, token.get_secret_value().encode() if token else None
        return before != (self._hosts, self._token)

    @web.middleware
    async def middleware(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            self._check(request)
            return await handler(request)
        except GobotError as error:
            refusal = error if isinstance(error, Refusal) else Refusal(400, str(error))
        except web.HTTPError as error:
            refusal = Refusal(error.status, error.reason)
        except (ConnectionError, web.RequestPayloadError):
            refusal = Refusal(400, "the request was cut short")
        except Exception:
            logger.exception("A request to the page failed.")
            refusal = Refusal(500, "something went wrong: the daemon's log says what")
        return web.json_response({"error": sentence(refusal)}, status=refusal.status, headers=refusal.headers)

    def admits(self, request: web.Request) -> bool:
        if self._token is None:
            return True
        scheme, _, bearer = request.headers.get(hdrs.AUTHORIZATION, "").partition(" ")
        if scheme.lower() == "bearer":
            return _same(bearer.strip(), self._token)
        expiry = request.cookies.get(_COOKIE, "").partition(".")[0]
        signed = expiry.isascii() and _same(request.cookies.get(_COOKIE, ""), self._session(expiry).encode())
        return signed and int(expiry) > time.time()

    async def log_in(self, request: web.Request) -> web.Response:
        login, response = await read_json(request, _Login), web.json_response({})
        if self._token is None:
            return response
        if not _same(login.token.strip(), self._token):
            raise Refusal(403, "that is not the token")
        session = self._session(str(int(time.time()) + _SESSION_SECONDS))
        secure = request.headers.get(hdrs.ORIGIN, "").startswith("https:")
        response.set_cookie(_COOKIE, session, max_age=_SESSION_SECONDS, httponly=True, secure=secure, samesite="Lax")
        return response

    def _session(self, expiry: str) -> str:
        """Signed, so that it outlasts a restart but not a change of token, and does not give the token away."""
        assert self._token
        return f"{expiry}.{hmac.new(self._token, f'session until {expiry}'.encode(), 'sha256').hexdigest()}"

    def _check(self, request: web.Request) -> None:
        authority = request.headers.get(hdrs.HOST, "").lower()
        host, _ = split_authority(authority) or ("", None)
        # Another site can point a name of its own at this machine, but not an IP address.
        if not (is_loopback(host) or (self._token and (host in self._hosts or ip_address(host)))):
            raise Refusal(403, "this host name is not served: use localhost, or add the name to web.hosts")
        origin = request.headers.get(hdrs.ORIGIN)
        if origin is not None and origin.lower() not in (f"http://{authority}", f"https://{authority}"):
            raise Refusal(403, "requests from other sites are refused: Origin must match Host")
        if request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and not _follows_link(request):
            raise Refusal(403, "requests from other sites are refused")
        if self._token is None and any(header in request.headers for header in _PROXY_HEADERS):
            raise Refusal(403, f"the page needs a token behind a proxy: set {TOKEN_VARIABLE} or web.token_file")
        admitted = self.admits(request)
        (self._admitted if admitted else self._strangers).charge(request.remote)
        if not admitted and request.match_info.route.name not in _OPEN_ROUTES:
            raise Refusal(401, "this needs the access token", {"WWW-Authenticate": "Bearer"})


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


def _follows_link(request: web.Request) -> bool:
    return request.path == "/" and request.headers.get("Sec-Fetch-Mode") == "navigate"


def _same(given: str, secret: bytes) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret)
