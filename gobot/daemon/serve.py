"""Loads one agent, and plays with it on the configured servers until told to stop."""

import asyncio
import contextlib
import signal
from collections.abc import Iterator

from loguru import logger
from pydantic import SecretStr

from gobot.agents.registry import make_agent, prepare_sizes
from gobot.config import Config
from gobot.connectors.ogs.connector import OgsConnector
from gobot.connectors.ogs.settings import KEY_VARIABLE
from gobot.engine.values import USUAL_SIDES
from gobot.logs import never_log
from gobot.scheduler.seats import Scheduler


def serve(config: Config) -> None:
    key = config.ogs.api_key()
    if key:
        never_log(key.get_secret_value())
    for setting in _without_effect(config):
        logger.warning("{} has no effect in this version.", setting)
    with contextlib.closing(make_agent(config.agent)) as agent:
        # Before logging in, where a game may be waiting with its clock running.
        prepare_sizes(agent, config.ogs.accept.board_sizes or USUAL_SIDES)
        logger.info(
            "The {} agent is ready{}.", config.agent.kind, f": {agent.evaluator.description}" if agent.evaluator else ""
        )
        asyncio.run(_play_until_signalled(config, key, Scheduler(agent, config.pace)))
    logger.info("Stopped.")


async def _play_until_signalled(config: Config, key: SecretStr | None, scheduler: Scheduler) -> None:
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    assert task
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, lambda *_: loop.call_soon_threadsafe(task.cancel))
    with contextlib.suppress(asyncio.CancelledError):
        if key:
            await OgsConnector(config.ogs, key, scheduler).run()
        logger.info("There is no server to play on. For OGS, set ogs.username in the config and {}.", KEY_VARIABLE)
        await asyncio.Event().wait()


def _without_effect(config: Config) -> Iterator[str]:
    asked_for = {
        "web": "web" in config.model_fields_set and config.web.enabled,
        "kgs": config.kgs is not None,
        "time.ponder": config.time.ponder,
        "ogs.matchmaking": config.ogs.matchmaking is not None,
        "ogs.transport: socketio": config.ogs.transport == "socketio",
    }
    return (setting for setting, asked in asked_for.items() if asked)
