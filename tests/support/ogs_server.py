"""A stand-in for online-go.com on loopback, with a switch for each way in which a server can fail.

Its `gamedata` has the shape of captured games. Notifications, `active_game`, `active-bots`, pauses, forks, and Canadian
and absolute clocks are synthetic: built from descriptions of the protocol.
"""

import asyncio
import contextlib
import itertools
import json
import socket
import time
from collections import Counter, defaultdict, deque

import socketio
from aiohttp import WSMsgType, web

from tests.support.ogs_game import BOT_ID, FISCHER, HUMAN_ID, Game, now

__all__ = ["API_KEY", "BOT_ID", "BOT_NAME", "FISCHER", "HUMAN_ID", "TOKEN", "Game", "OgsServer", "until"]

BOT_NAME, API_KEY, TOKEN = "mybot", "5ecret-key-0f-the-b0t", "0auth-t0ken-0f-the-b0t"
_GAME_TERMS = ("height", "rules", "ranked", "user", "fork", "human_seconds")


class Client:
    def __init__(self, transport, send):
        self.transport, self.send = transport, send
        self.logged_in = self.silent = False
        self.watched = set()
        self.outbox = asyncio.Queue()


class OgsServer:
    def __init__(self):
        self.games, self.declined, self.frames, self.counts = {}, {}, [], Counter()
        self.clients, self.key, self.keeps_frames = [], API_KEY, True
        self.auto_score = self.clock_first = True
        self.end_signals = ("active_game", "gamedata")
        self.on_login = lambda: None
        self.on_bot_accepts = Game.score
        self.login_errors, self.lag = 0, 0
        self.rest_faults = defaultdict(deque)
        """By call: the replies to give in place of the real ones, as a status or as (status, text)."""
        self.delays = lambda kind, data: [0]
        """When to deliver a game's event, in seconds: none to lose it, several to repeat it."""
        self.ignores = lambda command, data: False
        self.bots, self.bots_go_to, self.offers, self.offer_credential = {}, "all", [], "key"
        self.on_offer = self.accept_offer
        """Called at the offer's first keepalive."""
        self._unanswered = {}
        self._ids, self._site = itertools.count(1001), None

    async def __aenter__(self):
        app = web.Application()
        app.router.add_get("/", self._plain_connection)
        for method, path, call in (
            ("POST", "me/challenges/{id}/accept", self._accept),
            ("POST", "me/challenges/{id}", self._decline),
            ("DELETE", "me/challenges/{id}", self._withdraw),
            ("POST", "me/friends/invitations", self._befriend),
            ("POST", "players/{id}/challenge", self._offer),
            ("GET", "players", self._players),
            ("GET", "games/{id}", self._game),
        ):
            app.router.add_route(method, f"/api/v1/{path}", self._unless_faulty(call))
        self._attach_socketio(app)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, access_log=None)
        await self._runner.setup()
        # It never listens, and keeps other processes from taking the port while the server is down.
        self._place = socket.socket()
        self._place.bind(("127.0.0.1", 0))
        self._place.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, True)
        await self.come_up()
        self.url = "http://{}:{}".format(*self._place.getsockname())
        return self

    async def __aexit__(self, *_):
        self.drop()
        await self._runner.cleanup()
        self._place.close()

    async def go_down(self):
        await self._site.stop()
        self.drop()

    async def come_up(self):
        self._site = web.TCPSite(self._runner, *self._place.getsockname(), reuse_port=True)
        await self._site.start()

    def drop(self):
        for client in self.clients:
            client.transport.abort()
        self.clients = []

    def go_silent(self):
        """As on a half-open socket: those that are open now hear nothing more, and are not heard."""
        for client in self.clients:
            client.silent = True
            client.transport.pause_reading()

    @property
    def watched(self):
        return {game_id for client in self.clients for game_id in client.watched}

    def sent(self, command):
        return [frame[1] for frame in self.frames if frame[0] == command]

    def new_game(self, *terms, **named):
        game_id = next(self._ids)
        game = self.games[game_id] = Game(self, game_id, *terms, **named)
        return game

    def challenge(self, size=9, bot_color="w", time_control=FISCHER, handicap=0, human_moves=1000, **changes):
        terms = {key: changes.pop(key) for key in _GAME_TERMS if key in changes}
        game = self.new_game(size, bot_color, time_control, handicap, human_moves, **terms)
        game.notification = {
            "player_id": BOT_ID,
            "challenge_id": game.id + 5000,
            "game_id": game.id,
            "user": game.user,
            "rules": game.rules,
            "ranked": game.ranked,
            "width": game.width,
            "height": game.height,
            "handicap": handicap,
            "komi": None,
            "challenger_color": "black" if bot_color == "w" else "white",
            "time_control": game.control,
        } | changes
        self.notify("challenge", **game.notification)
        return game

    def notify(self, kind, **fields):
        self.counts["notifications"] += 1
        self.emit("notification", {"id": f"notification-{self.counts['notifications']}", "type": kind} | fields)

    def add_bot(self, bot_id, name, ranking=25, **config):
        self.bots[str(bot_id)] = {"id": bot_id, "username": name, "ranking": ranking, "config": config}

    def accept_offer(self, offer, another_id=False):
        terms, user = offer["game"], {key: self.bots[offer["to"]][key] for key in ("id", "username", "ranking")}
        game_id = next(self._ids) if another_id else offer["game_id"]
        control = terms["time_control_parameters"]
        game = self.games[game_id] = Game(self, game_id, terms["width"], "b", control, user=user, rules=terms["rules"])
        game.start().emit("gamedata", game.gamedata())
        offer["played"] = game

    def reject_offer(self, offer):
        self.notify("gameOfferRejected", game_id=offer["game_id"], message="Not today.")

    def emit(self, *frame):
        self.emit_text(json.dumps(frame))

    def emit_text(self, text):
        for client in self.clients:
            if client.logged_in:
                self._post(client, text)

    def emit_to_watchers(self, game_id, kind, data):
        watchers = [client for client in self.clients if game_id in client.watched]
        text = json.dumps([f"game/{game_id}/{kind}", data])
        for delay, client in itertools.product(self.delays(kind, data) if watchers else (), watchers):
            self._post(client, text, delay)

    def _post(self, client, text, delay=0):
        if delay:
            asyncio.get_running_loop().call_later(delay, self._post, client, text)
        elif not client.silent:
            client.outbox.put_nowait((time.monotonic() + self.lag, text))

    def _connect(self, transport, send):
        async def deliver():
            with contextlib.suppress(ConnectionError):
                while True:
                    due, text = await client.outbox.get()
                    if self.lag:
                        await asyncio.sleep(due - time.monotonic())
                    await send(text)

        client = Client(transport, send)
        client.delivery = asyncio.create_task(deliver())
        self.clients.append(client)
        self.counts["connections"] += 1
        # The bot's own connection is its first.
        if self.bots_go_to == "all" or (self.bots_go_to == "guests" and self.counts["connections"] > 1):
            self._post(client, json.dumps(["active-bots", self.bots]))
        return client

    def _disconnect(self, client):
        client.delivery.cancel()
        self.clients = [each for each in self.clients if each is not client]

    async def _plain_connection(self, request):
        websocket = web.WebSocketResponse()
        await websocket.prepare(request)
        client = self._connect(request.transport, websocket.send_str)

        def hear(command, data=None, *request_id):
            reply = self._hear(client, command, data)
            if request_id and reply is not None:
                self._post(client, json.dumps([*request_id, *reply]))

        try:
            async for message in websocket:
                if message.type is WSMsgType.TEXT and self.lag:
                    asyncio.get_running_loop().call_later(self.lag, hear, *json.loads(message.data))
                elif message.type is WSMsgType.TEXT:
                    hear(*json.loads(message.data))
        finally:
            self._disconnect(client)
        return websocket

    def _attach_socketio(self, app):
        server, clients = socketio.AsyncServer(async_mode="aiohttp", async_handlers=False), {}
        server.attach(app)

        def connect(sid, environ):
            self.counts["socket.io"] += 1
            transport = environ["aiohttp.request"].transport
            clients[sid] = self._connect(transport, lambda text: server.emit(*json.loads(text), to=sid))

        server.on("connect", connect)
        server.on("disconnect", lambda sid, *_: self._disconnect(clients.pop(sid)))
        server.on("*", lambda command, sid, data: self._hear(clients[sid], command, data))

    def _hear(self, client, command, data):
        """The reply's data and error, for a command that has one."""
        if client not in self.clients or client.silent or self.ignores(command, data):
            return None
        self.counts[command] += 1
        if self.keeps_frames:
            self.frames.append((command, data))
        game = self.games.get(data.get("game_id"))
        match command.split("/", 1):
            case ["authenticate"]:
                return self._authenticate(client, data)
            case ["net", "ping"]:
                self._post(client, json.dumps(["net/pong", {"client": data["client"], "server": now()}]))
            case ["challenge", "keepalive"] if offer := self._unanswered.pop(data["challenge_id"], None):
                self.on_offer(offer)
            case ["game", "connect"]:
                client.watched.add(data["game_id"])
                if game and game.phase != "waiting":
                    game.emit("gamedata", game.gamedata())
            case ["game", "disconnect"]:
                client.watched.discard(data["game_id"])
            case ["game", rest] if game:
                game.hear(rest, data)
        return ()

    def _authenticate(self, client, data):
        if self.counts["authenticate"] <= self.login_errors:
            return None, {"code": "internal", "message": "try later"}
        if (data.get("bot_username", BOT_NAME), data["bot_apikey"]) != (BOT_NAME, self.key):
            return ()
        client.logged_in = True
        for game in self.games.values():
            if game.phase not in ("waiting", "finished"):
                self._post(client, json.dumps(["active_game", game.summary()]))
        self.on_login()
        return ({"id": BOT_ID, "username": BOT_NAME},)

    def _unless_faulty(self, call):
        async def handle(request):
            name = call.__name__.lstrip("_")
            self.counts[name] += 1
            if faults := self.rest_faults[name]:
                fault = faults.popleft()
                status, text = fault if isinstance(fault, tuple) else (fault, "<html>Trouble</html>")
                return web.Response(status=status, text=text, content_type="text/html")
            body = await (request.json() if request.content_type == "application/json" else request.post())
            return web.json_response(call(request, body) or {})

        return handle

    def _check_key(self, body):
        if body.get("apikey") != self.key or str(body.get("bot_id")) != str(BOT_ID):
            raise web.HTTPForbidden

    def _challenged(self, request, body):
        self._check_key(body)
        game = self.games[int(request.match_info["id"]) - 5000]
        if game.phase != "waiting":
            raise web.HTTPNotFound
        return game

    def _accept(self, request, body):
        self._challenged(request, body).start()

    def _decline(self, request, body):
        self.declined[self._challenged(request, body).id] = body["rejection_details"]

    def _befriend(self, request, body):
        self._check_key(body)

    def _check_offer_credential(self, request, body):
        if self.offer_credential == "key":
            self._check_key(body)
        elif request.headers.get("Authorization") != f"Bearer {TOKEN}":
            raise web.HTTPUnauthorized

    def _offer(self, request, body):
        self._check_offer_credential(request, body)
        game_id = next(self._ids)
        offer = body | {"to": request.match_info["id"], "game_id": game_id, "id": game_id + 5000}
        self.offers.append(offer)
        self._unanswered[offer["id"]] = offer
        return {"challenge": offer["id"], "game": game_id if game_id % 2 else {"id": game_id}, "uuid": "u"}

    def _withdraw(self, request, body):
        self._check_offer_credential(request, body)
        next(offer for offer in self.offers if str(offer["id"]) == request.match_info["id"])["withdrawn"] = True

    def _players(self, request, body):
        named = [bot for bot in self.bots.values() if bot["username"].lower() == request.query["username"].lower()]
        return {"results": [{"id": bot["id"], "username": bot["username"], "ui_class": "bot"} for bot in named]}

    def _game(self, request, body):
        game = self.games.get(int(request.match_info["id"]))
        if game is None or game.phase == "waiting":
            raise web.HTTPNotFound
        return {"id": game.id, "gamedata": game.gamedata()}


async def until(condition, seconds=60):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.005)
