"""`gobot serve` as a process, against the stand-in server."""

import asyncio
import contextlib
import json
import os
import signal

import yaml

from tests.support.ogs_server import API_KEY, BOT_ID, BOT_NAME, OgsServer, until
from tests.support.peers import gnugo_command, katago_net
from tests.support.processes import GOBOT, one_line_error, run_gobot


@contextlib.asynccontextmanager
async def daemon(server, folder, agent, *arguments, key=API_KEY):
    config, log = folder / "gobot.yaml", folder / "log"
    ogs = {"server": server.url, "username": BOT_NAME, "min_move_seconds": 0}
    config.write_text(yaml.safe_dump({"agent": agent, "ogs": ogs}))
    environment = os.environ | {"GOBOT_OGS_API_KEY": key, "GOBOT_LOG_LEVEL": "debug"}
    with log.open("w") as file:
        process = await asyncio.create_subprocess_exec(
            *GOBOT, "serve", "-c", config, *arguments, env=environment, stdout=file, stderr=file
        )
    try:
        yield process, log
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.wait()


def play_and_stop(folder, agent, *arguments, **terms):
    async def play():
        async with OgsServer() as server, daemon(server, folder, agent, *arguments) as (process, log):
            await until(lambda: server.counts["bot/config"], 200)
            game = server.challenge(**terms)
            await until(lambda: game.id in server.watched)
            game.emit("error", f"bad request from {API_KEY}")
            await game.finished.wait()
            await until(lambda: game.result["outcome"] in log.read_text())
            process.send_signal(signal.SIGTERM)
            assert await process.wait() == 0
            return server, game, log.read_text()

    server, game, log = asyncio.run(play())
    assert game.faults == []
    assert game.result["winner"] == BOT_ID
    assert game.result["outcome"].endswith(" points")
    assert API_KEY not in log + json.dumps([frame for frame in server.frames if frame[0] != "authenticate"])
    assert "Traceback" not in log
    assert "random move" not in log
    return log


def test_plays_19x19_to_a_count_with_a_katago_network(tmp_path):
    agent = {"kind": "cnn-mcts", "model": str(katago_net("b6")), "visits": 8}
    log = play_and_stop(tmp_path, agent, size=19, human_moves=120)
    assert "This happens once" not in log.partition("Logged in")[2]


def test_plays_with_the_bundled_network_by_default(tmp_path):
    play_and_stop(tmp_path, {"visits": 8}, bot_color="b")


def test_wraps_another_engine(tmp_path):
    play_and_stop(tmp_path, {}, "--", *gnugo_command("--level", "1", "--capture-all-dead", "--chinese-rules"))


def test_a_signal_in_the_middle_of_a_search_is_a_clean_exit(tmp_path):
    async def stop_mid_search():
        async with OgsServer() as server, daemon(server, tmp_path, {}) as (process, _):
            await until(lambda: server.counts["bot/config"], 200)
            server.challenge(19)
            await until(lambda: server.counts["game/connect"])
            await asyncio.sleep(0.3)
            process.send_signal(signal.SIGTERM)
            return await process.wait()

    assert [asyncio.run(stop_mid_search()) for _ in range(5)] == [0] * 5


def test_a_refused_key_ends_the_process(tmp_path):
    async def log_in():
        async with (
            OgsServer() as server,
            daemon(server, tmp_path, {"kind": "random"}, key="wrong-key") as (process, log),
        ):
            return await process.wait(), log.read_text(), server.counts["authenticate"]

    status, log, logins = asyncio.run(log_in())
    assert (status, logins) == (77, 1)
    assert log.splitlines()[-1] == "gobot: OGS refused the login of mybot: check ogs.username and the API key"
    assert "wrong-key" not in log


def test_a_name_without_a_key_is_an_error(tmp_path):
    (tmp_path / "c.yaml").write_text("ogs: {server: 'http://127.0.0.1:9', username: mybot}")
    assert "set GOBOT_OGS_API_KEY" in one_line_error(run_gobot("serve", "-c", tmp_path / "c.yaml"))
