"""Who may reach the page, and how much they may ask of it."""

import asyncio
import contextlib
import selectors
import signal
import socket
from types import SimpleNamespace
from urllib.parse import urlsplit

import aiohttp
import pytest
from aiohttp.test_utils import make_mocked_request

from gobot.errors import GobotError
from gobot.web.channel import MAX_SOCKETS
from gobot.web.rates import RateLimit
from gobot.web.refusals import Refusal, read_body
from gobot.web.service import MAX_CONNECTIONS
from gobot.web.settings import WebSettings
from tests.support.processes import one_line_error, run_gobot
from tests.web.daemons import RANDOM, TOKEN, Daemon, eventually, refusal, write_config

SOCKET = "/socket.io/?EIO=4&transport=websocket"
PRIVATE = ["/api/options", "/api/records", "/api/opponents", "/api/games/x", "/metrics", "/healthz", SOCKET, "/nothing"]


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("local"), agent=RANDOM) as daemon:
        yield daemon


def handshake(daemon, **headers):
    async def connect():
        async with aiohttp.ClientSession() as session:
            try:
                async with session.ws_connect(daemon.url + SOCKET, headers=headers):
                    return 101
            except aiohttp.WSServerHandshakeError as error:
                return error.status

    return asyncio.run(connect())


@contextlib.asynccontextmanager
async def joined(session, daemon, **options):
    async with session.ws_connect(daemon.url + SOCKET, **options) as wire:
        await wire.receive_str()
        await wire.send_str("40")
        await wire.receive_str()
        yield wire


@pytest.mark.parametrize("host", ["localhost:9000", "LOCALHOST", "127.0.0.1:1", "[::1]:8765"])
def test_any_loopback_name_and_port_is_served_as_through_a_tunnel(local, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert (local.get("/healthz", headers=headers).status_code, handshake(local, **headers)) == (200, 101)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.test"},
        {"Host": "other.test", "Origin": "http://other.test"},
        {"Host": "localhost.other.test"},
        {"Host": "127.0.0.1.other.test"},
        {"Host": "localhost@other.test"},
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"X-Forwarded-For": "192.0.2.1"},
    ],
    ids=str,
)
def test_other_hosts_and_origins_are_refused_everywhere(local, headers):
    replies = [local.get(path, headers=headers) for path in ("/", "/static/main.js", "/metrics", "/api/records")]
    replies.append(local.post("/api/games", {}, headers=headers))
    assert [reply.status_code for reply in replies] == [403] * 5
    assert handshake(local, **headers) == 403


def test_a_link_from_another_site_opens_the_page_under_a_strict_policy(local):
    reply = local.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"})
    policy = reply.headers["Content-Security-Policy"]
    assert reply.ok
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    assert local.get("/static/%2e%2e%2fservice.py").status_code in (403, 404)


def test_a_token_guards_everything_but_the_sign_in_form_and_can_be_changed(tmp_path):
    (tmp_path / "token").write_text(f"{TOKEN}\r\n", encoding="utf-8-sig")
    web = {"token_file": "token", "hosts": "Go.Example.test"}
    with Daemon(tmp_path, agent=RANDOM, web=web) as daemon:
        bearer = {"Authorization": f"Bearer {TOKEN}"}
        for wrong in ({}, {"Authorization": "Bearer é"}, {"Cookie": "gobot_session=99999999999.00"}):
            assert {daemon.get(path, headers=wrong).status_code for path in PRIVATE} == {401}
            assert daemon.post("/api/games", {}, headers=wrong).status_code == handshake(daemon, **wrong) == 401
        assert "Access token" in daemon.get("/").text
        assert refusal(daemon.post("/login", {"token": TOKEN[:-1]})) == (403, "That is not the token.")

        proxied = {"Host": "go.example.test", "Origin": "https://go.example.test", "X-Forwarded-For": "192.0.2.1"}
        login = daemon.post("/login", {"token": TOKEN}, headers=proxied)
        cookie, *flags = login.headers["Set-Cookie"].split("; ")
        assert {"HttpOnly", "Secure", "SameSite=Lax"} <= set(flags)
        assert TOKEN not in cookie + login.text + daemon.log
        assert handshake(daemon, Cookie=cookie, **proxied) == handshake(daemon, **bearer) == 101
        assert daemon.get("/metrics", headers=bearer | {"Host": "other.test"}).status_code == 403

        assert any(daemon.get("/metrics").status_code == 429 for _ in range(2000))
        assert daemon.get("/metrics", headers=bearer).ok

        async def change_token():
            async with aiohttp.ClientSession() as session, joined(session, daemon, headers=bearer) as wire:
                (tmp_path / "token").write_text(TOKEN[::-1])
                daemon.process.send_signal(signal.SIGHUP)
                return [message.data async for message in wire]

        assert asyncio.run(change_token()) == []
        assert eventually(lambda: {daemon.get("/metrics", headers={"Cookie": cookie}).status_code} - {429}) == {401}
        assert daemon.get("/metrics", headers={"Authorization": f"Bearer {TOKEN[::-1]}"}).ok


