"""Games on the page, through its API."""

import asyncio
import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from gobot.agents.q_models import QTable
from tests.support.processes import faulty_engine
from tests.web.daemons import RANDOM, Daemon, StandIn, at, eventually, moves, refusal, shelve, write_config


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("games")
    shelve(folder, "ko", moves("B1 C1 A2 B2 J9 J8 H9 A1"))
    shelve(folder, "interrupted", moves("E5"))
    shelve(folder, "passed", moves("E5 A1 pass pass"), rules="tromp-taylor")
    shelve(folder, "retired", moves("E5"), kind="no-such-agent")
    shelve(folder, "damaged", moves("E5 E5"))
    shelve(folder, "newer").write_text(json.dumps({"version": 2, "colour": "green"}))
    with Daemon(folder, agent=RANDOM | {"visits": 8}) as daemon:
        yield daemon


def test_every_agent_on_offer_answers_while_the_others_are_playing(daemon):
    kinds = [agent["kind"] for agent in daemon.get("/api/options").json()["agents"]]
    assert kinds == ["random", "minimax", "mcts", "policy", "cnn-mcts"]
    with ThreadPoolExecutor(len(kinds)) as visitors:
        games = list(visitors.map(lambda kind: daemon.new_game(kind=kind, level="12K", first_move=40), kinds))
    assert [(game["phase"], game["moves"]) for game in games] == [("yours", 2)] * len(kinds)
    assert games[-1]["opponent"]["detail"] == "cnn-mcts, 12k"
    assert "random move" not in daemon.log


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ({"kind": "gtp"}, "That agent is not on offer"),
        ({"command": ["true"]}, "command: unknown key"),
        ({"model": "other.bin.gz"}, "model: unknown key"),
        ({"size": 25}, "That size is not on offer"),
        ({"handicap": 10}, "no fixed placement for 10 handicap stones"),
        ({"komi": 7.3}, "komi: Input should be a multiple of 0.5"),
        ({"rules": "mine"}, "rules: choose from"),
        ({"level": "9p"}, "level: expected a rank"),
        ({"level": "adaptive"}, "cannot adapt"),
        ({"color": "white", "first_move": 40}, "The bot moves first"),
    ],
    ids=str,
)
def test_terms_that_are_not_on_offer_are_refused(daemon, terms, expected):
    assert expected in refusal(daemon.post("/api/games", terms))[1]


def test_illegal_and_stale_moves_change_nothing(daemon):
    game = daemon.settled("ko")
    assert game["forbidden"][str(at("B1"))] == "Black B1 is illegal: it retakes a ko"
    for point, number, expected in [
        (at("B1"), 8, "Black B1 is illegal: it retakes a ko."),
        (at("B2"), 8, "Black B2 is illegal: the point is occupied."),
        (81, 8, "Black (0, 9) is illegal: it is off the board."),
        (at("E5"), 6, "The game has moved on."),
    ]:
        assert refusal(daemon.post("/api/games/ko/move", {"at": point, "number": number}))[1] == expected
    assert refusal(daemon.post("/api/games/ko/accept")) == (409, "It is your move.")
    assert daemon.settled("ko") == game


def test_a_double_click_plays_once(daemon):
    path = f"/api/games/{daemon.new_game()['id']}/move"
    with ThreadPoolExecutor(4) as clicks:
        replies = clicks.map(lambda point: daemon.post(path, {"at": point, "number": 0}), range(4))
    assert sorted(reply.status_code for reply in replies) == [200, 409, 409, 409]


def test_undo_takes_back_the_visitors_move_and_a_resignation_is_final(daemon):
    start = daemon.new_game(color="white")
    assert (start["moves"], start["canUndo"]) == (1, False)
    assert refusal(daemon.post(f"/api/games/{start['id']}/undo"))[0] == 409
    game = daemon.act(daemon.play(start, int(min(start["legal"]))), "undo")
    assert game | {"revision": 0} == start | {"revision": 0}

    won = daemon.metric("gobot_results_total", server="web", outcome="won")
    assert daemon.act(game, "resign")["result"] == "B+R"
    for action in ("undo", "resign", "retry"):
        assert daemon.post(f"/api/games/{game['id']}/{action}").status_code == 409
    assert daemon.metric("gobot_results_total", server="web", outcome="won") == won + 1
    (latest, *_) = daemon.get("/api/records", params={"server": "web", "opponent": "Guest"}).json()["games"]
    assert (latest["outcome"], latest["result"]) == ("won", "B+R")
    assert "RE[B+R]" in daemon.get(f"/api/reviews/{latest['id']}/sgf").text


def test_saved_games_go_on_where_they_stopped(daemon):
    assert daemon.settled("interrupted")["moves"] == 2
    count = daemon.settled("passed")["count"]
    assert (count["result"], count["dead"], count["disputable"]) == ("W+7.5", [], False)
    assert refusal(daemon.post("/api/games/passed/toggle", {"at": at("A1")}))[0] == 409
    stuck = daemon.settled("retired")
    assert (stuck["phase"], stuck["problem"]) == ("stuck", "The no-such-agent agent is no longer on offer.")
    assert daemon.act(stuck, "retry")["revision"] > stuck["revision"]


def test_a_file_that_cannot_be_read_is_named_and_kept(daemon):
    assert "newer.json: it has format version 2, and this gobot knows up to 1" in daemon.log
    assert "damaged.json: move 2, White E5, is illegal" in daemon.log
    assert daemon.get("/api/games/newer").status_code == 404
    assert (daemon.folder / "state/web/newer.json").exists()


