"""gobot's OGS connector in the test's own process, logged in to the stand-in over real sockets."""

import asyncio
import contextlib
import functools
import gc
import tempfile
import threading
from pathlib import Path

from loguru import logger

from gobot.agents.registry import make_agent
from gobot.agents.settings import AgentSettings
from gobot.connectors.ogs.connector import OgsConnector
from gobot.connectors.ogs.settings import OgsSettings
from gobot.engine.agent import Agent, Player
from gobot.scheduler.pace import Pace, TimeSettings
from gobot.scheduler.seats import Scheduler
from gobot.services.activity import Activity, GameEnded
from gobot.services.service import Host
from gobot.store.games import Store
from tests.support.ogs_server import API_KEY, BOT_NAME, OgsServer, until

BY_POST = {"system": "fischer", "initial_time": 259200, "time_increment": 86400, "max_time": 604800}
BY_POST["speed"] = "correspondence"


def scenario(test):
    @functools.wraps(test)
    def run(*arguments, **named):
        # As the daemon does. A walk over all that earlier tests imported would stop every game for a second or more.
        gc.freeze()
        try:
            asyncio.run(asyncio.wait_for(test(*arguments, **named), 280))
        finally:
            gc.unfreeze()

    return run


@functools.cache
def agent(kind):
    made = make_agent(AgentSettings(kind=kind, seed=1, threads=1, resign_winrate=0, device="cpu", precision="float32"))
    made.prepare(9, 9)
    return made


class Scripted(Agent):
    """Calls `script(position, budget, opponent)` on each move, and plays at random if that returns None."""

    def __init__(self, script, dead=None):
        self.script, self.dead, self.released = script, dead, threading.Event()
        self.fallback = agent("random")

    def new_player(self, opponent):
        return _ScriptedPlayer(self, opponent)


class _ScriptedPlayer(Player):
    def __init__(self, scripted, opponent):
        self.scripted, self.opponent, self.fallback = scripted, opponent, scripted.fallback.new_player(opponent)

    def choose(self, position, budget):
        return self.scripted.script(position, budget, self.opponent) or self.fallback.choose(position, budget)

    def dead_stones(self, position):
        return self.scripted.dead(position) if self.scripted.dead else super().dead_stones(position)


@contextlib.asynccontextmanager
async def connected(playing=None, visits=8, lag=0.5, before=lambda server: None, folder=None, **settings):
    """Yields the server, with the connector as `.bot`, what it shares as `.host`, and its warnings as `.log`."""
    with contextlib.ExitStack() as cleanup:
        folder = folder or Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        store = cleanup.enter_context(contextlib.closing(Store(folder)))
        (folder / "key").write_text(API_KEY)
        scheduler = Scheduler(playing or agent("random"), Pace(TimeSettings(lag_seconds=lag), visits))
        async with OgsServer() as server:
            before(server)
            server.log, crashes = [], []
            cleanup.callback(logger.remove, logger.add(server.log.append, level="INFO", format="{message}"))
            asyncio.get_running_loop().set_exception_handler(lambda _, context: crashes.append(context))
            defaults = {"server": server.url, "username": BOT_NAME, "api_key_file": "key", "min_move_seconds": 0}
            settings = defaults | {"accept": {"board_sizes": "all"}} | settings
            server.host, server.ended = Host(scheduler, Activity(store), store), set()
            server.host.activity.subscribe(
                lambda event: isinstance(event, GameEnded) and server.ended.add(event.game.pairing.game_id)
            )
            server.bot = OgsConnector(OgsSettings.checked(settings, "test", folder), server.host)
            running = server.running = asyncio.create_task(server.bot.run())
            try:
                await until(lambda: server.counts["bot/config"] or running.done())
                yield server
                assert not running.done()
                assert crashes == []
                assert playing or "Traceback" not in "".join(server.log)
            finally:
                running.cancel()
                await asyncio.wait([running])


async def assert_counted(game):
    """The game comes to its count with no illegal, doubled or late move."""
    await game.finished.wait()
    assert game.faults == []
    assert game.result["outcome"].endswith(" points")


async def assert_recorded(server, *games):
    """As the server had them, move for move."""
    await until(lambda: {str(game.id) for game in games} <= server.ended)
    stored = {each.pairing.game_id: each.moves for each in await asyncio.to_thread(server.host.store.games, limit=None)}
    assert {game.id: stored.get(str(game.id)) for game in games} == {game.id: len(game.moves) for game in games}


async def refusal_of(game):
    await until(lambda: game.id in game.server.declined)
    return game.server.declined[game.id]
