"""OGS, KGS and the page in one daemon."""

import asyncio
import json
from contextlib import closing

from tests.connectors.kgs.stand_in import Kgs
from tests.support.daemons import running
from tests.support.ogs_bot import assert_counted, scenario
from tests.support.ogs_server import OgsServer, until

KGS = {"jar": "kgsGtp.jar", "name": "mybot", "host": "127.0.0.1", "board_size": 9}


@scenario
async def test_a_refused_server_spares_the_other_a_reload_adds_services_and_a_drain_waits_for_all(tmp_path):
    with closing(Kgs(tmp_path)) as kgs:
        async with OgsServer() as server, running(server, tmp_path, env=kgs.environment, kgs=KGS) as daemon:
            refused = await asyncio.to_thread(kgs.next_bridge, logs_in=False)
            refused.log("SEVERE: Unexpected disconnect: Login failed. The password is wrong.")
            await until(lambda: "kgs has stopped" in daemon.log)
            game = server.challenge(9, "b", human_seconds=None)
            await until(lambda: game.moves)

            daemon.configure(kgs=KGS, web={"listen": "127.0.0.1:0"})
            await daemon.ask("reload")
            await until(lambda: "Play, watch and review at" in daemon.log)
            bridge = await asyncio.to_thread(kgs.next_bridge)
            await asyncio.to_thread(bridge.start_game)
            await asyncio.to_thread(bridge.genmove, "b")
            status = json.loads(await daemon.ask("status", "--json"))
            assert {name: each["state"] for name, each in status["connections"].items()} == {
                "ogs": "connected",
                "kgs": "connected",
            }
            assert [each["server"] for each in status["games"]] == ["ogs", "kgs"]

            daemon.process.terminate()
            await until(lambda: "Finishing 2 live games" in daemon.log)
            game.human_seconds = 0
            game.human_move()
            await assert_counted(game)
            await asyncio.to_thread(bridge.genmove, "w")
            await asyncio.to_thread(bridge.end_game, "B+Res.")
            assert await daemon.process.wait() == 0
            assert [each["server"] for each in await daemon.games()] == ["kgs", "ogs"]
