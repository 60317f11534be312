"""A stand-in for online-go.com on loopback. It referees moves and clocks with sgfmill, and shares no code with gobot.

Its `gamedata` has the shape of captured games. Notifications, `active_game` and Canadian and absolute clocks are
synthetic: built from descriptions of the protocol.
"""

import asyncio
import itertools
import json
import random
import time
from collections import Counter

from aiohttp import WSMsgType, web
from sgfmill import boards

BOT_ID, HUMAN_ID = 102, 101
BOT_NAME, API_KEY = "mybot", "5ecret-key-0f-the-b0t"
FISCHER = {"system": "fischer", "initial_time": 60, "time_increment": 5, "max_time": 120}
CLOCK_SKEW_MS = 3_600_000
"""The server's clock is an hour ahead, so a bot that does not correct for drift misjudges its time."""


def now():
    return time.time() * 1000 + CLOCK_SKEW_MS


def opposite(color):
    return "b" if color == "w" else "w"


class Referee:
    """Chinese rules with positional superko."""

    def __init__(self, size):
        self.board = boards.Board(size)
        self.seen = {self._stones(self.board)}

    @staticmethod
    def _stones(board):
        return frozenset(board.list_occupied_points())

    def after(self, color, x, y):
        """None if the move is illegal."""
        if not (0 <= x < self.board.side and 0 <= y < self.board.side) or self.board.get(y, x):
            return None
        board = self.board.copy()
        board.play(y, x, color)
        return board if board.get(y, x) and self._stones(board) not in self.seen else None

    def play(self, color, x, y):
        if board := self.after(color, x, y):
            self.board = board
            self.seen.add(self._stones(board))
        return board is not None

    def random_move(self, color, rng):
        side = self.board.side
        for y, x in rng.sample(self.board.board_points, side * side):
            near = [(y + dy, x + dx) for dy, dx in ((0, 1), (1, 0), (0, -1), (-1, 0))]
            own_eye = all(self.board.get(*point) == color for point in near if 0 <= min(point) <= max(point) < side)
            if not own_eye and self.after(color, x, y):
                return x, y
        return -1, -1


