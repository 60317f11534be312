"""`gobot serve` as a process, against the stand-in server."""

import asyncio
import json
import resource
import shutil
import signal
import socket
from contextlib import closing

import psutil
import pytest

from gobot.config import Config
from gobot.daemon.parts import check_agents
from gobot.errors import GobotError
from gobot.store.games import Store
from tests.support.daemons import Daemon, running
from tests.support.ogs_bot import BY_POST, assert_counted, refusal_of, scenario
from tests.support.ogs_server import API_KEY, BOT_ID, OgsServer, until
from tests.support.peers import ROOT, gnugo_command, katago_net
from tests.support.processes import faulty_engine, one_line_error, run_gobot

SMALL = {"accept": {"board_sizes": [5, 9], "max_games_per_player": 5}}


async def play_on(game):
    game.human_seconds = 0.002
    if game.to_move != game.bot_color:
        game.human_move()
    await assert_counted(game)


async def move_in_turn(game):
    await until(lambda: game.to_move != game.bot_color)
    game.human_move()


@scenario
async def test_a_network_plays_through_reloads_of_its_checkpoint_and_config(tmp_path):
    model = tmp_path / "model"
    shutil.copy(katago_net("b6"), model)
    agent, ogs = (
        {"model": "model", "visits": 8, "precision": "float32", "level": "adaptive", "seed": 1},
        {"accept": {"board_sizes": [9]}},
    )
    async with OgsServer() as server, running(server, tmp_path, agent=agent, ogs=ogs, time={"ponder": True}) as daemon:
        game = server.challenge(9, human_seconds=None, human_moves=25)
        await until(lambda: game.chat)
        await move_in_turn(game)
        game.emit("error", f"bad request from {API_KEY}")
        model.write_bytes(b"half a checkpoint")
        daemon.process.send_signal(signal.SIGHUP)
        await move_in_turn(game)
        await until(lambda: "The old settings stay in force" in daemon.log)
        shutil.copy(ROOT / "gobot" / "nets" / "builtin" / "model.npz", model)
        daemon.process.send_signal(signal.SIGHUP)
        await move_in_turn(game)
        await until(lambda: daemon.log.count("The agent is ready") == 2, 200)
        daemon.config_file.write_text("state_dir: state\nogs: {min_move_second: 1}")
        assert "min_move_seconds" in one_line_error(await daemon.run("reload"))
        daemon.configure(agent=agent, ogs=ogs | {"hidden": True})
        await daemon.ask("reload")
        await until(lambda: server.sent("bot/config")[-1]["hidden"])
        await play_on(game)
        daemon.process.terminate()
        assert await daemon.process.wait() == 0
        assert "fit my level" in game.chat[1]["body"]
        assert (game.result["winner"], server.counts["authenticate"]) == (BOT_ID, 1)
        assert daemon.log.count("The agent is ready") == 2
        assert "random move" not in daemon.log
        assert API_KEY not in daemon.log + json.dumps([each for each in server.frames if each[0] != "authenticate"])


@pytest.mark.parametrize("attempt", range(3))
@scenario
async def test_a_second_signal_in_the_middle_of_a_search_is_a_clean_exit(tmp_path, attempt):
    config = {"agent": {"precision": "float32"}, "ogs": {"accept": {"board_sizes": [19]}}}
    async with OgsServer() as server, running(server, tmp_path, **config) as daemon:
        game = server.challenge(19, "b")
        await until(lambda: game.chat)
        daemon.process.send_signal(signal.SIGINT)
        await until(lambda: "A second signal" in daemon.log)
        await asyncio.sleep(0.3)
        daemon.process.send_signal(signal.SIGINT)
        assert await daemon.process.wait() == 0


@scenario
async def test_wraps_another_engine_and_outlives_its_death(tmp_path):
    engine = gnugo_command("--level", "1", "--capture-all-dead", "--chinese-rules")
    async with OgsServer() as server, running(server, tmp_path, "--", *engine) as daemon:
        game = server.challenge(9, human_moves=20)
        await until(lambda: len(game.moves) > 5)
        for child in psutil.Process(daemon.process.pid).children():
            child.kill()
        await assert_counted(game)
        assert game.result["winner"] == BOT_ID
        assert "Restarting it" in daemon.log
        assert "random move" not in daemon.log