@pytest.mark.parametrize(
    ("web", "token", "expected"),
    [
        ({"listen": "0.0.0.0:0"}, "", "other machines can reach, so it needs a token: set GOBOT_WEB_TOKEN"),
        ({"hosts": ["go.example.test"]}, "", "web.hosts opens the page to other machines, so it needs a token"),
        ({}, "hunter2", "at least 16 characters"),
    ],
)
def test_an_unsafe_setting_stops_the_start(tmp_path, web, token, expected):
    config = write_config(tmp_path, agent=RANDOM, web=web)
    assert expected in one_line_error(run_gobot("serve", "-c", config, env={"GOBOT_WEB_TOKEN": token}))


def test_a_port_in_use_is_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        listen = f"127.0.0.1:{taken.getsockname()[1]}"
        done = run_gobot("serve", "-c", write_config(tmp_path, web={"listen": listen}))
    assert (
        one_line_error(done) == f"gobot: cannot serve the page on {listen}: Address already in use; change web.listen"
    )


@pytest.mark.parametrize(
    ("listen", "address"),
    [(8080, ("127.0.0.1", 8080)), (" LocalHost:80", ("localhost", 80)), ("[::1]:8765", ("::1", 8765))],
)
def test_addresses_as_people_type_them(listen, address):
    assert WebSettings.checked({"listen": listen}, "").address == address


@pytest.mark.parametrize("listen", ["127.0.0.1", ":80", "127.0.0.1:65536", "http://127.0.0.1:80", "0:80", "a.test:80"])
def test_a_malformed_address_is_refused(listen):
    with pytest.raises(GobotError, match="listen: expected an IP address and a port"):
        WebSettings.checked({"listen": listen}, "")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"", (400, "Cannot review this game: it is not SGF")),
        (bytes(range(256)) * 8, (400, "Cannot review this game")),
        (b"(;SZ[9];B[aa];W[aa])", (400, "move 2, White A9, is illegal")),
        (b"CA[" * 300_000, (400, "it is not SGF")),
        (b"(;SZ[52])", (400, "a 52x52 board is not supported")),
        (b"(;SZ[9]" + b";B[];W[]" * 1001 + b")", (400, "over the limit of 2,000 moves")),
        (b"(;C[" + b"x" * (1 << 20) + b"])", (413, "The file is over the limit of 1 MiB")),
        (iter([b"x" * (1 << 16)] * 17), (413, "The file is over the limit of 1 MiB")),
    ],
    ids=["empty", "binary", "illegal", "unclosed", "wide", "long", "large", "streamed"],
)
def test_a_bad_upload_is_refused_with_its_cause(local, content, expected):
    status, message = refusal(local.post("/api/reviews", data=content))
    assert status == expected[0]
    assert expected[1] in message


