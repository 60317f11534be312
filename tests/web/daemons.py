"""`gobot serve` as a process with its page on a free loopback port, and the stand-in OGS on a thread."""

import asyncio
import contextlib
import json
import os
import re
import socket
import subprocess
import threading
import time

import requests
import socketio
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.support.ogs_server import API_KEY, BOT_NAME, OgsServer
from tests.support.processes import GOBOT

TOKEN = "a-t0ken-that-is-long-enough"
RANDOM = {"kind": "random"}


def eventually(condition, seconds=120):
    """It looks ever less often, so that several threads which wait long stay under the page's limit on requests."""
    deadline, pause = time.monotonic() + seconds, 0.02
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition was never met"
        time.sleep(pause)
        pause = min(1.2 * pause, 0.25)
    return result


@contextlib.contextmanager
def reserved_address():
    """For a daemon that restarts on one port, which the system must give to nobody else meanwhile."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{holder.getsockname()[1]}"


def write_config(folder, **config):
    config["web"] = {"listen": "127.0.0.1:0"} | config.get("web", {})
    path = folder / "gobot.yaml"
    path.write_text(yaml.safe_dump({"state_dir": "state"} | config))
    return path


def shelve(folder, game_id, moves=(), changed=None, result="", **terms):
    """Leave a game for the daemon to find, in version 1 of the format."""
    usual = {"size": 9, "color": "black", "handicap": 0, "komi": 7.5, "rules": "chinese-ogs", "kind": "random"}
    game = {"version": 1, "terms": usual | {"level": "9k"} | terms, "moves": list(moves), "dead": None}
    path = folder / "state" / "web" / f"{game_id}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(game | {"result": result, "started": 1.7e9, "changed": changed or time.time()}))
    return path


def at(vertex, side=9):
    return (side - int(vertex[1:])) * side + "ABCDEFGHJKLMNOPQRST".index(vertex[0])


def moves(vertices):
    return [None if vertex == "pass" else at(vertex) for vertex in vertices.split()]


class Daemon:
    def __init__(self, folder, token=None, stand_in=None, env=None, **config):
        self.folder, self.config, self._log = folder, config, folder / "log"
        self._environment = os.environ | {"GOBOT_WEB_TOKEN": token or ""} | (env or {})
        self.http = requests.Session()
        if token:
            self.http.headers["Authorization"] = f"Bearer {token}"
        if stand_in:
            self._environment["GOBOT_OGS_API_KEY"] = API_KEY
            config["ogs"] = {"server": stand_in.server.url, "username": BOT_NAME} | config.get("ogs", {})

    def __enter__(self):
        with self._log.open("w") as log:
            command = [*GOBOT, "serve", "-c", write_config(self.folder, **self.config)]
            self.process = subprocess.Popen(command, env=self._environment, stdout=log, stderr=log)
        try:
            self.url = eventually(self._address, 280)
        except BaseException:
            self.process.kill()
            raise
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.kill()
        self.process.wait()
        assert "Traceback" not in self.log, self.log

    def _address(self):
        assert self.process.poll() is None, self.log
        found = re.search(r"review at (http://\S+)/", self.log)
        return found and found[1]

    @property
    def log(self):
        return self._log.read_text()

    def restart(self):
        """After a kill -9."""
        self.__exit__()
        self.__enter__()

    def get(self, path, **options):
        return self.http.get(self.url + path, timeout=120, **options)

    def post(self, path, body=None, **options):
        return self.http.post(self.url + path, json=body, timeout=120, **options)

    @contextlib.asynccontextmanager
    async def socket_client(self):
        async with socketio.AsyncSimpleClient(request_timeout=120) as client:
            await client.connect(self.url, transports=["websocket"], wait_timeout=120)
            yield client

    def new_game(self, **terms):
        reply = self.post("/api/games", terms)
        assert reply.status_code == 201, reply.text
        return self.settled(reply.json()["id"])

    def act(self, game, action, **body):
        reply = self.post(f"/api/games/{game['id']}/{action}", body)
        assert reply.ok, reply.text
        return self.settled(game["id"])

    def play(self, game, point):
        return self.act(game, "move", at=point, number=game["moves"])

    def settled(self, game_id):
        """The game, once the bot has nothing more to do in it."""

        def view():
            game = self.get(f"/api/games/{game_id}").json()
            return game["phase"] not in ("loading", "thinking", "counting") and game

        return eventually(view)

    def metric(self, name, **labels):
        samples = (
            each for family in text_string_to_metric_families(self.get("/metrics").text) for each in family.samples
        )
        return next(each.value for each in samples if (each.name, each.labels) == (name, labels))


class StandIn:
    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.server = self._await(OgsServer().__aenter__())
        return self

    def __exit__(self, *_):
        self._await(self.server.__aexit__())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def call(self, function, *arguments, **options):
        async def call():
            return function(*arguments, **options)

        return self._await(call())

    def _await(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(120)


def refusal(reply):
    return reply.status_code, reply.json()["error"]