@scenario
async def test_second_agents_open_and_end_the_game_and_an_engine_is_heard(tmp_path):
    config = {
        "agent": {"kind": "gtp", "command": faulty_engine(tmp_path / "main", "chatty")},
        "opening_agent": {"kind": "gtp", "command": faulty_engine(tmp_path / "opening"), "moves": 4},
        "ending_agent": {"kind": "gtp", "command": faulty_engine(tmp_path / "ending", "resign"), "after": 0.1},
    }
    async with OgsServer() as server, running(server, tmp_path, **config):
        game = server.challenge(9, "b")
        await game.finished.wait()
    asked = {name: (tmp_path / name).read_text().count("genmove") for name in ("opening", "main", "ending")}
    assert (game.result["outcome"], len(game.moves)) == ("Resignation", 14)
    assert asked == {"opening": 2, "main": 5, "ending": 3}
    assert {("malkovich", "I like it here"), ("main", "Your turn")} <= {(c["type"], c["body"]) for c in game.chat}


@scenario
async def test_sigterm_drains_and_the_next_start_takes_up_correspondence(tmp_path):
    async with OgsServer() as server, running(server, tmp_path, ogs=SMALL) as daemon:
        live = server.challenge(5, "b", human_seconds=None)
        by_post, abandoned = (server.challenge(5, "b", BY_POST, human_seconds=None) for _ in range(2))
        await until(lambda: live.moves and by_post.moves and abandoned.moves)
        daemon.process.terminate()
        await until(lambda: server.sent("bot/config")[-1]["decline_new_challenges"])
        late = server.challenge(5)
        await until(lambda: late.id in server.declined)
        assert server.declined[late.id]["rejection_code"] == "not_accepting_new_challenges"
        await play_on(live)
        assert await daemon.process.wait() == 0
        await until(lambda: not server.clients)
        assert (by_post.phase, live.chat[-1]["body"]) == ("play", "Thank you for playing.")

        abandoned.finish("b", "Timeout")
        by_post.human_move()
        await daemon.start()
        await play_on(by_post)
        stuck = server.challenge(5, "b", human_seconds=None)
        await until(lambda: stuck.moves)
        daemon.process.terminate()
        await until(lambda: daemon.log.count("A second signal") == 2)
        daemon.process.terminate()
        assert await daemon.process.wait() == 0
        results = {int(game["id"]): game["result"] for game in await daemon.games()}
        assert (set(results), results[abandoned.id]) == ({live.id, by_post.id, abandoned.id}, "B+T")
        assert len(by_post.chat) == 2


@scenario
async def test_kill_9_and_a_full_disk_in_the_middle_of_games(tmp_path):
    ogs = SMALL | {"min_move_seconds": 0.01}
    async with OgsServer() as server, running(server, tmp_path, ogs=ogs) as daemon:
        first = server.challenge(9, time_control={"system": "absolute", "total_time": 200})
        await until(lambda: len(first.moves) > 6)
        await daemon.kill()
        await daemon.start()
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        await assert_counted(first)
        second = server.challenge(5)
        await assert_counted(second)
        assert "records wait to be written" in await daemon.ask("status")
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        daemon.process.terminate()
        assert await daemon.process.wait() == 0
        assert [game["moves"] for game in await daemon.games()] == [len(second.moves), len(first.moves)]
        assert len(list(tmp_path.glob("state/games/ogs/*/*.sgf"))) == 2


