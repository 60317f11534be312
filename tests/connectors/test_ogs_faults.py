"""After each fault, the game must finish with no illegal, doubled or late move."""

import asyncio
import copy
import itertools
import random
import time

import pytest

from gobot.connectors.ogs import link, mirror, rest, wires
from gobot.engine.agent import Choice
from gobot.engine.values import Point
from gobot.scheduler import seats
from tests.support.ogs_bot import Scripted, assert_counted, assert_recorded, connected, scenario
from tests.support.ogs_server import Game, until

ROOMY = {"board_sizes": "all", "max_games": {"live": 100}, "max_games_per_player": 100}
FIVE_SECONDS = {"system": "simple", "per_move": 5}
both_transports = pytest.mark.parametrize("transport", ["websocket", "socketio"])


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(rest, "RETRY_SECONDS", (0.01,) * 4)
    monkeypatch.setattr(mirror, "FIRST_WAIT_SECONDS", 0.05)


def once(matches):
    fired = []
    return lambda *news: not fired and matches(*news) and not fired.append(True)


@both_transports
@scenario
async def test_a_drop_while_idle_and_in_the_middle_of_a_search(transport):
    searches = []

    def slow_third_move(position, budget, opponent):
        searches.append(position.move_count)
        if position.move_count == 3:
            bot.released.wait(30)

    bot = Scripted(slow_third_move)
    async with connected(bot, transport=transport) as server:
        server.drop()
        await until(lambda: server.counts["bot/config"] == 2)
        game = server.challenge(5)
        await until(lambda: 3 in searches)
        server.drop()
        await until(lambda: server.counts["bot/config"] == 3)
        bot.released.set()
        await assert_counted(game)
        assert searches.count(3) == 1


@scenario
async def test_stops_when_told_to_at_the_moment_of_a_drop():
    for delay in range(12):
        async with connected() as server:
            server.drop()
            for _ in range(delay):
                await asyncio.sleep(0)
        assert server.running.cancelled()


@both_transports
@scenario
async def test_a_half_open_socket(transport, monkeypatch):
    assert link.PING_SECONDS + link.SILENCE_SECONDS + link.CONNECT_SECONDS < 20
    monkeypatch.setattr(link, "PING_SECONDS", 0.1)
    monkeypatch.setattr(link, "SILENCE_SECONDS", 0.5)
    async with connected(min_move_seconds=0.01, transport=transport) as server:
        game = server.challenge(5)
        await until(lambda: len(game.moves) > 4)
        server.go_silent()
        await assert_counted(game)
        assert server.counts["authenticate"] >= 2


@both_transports
@scenario
async def test_the_server_down_and_then_failing_logins(transport):
    async with connected(min_move_seconds=0.01, transport=transport) as server:
        game = server.challenge(5)
        await until(lambda: len(game.moves) > 4)
        await server.go_down()
        await until(lambda: "annot connect" in server.host.activity.connections["ogs"].detail or server.log[4:])
        server.login_errors = 2
        await server.come_up()
        await assert_counted(game)


@scenario
async def test_a_key_that_has_worked_outlasts_one_refusal():
    async with connected() as server:
        key, server.key = server.key, "another"
        server.drop()
        await until(lambda: server.counts["authenticate"] == 2)
        server.key = key
        await until(lambda: server.counts["bot/config"] == 2)


@scenario
async def test_lost_repeated_and_late_events():
    def number(data):
        return data.get("move_number") if isinstance(data, dict) else None

    tamperings = {
        "their move": lambda game, kind, data: [] if kind == "move" and number(data) == 5 else [0],
        "our echo": lambda game, kind, data: [] if kind == "move" and number(data) == 6 else [0],
        "all news of their move": lambda game, kind, data: [] if len(game.moves) == 5 and kind != "gamedata" else [0],
        "every clock": lambda game, kind, data: [] if kind == "clock" else [0],
        "everything twice": lambda game, kind, data: [0, 0],
        "everything again later": lambda game, kind, data: [0, 0.02],
        "out of order": lambda game, kind, data: [0.05] if kind == "move" and number(data) % 7 == 0 else [0],
    }
    async with connected(accept=ROOMY) as server:
        games = {server.challenge(5, time_control=FIVE_SECONDS).id: tamper for tamper in tamperings.values()}
        server.delays = lambda kind, data: (
            games[data["game_id"]](server.games[data["game_id"]], kind, data) if "game_id" in data else [0]
        )
        for game in server.games.values():
            await assert_counted(game)
        await assert_recorded(server, *server.games.values())