class Game:
    def __init__(self, server, game_id, size, bot_color, time_control, handicap, human_moves):
        self.server, self.id, self.size, self.bot_color, self.handicap = server, game_id, size, bot_color, handicap
        self.control = {
            "speed": "live",
            "pause_on_weekends": False,
            "time_control": time_control["system"],
        } | time_control
        self.human_moves = human_moves
        """The human passes after this many."""
        self.referee, self.rng = Referee(size), random.Random(game_id)
        self.moves, self.faults, self.removed = [], [], ""
        self.phase, self.result, self.last_move, self.flag = "waiting", {}, now(), None
        self.times = {color: self._first_time() for color in "bw"}
        self.finished = asyncio.Event()

    @property
    def to_move(self):
        placed = max(0, len(self.moves) - max(0, self.handicap - 1))
        return "bw"[placed % 2]

    def player_id(self, color):
        return BOT_ID if color == self.bot_color else HUMAN_ID

    def _first_time(self):
        control = self.control
        main = control.get("initial_time", control.get("main_time", control.get("total_time", 0)))
        return {
            "fischer": {"thinking_time": main, "skip_bonus": False},
            "absolute": {"thinking_time": main},
            "simple": {"thinking_time": 0},
            "byoyomi": {
                "thinking_time": main,
                "periods": control.get("periods"),
                "period_time": control.get("period_time"),
            },
            "canadian": {
                "thinking_time": main,
                "moves_left": control.get("stones_per_period"),
                "block_time": control.get("period_time"),
            },
        }[control["system"]]

    def seconds_left(self):
        left = self.times[self.to_move]
        overtime = left.get("periods", 0) * left.get("period_time", 0) + left.get("block_time", 0)
        return left["thinking_time"] + overtime + self.control.get("per_move", 0)

    def _charge(self, seconds):
        left, control = self.times[self.to_move], self.control
        overrun = max(0, seconds - left["thinking_time"])
        left["thinking_time"] = max(0, left["thinking_time"] - seconds)
        if control["system"] == "fischer":
            left["thinking_time"] = min(control["max_time"], left["thinking_time"] + control["time_increment"])
        elif control["system"] == "byoyomi":
            left["periods"] -= int(overrun // control["period_time"])
        elif control["system"] == "canadian" and overrun:
            left["block_time"], left["moves_left"] = left["block_time"] - overrun, left["moves_left"] - 1
            if not left["moves_left"]:
                left["block_time"], left["moves_left"] = control["period_time"], control["stones_per_period"]

    def clock(self):
        simple = self.control["system"] == "simple"
        return {
            "game_id": self.id,
            "current_player": self.player_id(self.to_move),
            "black_player_id": self.player_id("b"),
            "white_player_id": self.player_id("w"),
            "title": f"Game {self.id}",
            "last_move": round(self.last_move),
            "expiration": round(self.last_move + 1000 * self.seconds_left()),
            "black_time": round(now()) if simple else self.times["b"],
            "white_time": 0 if simple else self.times["w"],
        }

    def gamedata(self):
        players = {
            name: {"username": f"player{self.player_id(name[0])}", "rank": 25.5, "professional": False}
            | {"id": self.player_id(name[0])}
            for name in ("black", "white")
        }
        off = "private pause_on_weekends ranked disable_analysis allow_self_capture automatic_stone_removal "
        off += "aga_handicap_scoring allow_ko allow_superko score_prisoners white_must_pass_last strict_seki_mode "
        off += "opponent_plays_first_after_resume original_disable_analysis"
        on = "free_handicap_placement score_territory score_territory_in_seki score_stones score_handicap score_passes"
        return {
            **dict.fromkeys(off.split(), False),
            **dict.fromkeys(on.split(), True),
            "white_player_id": self.player_id("w"),
            "black_player_id": self.player_id("b"),
            "game_id": self.id,
            "game_name": f"Game {self.id}",
            "players": players,
            "handicap": self.handicap,
            "komi": 7.5,
            "width": self.size,
            "height": self.size,
            "rules": "chinese",
            "time_control": self.control,
            "phase": self.phase,
            "initial_player": "black",
            "moves": self.moves,
            "superko_algorithm": "csk",
            "initial_state": {"black": "", "white": ""},
            "start_time": 1594268000,
            "clock": self.clock(),
            "auto_score": True,
            **self.result,
        }

    def summary(self):
        return {"id": self.id, "phase": self.phase, "player_to_move": self.player_id(self.to_move), "paused": 0}

    def start(self):
        self.phase, self.last_move = "play", now()
        self.server.emit("active_game", self.summary())
        self._await_move()

    def _await_move(self):
        loop = asyncio.get_running_loop()
        if self.to_move == self.bot_color:
            self.flag = loop.call_later(self.seconds_left(), self.fault, "Timeout")
        else:
            self.flag = loop.call_later(0.002, self._human_move)

    def _human_move(self):
        tired = len(self.moves) >= 2 * self.human_moves
        self._play(*((-1, -1) if tired else self.referee.random_move(self.to_move, self.rng)))

    def bot_move(self, text):
        if self.phase != "play" or self.to_move != self.bot_color:
            self.faults.append(f"{text} out of turn")
        elif not self._play(*((-1, -1) if text == ".." else (ord(letter) - ord("a") for letter in text))):
            self.fault(f"illegal move {text}")

    def _play(self, x, y):
        placing = len(self.moves) < self.handicap > 1
        if (placing and x < 0) or (x >= 0 and not self.referee.play(self.to_move, x, y)):
            return False
        self.flag.cancel()
        taken = now() - self.last_move
        self._charge(taken / 1000)
        self.last_move = now()
        self.moves.append([x, y, round(taken)])
        events = [
            ("clock", self.clock()),
            ("move", {"game_id": self.id, "move_number": len(self.moves), "move": self.moves[-1]}),
        ]
        for kind, data in events if self.server.clock_first else reversed(events):
            self.emit(kind, data)
        if len(self.moves) > 1 and self.moves[-1][0] == self.moves[-2][0] == -1:
            self.phase = "stone removal"
            self.emit("phase", self.phase)
            if self.server.auto_score:
                self.score("")
        else:
            self._await_move()
        return True

    def score(self, dead):
        self.removed, board = dead, self.referee.board.copy()
        board.apply_setup(
            [], [], [(ord(y) - ord("a"), ord(x) - ord("a")) for x, y in zip(dead[::2], dead[1::2], strict=True)]
        )
        margin = board.area_score() - 7.5 - self.handicap
        self.finish("b" if margin > 0 else "w", f"{abs(margin)} points")

    def fault(self, what):
        self.faults.append(what)
        self.finish(opposite(self.bot_color), what)

    def finish(self, winner, outcome):
        self.flag.cancel()
        self.phase, self.result = "finished", {"winner": self.player_id(winner), "outcome": outcome}
        self.server.emit("active_game", self.summary())
        self.emit("gamedata", self.gamedata())
        self.finished.set()

    def emit(self, kind, data):
        if self.id in self.server.watched and not self.server.lose(kind, data):
            self.server.emit(f"game/{self.id}/{kind}", data)


class OgsServer:
    def __init__(self):
        self.games, self.declined, self.frames = {}, {}, []
        self.watched, self.counts = set(), Counter()
        self.auto_score = self.clock_first = True
        self.login_errors = self.accept_errors = 0
        self.silent = False
        """As on a half-open socket. It lasts until the next connection."""
        self.on_login = lambda: None
        self.lose = lambda kind, data: False
        self._ids = itertools.count(1001)
        self._socket = self._outbox = None

    async def __aenter__(self):
        app = web.Application()
        app.router.add_get("/", self._connection)
        app.router.add_post("/api/v1/me/challenges/{id}/accept", self._accept)
        app.router.add_post("/api/v1/me/challenges/{id}", self._decline)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def challenge(self, size=9, bot_color="w", time_control=FISCHER, handicap=0, human_moves=1000, **changes):
        game_id = next(self._ids)
        game = self.games[game_id] = Game(self, game_id, size, bot_color, time_control, handicap, human_moves)
        notification = {
            "id": f"notification-{game_id}",
            "type": "challenge",
            "player_id": BOT_ID,
            "challenge_id": game_id + 5000,
            "game_id": game_id,
            "user": {"id": HUMAN_ID, "username": "player101", "ranking": 25.5, "professional": False},
            "rules": "chinese",
            "ranked": False,
            "width": size,
            "height": size,
            "handicap": handicap,
            "komi": None,
            "challenger_color": "black" if bot_color == "w" else "white",
            "time_control": game.control,
        }
        self.emit("notification", notification | changes)
        return game

    def emit(self, *frame):
        self.emit_text(json.dumps(frame))

    def emit_text(self, text):
        if self._outbox and not self.silent:
            self._outbox.put_nowait(text)

    def drop(self):
        self._socket.abort()

    def sent(self, command):
        return [frame[1] for frame in self.frames if frame[0] == command]

    async def _connection(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        outbox = asyncio.Queue()
        self._socket, self._outbox, self.watched, self.silent = request.transport, outbox, set(), False

        async def deliver():
            while True:
                await socket.send_str(await outbox.get())

        delivery = asyncio.create_task(deliver())
        try:
            async for message in socket:
                if message.type is WSMsgType.TEXT and not self.silent:
                    self.frames.append(json.loads(message.data))
                    self._handle(*self.frames[-1])
        finally:
            delivery.cancel()
        return socket

    def _handle(self, command, data, request_id=None):
        self.counts[command] += 1
        game = self.games.get(data.get("game_id"))
        match command:
            case "authenticate":
                if self.counts[command] <= self.login_errors:
                    return self.emit(request_id, None, {"code": "internal", "message": "try later"})
                if (data["bot_username"], data["bot_apikey"]) != (BOT_NAME, API_KEY):
                    return self.emit(request_id)
                for each in self.games.values():
                    if each.phase != "waiting":
                        self.emit("active_game", each.summary())
                self.on_login()
                self.emit(request_id, {"id": BOT_ID, "username": BOT_NAME})
            case "net/ping":
                self.emit("net/pong", {"client": data["client"], "server": now()})
            case "game/connect":
                self.watched.add(game.id)
                game.emit("gamedata", game.gamedata())
            case "game/disconnect":
                self.watched.discard(game.id)
            case "game/move":
                game.bot_move(data["move"])
            case "game/resign":
                game.finish(opposite(game.bot_color), "Resignation")
            case "game/removed_stones/accept":
                game.score(data["stones"])
        return None

    def _challenged(self, request, body):
        if body.get("apikey") != API_KEY or str(body.get("bot_id")) != str(BOT_ID):
            raise web.HTTPForbidden
        return self.games[int(request.match_info["id"]) - 5000]

    async def _accept(self, request):
        self.counts["accept"] += 1
        if self.counts["accept"] <= self.accept_errors:
            raise web.HTTPTooManyRequests
        self._challenged(request, await request.post()).start()
        return web.json_response({})

    async def _decline(self, request):
        body = await request.json()
        self.declined[self._challenged(request, body).id] = body["rejection_details"]
        return web.json_response({})


async def until(condition, seconds=60):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.005)
