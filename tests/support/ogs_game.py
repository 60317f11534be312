"""One game on the stand-in for OGS, between the bot and a player who moves at random."""

import asyncio
import random
import time

from tests.support.ogs_referee import RULES, PlayerClock, Referee, letters, opposite, points

BOT_ID, HUMAN_ID = 102, 101
FISCHER = {"system": "fischer", "initial_time": 60, "time_increment": 5, "max_time": 120}
CLOCK_SKEW_MS = 3_600_000
"""The server's clock is an hour ahead, so a bot that does not correct for drift misjudges its time."""
PASS = (-1, -1)


def now():
    return time.time() * 1000 + CLOCK_SKEW_MS


class Game:
    def __init__(
        self,
        server,
        game_id,
        size=9,
        bot_color="w",
        time_control=FISCHER,
        handicap=0,
        human_moves=1000,
        *,
        height=None,
        rules="chinese",
        ranked=False,
        user=None,
        fork=None,
        human_seconds=0.002,
    ):
        """The human passes after `human_moves`, and with `human_seconds=None` moves only when told to."""
        self.server, self.id, self.bot_color, self.handicap = server, game_id, bot_color, max(0, handicap)
        self.width, self.height, self.rules, self.ranked = size, height or size, rules, ranked
        self.user = {"id": HUMAN_ID, "ranking": 25.5, "professional": False} | (user or {})
        self.user.setdefault("username", f"player{self.user['id']}")
        self.control = {
            "speed": "live",
            "pause_on_weekends": False,
            "time_control": time_control["system"],
        } | time_control
        self.human_moves, self.human_seconds = human_moves, human_seconds
        self.komi, self.free = RULES[rules][0], RULES[rules][4]
        self.initial = {"black": "", "white": "", "first": "b"} | (fork or {})
        if self.handicap > 1 and not self.free:
            near, far = 2, size - 3
            corners = [(near, far), (far, near), (far, far), (near, near)]
            self.initial |= {"black": letters(corners[: self.handicap]), "first": "w"}
        self.moves, self.faults, self.chat, self.latencies = [], [], [], []
        self.referee, self.rng = self._replayed(), random.Random(game_id)
        self.clocks = {color: PlayerClock(self.control) for color in "bw"}
        self.phase, self.result, self.last_move, self.timer = "waiting", {}, now(), None
        self.removed, self.accepted, self.resumed_at = set(), None, 0
        self.pauses, self.paused_since, self.undo_asked = {}, None, None
        self.least_margin, self.asked_at = float("inf"), None
        self.refuses = lambda place: False
        """Legal moves that the server turns down all the same."""
        self.finished = asyncio.Event()

    def color_of_move(self, index):
        turns = max(0, index - (max(0, self.handicap - 1) if self.free else 0))
        return self.initial["first"] if turns % 2 == 0 else opposite(self.initial["first"])

    @property
    def to_move(self):
        return self.color_of_move(len(self.moves))

    def player_id(self, color):
        return BOT_ID if color == self.bot_color else self.user["id"]

    def clock(self):
        times = {f"{name}_time": self.clocks[name[0]].left for name in ("black", "white")}
        return {
            "game_id": self.id,
            "current_player": self.player_id(self.to_move),
            "black_player_id": self.player_id("b"),
            "white_player_id": self.player_id("w"),
            "title": f"Game {self.id}",
            "last_move": round(self.last_move),
            "expiration": round(self.last_move + 1000 * self.clocks[self.to_move].seconds),
            **{"simple": {"black_time": round(now()), "white_time": 0}, "none": {}}.get(self.control["system"], times),
            **({"paused_since": self.paused_since} if self.paused_since else {}),
        }

    def gamedata(self):
        _, area, superko, suicide, free = RULES[self.rules]
        human = {"username": self.user["username"], "rank": self.user["ranking"], "professional": False}
        players = {
            name: (human | {"username": "mybot"} if name[0] == self.bot_color else human)
            | {"id": self.player_id(name[0])}
            for name in ("black", "white")
        }
        off = "private pause_on_weekends disable_analysis automatic_stone_removal allow_ko white_must_pass_last "
        off += "strict_seki_mode opponent_plays_first_after_resume original_disable_analysis"
        extras = {"pause_control": self.pauses, "removed": letters(self.removed), "undo_requested": self.undo_asked}
        return {
            **dict.fromkeys(off.split(), False),
            **dict.fromkeys(["score_territory", "score_passes", "auto_score"], True),
            **dict.fromkeys(["score_territory_in_seki", "score_stones"], area),
            "score_prisoners": not area,
            "score_handicap": area and self.rules != "nz",
            "aga_handicap_scoring": self.rules == "aga",
            "allow_self_capture": suicide,
            "allow_superko": superko == "noresult",
            "superko_algorithm": superko,
            "free_handicap_placement": free,
            "white_player_id": self.player_id("w"),
            "black_player_id": self.player_id("b"),
            "game_id": self.id,
            "game_name": f"Game {self.id}",
            "players": players,
            "ranked": self.ranked,
            "handicap": self.handicap,
            "komi": self.komi,
            "width": self.width,
            "height": self.height,
            "rules": self.rules,
            "time_control": self.control,
            "phase": self.phase,
            "initial_player": "black" if self.initial["first"] == "b" else "white",
            "initial_state": {name: self.initial[name] for name in ("black", "white")},
            "moves": self.moves,
            "start_time": 1594268000,
            "clock": self.clock(),
            **{key: value for key, value in extras.items() if value},
            **self.result,
        }

    def summary(self):
        mover = self.player_id(self.to_move)
        return {
            "id": self.id,
            "phase": self.phase,
            "player_to_move": mover,
            "move_number": len(self.moves),
            "paused": 0,
        }

    def begin_after(self, moves):
        for _ in range(moves):
            place = self.referee.random_move(self.to_move, self.rng)
            self.referee.play(self.to_move, place)
            self.moves.append([*place, 0])

    def start(self):
        self.phase, self.last_move = "play", now()
        self.server.emit("active_game", self.summary())
        self._await_move()
        return self

    def emit(self, kind, data):
        self.server.emit_to_watchers(self.id, kind, data)

    def human_move(self, place=None):
        tired = len(self.moves) >= 2 * self.human_moves
        assert self._play(place or (PASS if tired else self.referee.random_move(self.to_move, self.rng)))

    def ask_undo(self):
        self.undo_asked = len(self.moves)
        self.emit(
            "undo_requested", {"move_number": self.undo_asked, "requested_by": self.user["id"], "undo_move_count": 2}
        )

    def pause(self, *reasons):
        """With no reason, it resumes."""
        if self.pauses and not reasons:
            self.last_move += now() - max(self.paused_since, self.last_move)
        self.pauses, self.paused_since = dict.fromkeys(reasons, True), round(now())
        change = {"paused": bool(reasons), "paused_since": self.paused_since, "pause_control": self.pauses}
        self.emit("clock", self.clock() | {"pause": change})
        self._await_move()

    def mark(self, places, removed):
        self.removed, self.accepted = self.removed | set(places) if removed else self.removed - set(places), None
        self.emit(
            "removed_stones", {"removed": removed, "stones": letters(places), "all_removed": letters(self.removed)}
        )

    def score(self):
        """By area under every rule set, which is near enough to name a winner."""
        margin = self.referee.area_lead(self.removed) - self.komi - self.handicap
        self.finish("b" if margin > 0 else "w", f"{abs(margin):g} points")

    def finish(self, winner, outcome):
        self._stop_timer()
        self.phase, self.result = "finished", {"winner": self.player_id(winner), "outcome": outcome}
        signals = {
            "active_game": lambda: self.server.emit("active_game", self.summary()),
            "gamedata": lambda: self.emit("gamedata", self.gamedata()),
            "phase": lambda: self.emit("phase", "finished"),
            "notification": lambda: self.server.notify("gameEnded", game_id=self.id),
        }
        for name in self.server.end_signals:
            signals[name]()
        self.finished.set()

    def hear(self, command, data):
        match command:
            case "move":
                self._bot_move(data["move"])
            case "chat":
                self.chat.append(data)
            case "resign" if self.phase != "finished":
                self.finish(opposite(self.bot_color), "Resignation")
            case "resume":
                self.pause()
            case "undo/accept" if data["move_number"] == self.undo_asked and self.phase == "play":
                del self.moves[-2:]
                self.referee, self.undo_asked, self.last_move = self._replayed(), None, now()
                self.emit("undo_accepted", {"move_number": data["move_number"], "undo_move_count": 2})
                self._await_move()
            case "undo/cancel":
                self.undo_asked = None
                self.emit("undo_canceled", data["move_number"])
            case "removed_stones/set":
                self.mark(points(data["stones"]), data["removed"])
            case "removed_stones/accept" if self.phase == "stone removal" and data["stones"] == letters(self.removed):
                self.accepted = data["stones"]
                self.server.on_bot_accepts(self)
            case "removed_stones/reject":
                self.phase, self.removed, self.resumed_at, self.last_move = "play", set(), len(self.moves), now()
                self.emit("phase", self.phase)
                self._await_move()

    def _replayed(self):
        referee = Referee(
            self.width, self.height, self.rules, points(self.initial["black"]), points(self.initial["white"])
        )
        for index, (x, y, _) in enumerate(self.moves):
            referee.play(self.color_of_move(index), (x, y))
        return referee

    def _stop_timer(self):
        if self.timer:
            self.timer.cancel()

    def _await_move(self):
        self._stop_timer()
        later = asyncio.get_running_loop().call_later
        if self.pauses or self.phase != "play":
            return
        if self.to_move == self.bot_color:
            self.timer = later(
                self.clocks[self.to_move].seconds - (now() - self.last_move) / 1000, self._fault, "Timeout"
            )
        elif (seconds := self.human_seconds) is not None:
            self.timer = later(seconds(self.rng) if callable(seconds) else seconds, self.human_move)

    def _fault(self, what):
        self.faults.append(what)
        self.finish(opposite(self.bot_color), what)

    def _bot_move(self, text):
        if self.asked_at:
            self.latencies.append(time.perf_counter() - self.asked_at)
        place, self.asked_at = PASS if text == ".." else points(text)[0], None
        if self.phase != "play" or self.to_move != self.bot_color:
            if self.result.get("outcome") not in ("Resignation", "Timeout"):
                self.faults.append(f"{text} out of turn")
        elif self.refuses(place):
            self.emit("error", "illegal_board_repetition")
        elif not self._play(place):
            self._fault(f"illegal move {text}")

    def _play(self, place):
        mover = self.to_move
        placing = self.free and len(self.moves) < self.handicap > 1
        if (placing and place == PASS) or not self.referee.play(mover, place):
            return False
        taken = 0 if self.pauses else now() - self.last_move
        if mover == self.bot_color:
            self.least_margin = min(self.least_margin, self.clocks[mover].seconds - taken / 1000)
            self.clocks[mover].charge(taken / 1000)
        self.last_move, self.undo_asked = now(), None
        self.moves.append([*place, round(taken)])
        events = [
            ("clock", self.clock()),
            ("move", {"game_id": self.id, "move_number": len(self.moves), "move": self.moves[-1]}),
        ]
        for kind, data in events if self.server.clock_first else reversed(events):
            self.emit(kind, data)
        self.asked_at = time.perf_counter() if mover != self.bot_color else None
        if len(self.moves) > self.resumed_at + 1 and self.moves[-1][0] == self.moves[-2][0] == -1:
            self.phase = "stone removal"
            self.emit("phase", self.phase)
            if self.server.auto_score:
                self.score()
        self._await_move()
        return True