@scenario
async def test_a_move_that_the_server_never_got_goes_out_again_in_time():
    async with connected() as server:
        game = server.challenge(5, time_control=FIVE_SECONDS)
        server.ignores = once(lambda command, data: command == "game/move" and len(game.moves) == 3)
        await assert_counted(game)
        assert server.counts["game/move"] == len(game.moves) // 2


@scenario
async def test_a_move_that_the_server_keeps_refusing_is_changed():
    async with connected(Scripted(lambda position, *_: None if position.move_count else Choice(Point(2, 2)))) as server:
        game = server.challenge(5, "b")
        game.refuses = lambda place: not game.moves and place == (2, 2)
        await assert_counted(game)


@scenario
async def test_a_move_that_is_refused_during_a_pause_is_kept():
    async with connected(Scripted(lambda position, *_: None if position.move_count else Choice(Point(2, 2)))) as server:
        game = server.new_game(5, "b")
        game.refuses = lambda place: bool(game.pauses)
        game.start().pause("system")
        await until(lambda: server.counts["game/move"] > 4)
        assert {each["move"] for each in server.sent("game/move")} == {"cc"}
        game.pause()
        await assert_counted(game)


@pytest.mark.parametrize("lost", [1, 10**6], ids=["once", "always"])
@scenario
async def test_gamedata_that_does_not_come(lost):
    async with connected() as server:
        tries = itertools.count(1)
        server.delays = lambda kind, data: [] if kind == "gamedata" and next(tries) <= lost else [0]
        game = server.challenge(5)
        await assert_counted(game)
        await assert_recorded(server, game)


@scenario
async def test_a_game_that_never_starts_gives_its_slot_back(monkeypatch):
    monkeypatch.setattr(mirror, "LONGEST_WAIT_SECONDS", 0.05)
    async with connected() as server:
        server.rest_faults["accept"].append((200, "{}"))
        server.challenge(5)
        await until(lambda: "given up" in "".join(server.log))
        await assert_counted(server.challenge(5))


@scenario
async def test_an_old_snapshot_does_not_turn_the_game_back():
    async with connected(min_move_seconds=0.01) as server:
        game = server.challenge(5, "b")
        await until(lambda: game.id in server.watched)
        old = game.gamedata() | {"moves": []}
        for moves in (2, 5, 8):
            await until(lambda: len(game.moves) >= moves)  # noqa: B023
            game.emit("gamedata", old)
            game.emit("gamedata", game.gamedata())
        await assert_counted(game)


@scenario
async def test_a_snapshot_older_than_a_move_that_was_heard_of_does_not_double_a_move():
    async with connected() as server:
        game = server.new_game(5, "b", human_seconds=None)
        old = copy.deepcopy(game.gamedata()) | {"phase": "play"}
        server.delays = lambda kind, data: [] if kind == "move" and data["move_number"] == 1 else [0]
        game.start()
        await until(lambda: game.moves)
        answers = iter([old])
        game.gamedata = lambda: next(answers, None) or Game.gamedata(game)
        game.human_seconds = 0.002
        game.human_move()
        await assert_counted(game)


@scenario
async def test_malformed_unknown_and_oversized_frames(monkeypatch):
    monkeypatch.setattr(wires, "MAX_FRAME_BYTES", 1 << 20)
    async with connected(min_move_seconds=0.01, accept=ROOMY) as server:
        game, other = server.challenge(7), server.challenge(7)
        await until(lambda: len(game.moves) > 2)
        for text in ("{", "7", "[]", "[[1]]", "null", '["active_game"]', '["what", 1]', "[9, 9]", "[" * 9999):
            server.emit_text(text)
        values = (
            None,
            "text",
            -1,
            1e308,
            [],
            {},
            {"move_number": 10**30, "move": []},
            {"move_number": -9, "move": [0]},
        )
        for value in (*values, {"type": "challenge"}, {"type": "gameEnded", "game_id": "x"}, {"all_removed": "a"}):
            for kind in ("move", "clock", "gamedata", "phase", "removed_stones", "undo_requested", "chat", "novelty"):
                game.emit(kind, value)
            for name in ("notification", "active_game", "active-bots", "net/pong", "ERROR"):
                server.emit(name, value)
        game.emit("move", {"move_number": len(game.moves) + 1, "move": [99, 99, 0]})
        await until(lambda: len(other.moves) > 10)
        assert server.counts["authenticate"] == 1
        server.emit("huge", "x" * (2 << 20))
        await assert_counted(game)
        await assert_counted(other)