def test_a_result_that_a_kill_kept_from_the_records_is_recorded_once(tmp_path):
    shelve(tmp_path, "finished", moves("E5 C3"), result="W+R")
    with Daemon(tmp_path, agent=RANDOM) as daemon:
        (game,) = daemon.get("/api/records").json()["games"]
        assert (game["outcome"], game["result"]) == ("won", "W+R")
        daemon.restart()
        assert daemon.get("/api/records").json()["games"] == [game]


def test_a_review_goes_on_when_a_reload_brings_an_agent_that_cannot_analyse(tmp_path):
    async def review():
        async with daemon.socket_client() as client:
            await client.emit("follow", {"feed": "review", "id": upload.json()["id"]})
            assert [(await client.receive(120))[0] for _ in range(2)] == ["record", "verdicts"]
            write_config(tmp_path, agent=RANDOM)
            daemon.process.send_signal(signal.SIGHUP)
            eventually(lambda: "Reloaded" in daemon.log)
            while (event := await client.receive(120))[0] == "verdicts":
                if event[1]["first"] + len(event[1]["verdicts"]) == len(turns) + 1:
                    break
            return event[0]

    turns = [f";{'BW'[index % 2]}[{'acegi'[index % 5]}{'acegi'[index // 5]}]" for index in range(20)]
    with Daemon(tmp_path, web={"review_visits": 400}) as daemon:
        upload = daemon.post("/api/reviews", data=f"(;SZ[9]{''.join(turns)})")
        assert asyncio.run(review()) == "verdicts"


def test_open_games_are_limited_and_one_that_makes_way_is_recorded(tmp_path):
    shelve(tmp_path, "abandoned", moves("E5 C3"), changed=time.time() - 7200)
    with Daemon(tmp_path, agent=RANDOM, web={"max_games": 2}) as daemon:
        first, second = daemon.new_game(first_move=40), daemon.new_game()
        assert daemon.get("/api/games/abandoned").status_code == 404
        full = (429, "The limit of 2 open games is reached: try again when one has ended.")
        assert refusal(daemon.post("/api/games", {})) == full
        third = daemon.new_game(replaces=first["id"])
        assert [game["outcome"] for game in daemon.get("/api/records").json()["games"]] == ["void"] * 2
        assert {path.stem for path in (tmp_path / "state/web").iterdir()} == {second["id"], third["id"]}
        assert daemon.metric("gobot_games", server="web") == 2

        (tmp_path / "state/web").rename(tmp_path / "state/moved")
        (tmp_path / "state/web").touch()
        assert daemon.play(third, 40)["moves"] == 2
        assert daemon.log.count("Cannot save the page's games") == 1

        daemon.process.send_signal(signal.SIGTERM)
        assert daemon.process.wait(60) == 0


def test_a_learned_model_plays_its_own_size_and_the_network_still_gives_hints(tmp_path):
    QTable(3).write(tmp_path / "table.npz")
    with Daemon(tmp_path, agent={"model": str(tmp_path / "table.npz"), "visits": 2}) as daemon:
        game = daemon.new_game(color="white")
        assert (game["width"], game["moves"], game["opponent"]["detail"]) == (3, 1, "qlearning")
        assert 0 <= daemon.post(f"/api/games/{game['id']}/hint").json()["winrate"] <= 1
        assert daemon.new_game(size=9, color="white")["problem"].startswith("The qlearning agent does not play 9")


def test_a_server_game_does_not_wait_for_visitors(tmp_path):
    settings = {"time": {"max_move_seconds": 0.05}, "web": {"move_seconds": 600}, "ogs": {"min_move_seconds": 0}}
    with StandIn() as ogs, Daemon(tmp_path, stand_in=ogs, agent={"level": "5k"}, **settings) as daemon:
        menu = daemon.get("/api/options").json()
        assert (menu["defaults"]["level"], len(menu["agents"])) == ("5k", 5)
        ids = [daemon.post("/api/games", {"first_move": 40, "level": "full"}).json()["id"] for _ in range(3)]
        eventually(lambda: daemon.metric("gobot_searches_waiting") and ogs.server.counts["bot/config"])
        game = ogs.call(ogs.server.challenge)
        eventually(lambda: len(game.moves) >= 20 or game.result)
        assert game.faults == []
        assert [daemon.get(f"/api/games/{each}").json()["phase"] for each in ids] == ["thinking"] * 3

        ogs.call(game.finish, "w", "Resignation")
        daemon.process.send_signal(signal.SIGTERM)
        assert daemon.process.wait(60) == 0


def test_a_visitor_never_holds_an_engine_that_server_games_use(tmp_path):
    log = tmp_path / "engine.log"
    with Daemon(tmp_path, agent={"kind": "gtp", "command": faulty_engine(log), "engines": 1}) as daemon:
        assert len(psutil.Process(daemon.process.pid).children()) == 1
        assert daemon.new_game(color="white")["moves"] == 1
        assert len(psutil.Process(daemon.process.pid).children()) == 2
        assert "faulty_engine" not in daemon.get("/api/options").text
        engines = psutil.Process(daemon.process.pid).children()
        daemon.process.send_signal(signal.SIGTERM)
        assert daemon.process.wait(60) == 0
        eventually(lambda: not any(engine.is_running() for engine in engines))
