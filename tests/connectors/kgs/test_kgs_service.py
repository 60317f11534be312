"""The KGS service in the test's own process, where its agent and its timers can be set."""

import asyncio
import contextlib
import math

import pytest

from gobot.connectors.kgs import games, service
from gobot.connectors.kgs.settings import KgsSettings
from gobot.engine.position import Position
from gobot.engine.values import Color
from gobot.scheduler.pace import Pace, TimeSettings
from gobot.scheduler.seats import Scheduler
from gobot.services.acquaintance import even_level
from gobot.services.activity import Activity
from gobot.services.service import Host
from gobot.store.games import Store
from gobot.store.records import Pairing
from tests.connectors.kgs.stand_in import Kgs
from tests.support.ogs_bot import Scripted, scenario

ONLY_FREE = "FINE: Auth level is not ROBOT_RANKED, can only play free games"


class Bot:
    def __init__(self, kgs, store):
        self.kgs, self.store, self.levels = kgs, store, []
        self.settings = KgsSettings(jar=kgs.jar, name="mybot", host="127.0.0.1", board_size=9)
        agent = Scripted(lambda position, budget, opponent: self.levels.append(opponent.level))
        self.scheduler = Scheduler(agent, Pace(TimeSettings()))

    @contextlib.asynccontextmanager
    async def running(self, accepting=True):
        kgs = service.KgsService(self.settings, Host(self.scheduler, Activity(self.store), self.store))
        kgs.set_accepting(accepting)
        run = asyncio.create_task(kgs.run())
        try:
            yield kgs
            assert not run.done()
        finally:
            run.cancel()
            await asyncio.wait([run])

    async def next_bridge(self):
        return await asyncio.to_thread(self.kgs.next_bridge)

    async def level_in_a_win(self, bridge, opponent):
        def win():
            bridge.start_game("black", opponent)
            bridge.genmove("b")
            bridge.end_game("B+Res.")

        await asyncio.to_thread(win)
        return self.levels.pop()


@pytest.fixture
def bot(tmp_path, monkeypatch):
    with contextlib.closing(Kgs(tmp_path)) as kgs, contextlib.closing(Store(tmp_path / "state")) as store:
        for name, value in kgs.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(service, "_FIRST_WAIT_SECONDS", 0.01)
        monkeypatch.setattr(games, "_SECONDS_TO_LEAVE_GAME", 0)
        yield Bot(kgs, store)


@scenario
async def test_the_level_adapts_only_where_the_bridge_has_said_that_games_are_free(bot):
    async with bot.running() as kgs:
        assert "fit my level" not in (await bot.next_bridge()).version
        bot.scheduler.level = "adaptive"
        await kgs.reload(bot.settings)
        bridge = await bot.next_bridge()
        assert "fit my level" in bridge.version
        assert await bot.level_in_a_win(bridge, "alice") == math.inf

        bridge.log(ONLY_FREE)
        levels = [await bot.level_in_a_win(bridge, name) for name in ("alice", "bob", "alice")]
        assert levels == [even_level(None, []), even_level(None, []), even_level(None, [True])]
        bridge.log("FINE: Tournament game found, will join")
        assert await bot.level_in_a_win(bridge, "alice") == math.inf

        bridge.tell("exit", 1)
        assert await bot.level_in_a_win(await bot.next_bridge(), "alice") == math.inf


@scenario
async def test_a_paused_daemon_goes_back_to_the_game_that_it_crashed_in(bot):
    bot.store.begin(Pairing("kgs", "1", Color.BLACK, "mybot", "alice"), Position.empty(9))
    async with bot.running(accepting=False) as kgs:
        bridge = await bot.next_bridge()
        assert (bridge.properties["mode"], bridge.properties["opponent"]) == ("wait", "alice")
        kgs.set_accepting(True)
        await bot.level_in_a_win(bridge, "alice")
        assert (await bot.next_bridge()).properties["mode"] == "custom"


@scenario
async def test_a_paused_daemon_goes_back_to_the_game_that_it_stopped_in(bot):
    async with bot.running():
        bridge = await bot.next_bridge()
        await asyncio.to_thread(bridge.start_game, "black", "alice")
        await asyncio.to_thread(bridge.genmove, "b")
    async with bot.running(accepting=False):
        assert (await bot.next_bridge()).properties["opponent"] == "alice"


@scenario
async def test_a_pause_withdraws_the_offer_of_a_bridge_that_still_awaits_its_game(bot):
    async with bot.running() as kgs:
        bridge = await bot.next_bridge()
        await asyncio.to_thread(bridge.start_game, "black", "alice")
        bridge.tell("exit", 1)
        offering = await bot.next_bridge()
        kgs.set_accepting(False)
        await asyncio.to_thread(offering.wait_for_exit)
        waiting = await bot.next_bridge()
        assert [each.properties["mode"] for each in (offering, waiting)] == ["custom", "wait"]


@scenario
async def test_a_drain_does_not_wait_for_ever_for_an_opponent_who_has_gone(bot, monkeypatch):
    async with bot.running() as kgs:
        bridge = await bot.next_bridge()
        await asyncio.to_thread(bridge.start_game)
        monkeypatch.setattr(service, "_SECONDS_TO_REJOIN", 0.05)
        kgs.set_accepting(False)
        drained = asyncio.create_task(kgs.drain())
        bridge.tell("exit", 1)
        again = await asyncio.to_thread(bot.kgs.next_bridge, logs_in=False)
        assert not drained.done()
        again.log("FINE: Login successful.")
        await drained
        await asyncio.to_thread(again.wait_for_exit)