@scenario
async def test_rest_trouble_is_waited_out_and_a_lasting_one_frees_the_slot():
    async with connected() as server:
        server.rest_faults["accept"] += [429, 502, (200, "<html>Maintenance</html>"), 503]
        game = server.challenge(5)
        await assert_counted(game)
        await assert_recorded(server, game)
        server.rest_faults["accept"] += [500] * 5
        server.rest_faults["decline"].append(502)
        unlucky = server.challenge(5)
        await until(lambda: unlucky.id in server.declined)
        await assert_counted(server.challenge(5))


@scenario
async def test_an_agent_that_raises_cheats_or_hangs_harms_no_game(monkeypatch):
    monkeypatch.setattr(seats, "_HUNG_SECONDS", 60)

    def misbehave(position, budget, opponent):
        if position.move_count == 3:
            return {
                "raises": lambda: 1 / 0,
                "cheats": lambda: Choice(Point(30, 30)),
                "hangs": lambda: bot.released.wait(60) and None,
                "sound": lambda: None,
            }[opponent.name]()
        return None

    bot = Scripted(misbehave)
    async with connected(bot, lag=4, accept=ROOMY) as server:
        names = ["hangs", "raises", "cheats", "sound"]
        games = [
            server.challenge(5, time_control={"system": "simple", "per_move": 8}, user={"username": name})
            for name in names
        ]
        for game in games:
            await assert_counted(game)
        bot.released.set()
        assert "".join(server.log).count("a random move goes out") == 3


@pytest.mark.parametrize(("seed", "transport"), [(1, "websocket"), (2, "socketio")])
@scenario
async def test_all_of_it_at_once_over_many_games(seed, transport, monkeypatch):
    monkeypatch.setattr(link, "PING_SECONDS", 0.2)
    monkeypatch.setattr(link, "SILENCE_SECONDS", 0.5)
    monkeypatch.setattr(link, "CONNECT_SECONDS", 2)
    monkeypatch.setattr(seats, "_HUNG_SECONDS", 0.2)
    rng = random.Random(seed)

    def flaky(position, budget, opponent):
        roll = random.Random(f"{seed} {opponent.name} {position.move_count}").random()
        return 1 / 0 if roll < 0.01 else time.sleep(0.6) if roll < 0.015 else None

    async def go_down():
        await server.go_down()
        await asyncio.sleep(0.2)
        await server.come_up()

    def meddle(game):
        troubles = [server.drop, server.go_silent, lambda: game.emit("move", "nonsense"), game.ask_undo]
        troubles += [lambda: game.emit("gamedata", game.gamedata()), lambda: server.emit("what", {})] * 2
        rng.choice(troubles)()

    async def make_trouble():
        for _ in range(20):
            await asyncio.sleep(rng.uniform(0.05, 0.3))
            await go_down() if rng.random() < 0.05 else meddle(rng.choice(games))

    clock = {"system": "fischer", "initial_time": 15, "time_increment": 15, "max_time": 15}
    async with connected(Scripted(flaky), accept=ROOMY, transport=transport) as server:
        server.rest_faults["accept"] += [429, 500, (200, "<html>")]
        games = [
            server.challenge(
                5,
                rng.choice("bw"),
                clock,
                rng.choice([0, 2]),
                10,
                user={"id": 1000 + user},
                rules=rng.choice(["nz", "chinese"]),
            )
            for user in range(30)
        ]
        await until(lambda: all(game.phase != "waiting" for game in games))
        server.delays = lambda kind, data: rng.choices([[0], [], [0, 0], [0.03], [0, 0.1]], [88, 3, 3, 3, 3])[0]
        server.ignores = lambda command, data: command.startswith("game/") and rng.random() < 0.02
        await make_trouble()
        for game in games:
            await assert_counted(game)
        await assert_recorded(server, *games)
        await until(lambda: server.sent("bot/status")[-1]["ongoing_live_count"] == 0)