@scenario
async def test_the_operators_commands(tmp_path):
    deep = tmp_path / ("a-path-too-long-for-a-socket-" * 4)
    deep.mkdir()
    async with OgsServer() as server, running(server, deep, ogs=SMALL, web={"listen": "127.0.0.1:0"}) as daemon:
        key = {"GOBOT_OGS_API_KEY": API_KEY}
        assert "another gobot daemon is using" in one_line_error(await daemon.run("serve", env=key))
        game = server.challenge(9, "b", human_seconds=None, user={"username": "=ann\x1b[2J"})
        await until(lambda: game.moves)
        await daemon.ask("pause")
        refused = server.challenge(5)
        await until(lambda: refused.id in server.declined)
        status = await daemon.ask("status")
        assert all(
            part in status for part in ("is paused", "OGS: connected (mybot)", f"{game.id}  =ann?[2J", "not taking")
        )
        await daemon.kill()
        await daemon.start()
        refused = server.challenge(5)
        assert (await refusal_of(refused))["rejection_code"] == "not_accepting_new_challenges"
        assert "Still paused" in daemon.log
        assert "even after a restart" in await daemon.ask("status")
        await daemon.ask("resume")
        assert not (deep / "state" / "paused").exists()
        assert "no game '7'" in one_line_error(await daemon.run("resign", 7))
        await daemon.ask("resign", game.id)
        assert game.result == {"winner": game.user["id"], "outcome": "Resignation"}

        server.add_bot(7, "OtherBot")
        server.emit("active-bots", server.bots)
        assert "OtherBot accepted" in await daemon.ask("challenge", "otherbot", "--size", 5)
        await assert_counted(server.offers[0]["played"])
        assert "ok   ogs      Logged in" in (await daemon.run("check", env=key)).stdout
        assert json.loads(await daemon.ask("status", "--json"))["games"] == []

        with closing(Store(deep / "state")) as store:
            await until(lambda: len(store.games()) == 2)
        assert ",'=ann" in await daemon.ask("games", "--format", "csv")
        assert "OtherBot" in await daemon.ask("games", "--by-opponent")
        await daemon.ask("games", "--export", tmp_path / "out")
        assert (tmp_path / "out" / f"ogs-{game.id}.sgf").read_text() == await daemon.ask("games", "--sgf", 1)
        await daemon.kill()
        assert (await daemon.run("status")).returncode == 3


@scenario
async def test_speaks_to_systemd_and_reads_its_credential(tmp_path_factory):
    folder = tmp_path_factory.mktemp("s")
    (folder / "ogs-api-key").write_text(API_KEY + "\n")
    heard = []
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(folder / "notify"))
        asyncio.get_running_loop().add_reader(systemd, lambda: heard.extend(systemd.recv(4096).decode().splitlines()))
        env = {"NOTIFY_SOCKET": str(folder / "notify"), "WATCHDOG_USEC": "300000"}
        env |= {"CREDENTIALS_DIRECTORY": str(folder), "GOBOT_OGS_API_KEY": ""}
        async with OgsServer() as server, running(server, folder, env=env, log_file="own.log") as daemon:
            await until(lambda: "STATUS=accepting, ogs connected, 0 games" in heard)
            ready = heard.index("READY=1")
            assert any(line.startswith("EXTEND_TIMEOUT_USEC=") for line in heard[:ready])
            assert "WATCHDOG=1" in heard[ready:]
            server.key = "a-new-key"
            (folder / "ogs-api-key").write_text("a-wrong-key")
            assert "refused the login" in one_line_error(await daemon.run("reload"))
            (folder / "ogs-api-key").write_text(server.key)
            await daemon.ask("reload")
            await assert_counted(server.challenge(9, human_moves=3))
            daemon.process.terminate()
            assert await daemon.process.wait() == 0
            await until(lambda: "STOPPING=1" in heard)
            assert "Logged in" in (folder / "own.log").read_text()


@pytest.mark.parametrize("command", ["serve", "check"])
@scenario
async def test_a_refused_key_has_a_status_of_its_own(tmp_path, command):
    async with OgsServer() as server:
        done = await Daemon(server, tmp_path, {}).run(command, env={"GOBOT_OGS_API_KEY": "wrong-key"})
    assert (done.returncode, server.counts["authenticate"]) == (77, 1)
    assert done.stderr.endswith("gobot: OGS refused the login of mybot: check ogs.username and the API key\n")
    assert "wrong-key" not in done.stdout + done.stderr


def test_a_name_without_a_key_is_an_error(tmp_path):
    (tmp_path / "c.yaml").write_text("ogs: {server: 'http://127.0.0.1:9', username: mybot}")
    assert "set GOBOT_OGS_API_KEY" in one_line_error(run_gobot("serve", "-c", tmp_path / "c.yaml"))


def test_a_level_that_the_agent_lacks_is_an_error():
    config = Config.checked({"agent": {"kind": "random"}, "ogs": {"speeds": {"blitz": {"level": "9k"}}}}, "test")
    with pytest.raises(GobotError, match=r"ogs\.speeds\.blitz\.level: the random agent has no levels"):
        check_agents(config)