def test_a_bad_request_is_refused_with_its_cause(local):
    for body, expected in [
        (b"{", (400, "The request is not JSON.")),
        (b"[" * 4000, (400, "The request is not JSON.")),
        (rb'{"\ud800": 1}', (400, "The request is not valid Unicode.")),
        (b" " * 5000, (413, "The request is over the limit of 4 KiB.")),
        (b'{"komi": NaN}', (400, "Bad request: komi: Input should be a finite number.")),
    ]:
        assert refusal(local.post("/api/games", data=body)) == expected
    for path in (
        "/api/records?page=-1",
        "/api/reviews/game-0/sgf",
        f"/api/reviews/game-{'9' * 30}/sgf",
        "/api/games/%00",
        f"/static/{'a' * 300}.js",
    ):
        assert refusal(local.get(path))[0] in (400, 404)
    assert local.get("/api/records", params={"opponent": "' OR 1=1 --"}).json() == {"games": [], "more": False}


def test_a_body_that_never_comes_gives_up_its_connection(monkeypatch):
    class Silence:
        async def readany(self):
            await asyncio.Event().wait()

    async def read():
        await read_body(make_mocked_request("POST", "/login", payload=Silence()), 4096, "the request")

    monkeypatch.setattr("gobot.web.refusals.BODY_SECONDS", 0.01)
    with pytest.raises(Refusal, match="did not arrive within the limit") as refused:
        asyncio.run(read())
    assert refused.value.status == 408


def test_a_rate_limit_says_when_to_come_back(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("gobot.web.rates.time", SimpleNamespace(monotonic=lambda: now[0]))
    limit = RateLimit(2, 10, "uploads")
    for client in "aab":
        limit.charge(client)
    with pytest.raises(Refusal, match="too many uploads: the limit is 2 in 10 seconds") as refused:
        limit.charge("a")
    assert (refused.value.status, refused.value.headers) == (429, {"Retry-After": "5"})
    now[0] = 5.0
    limit.charge("a")


def test_the_socket_serves_a_standard_client_and_refuses_bad_messages(local):
    async def ask():
        async with local.socket_client() as client:
            answers = []
            for request in ("watch", {"\ud800": 1}, {"feed": "game", "id": "x"}, {"feed": "watch", "serial": 3}):
                await client.emit("follow", request)
                answers.append(await client.receive(60))
            return answers

    malformed, garbled, gone, first = asyncio.run(ask())
    assert garbled == ["refused", "The request is not valid Unicode.", 0]
    assert (malformed[0], gone[0], first) == ("refused", "gone", ["order", {"ids": [], "page": 0, "more": False}, 3])


def test_junk_and_too_many_sockets_leave_the_daemon_quiet_and_well(local):
    async def crowd():
        connector = aiohttp.TCPConnector(limit=0)
        async with aiohttp.ClientSession(connector=connector) as session, contextlib.AsyncExitStack() as wires:
            for junk in ("", "x", "42{", "42[]", '42["follow"]', "451-[]", "4" * 5000):
                async with joined(session, local) as wire:
                    await wire.send_str(junk)
            async with joined(session, local) as wire:
                with contextlib.suppress(ConnectionError):
                    for _ in range(300):
                        await wire.send_str('42["anything"]')
                assert (await wire.receive(60)).type is not aiohttp.WSMsgType.TEXT
            with pytest.raises(aiohttp.WSServerHandshakeError) as refused:
                for _ in range(MAX_SOCKETS + 1):
                    await wires.enter_async_context(joined(session, local))
            return refused.value.status

    assert asyncio.run(crowd()) == 503
    eventually(lambda: handshake(local) == 101)
    assert "Traceback" not in local.log


def test_connections_are_limited(local):
    with contextlib.ExitStack() as held:
        closed, address = held.enter_context(selectors.DefaultSelector()), ("127.0.0.1", urlsplit(local.url).port)
        for _ in range(MAX_CONNECTIONS + 20):
            closed.register(held.enter_context(socket.create_connection(address, 60)), selectors.EVENT_READ)
        eventually(lambda: len(closed.select(0)) >= 20, 60)
        assert {key.fileobj.recv(1) for key, _ in closed.select(0)} == {b""}
    eventually(lambda: _answers(local))


def _answers(daemon):
    with contextlib.suppress(OSError):
        return daemon.get("/healthz").ok
    return False
