"""`gobot serve` as a process, and the commands that speak to it."""

import asyncio
import contextlib
import json
import os

import yaml

from tests.support.ogs_server import API_KEY, BOT_NAME, until
from tests.support.processes import GOBOT, run_gobot


class Daemon:
    def __init__(self, server, folder, config):
        self.server, self.folder = server, folder
        self.config_file, self.log_file = folder / "gobot.yaml", folder / "log"
        self.configure(**config)

    def configure(self, ogs=None, **sections):
        ogs = {"server": self.server.url, "username": BOT_NAME, "min_move_seconds": 0} | (ogs or {})
        defaults = {"state_dir": "state", "agent": {"kind": "random"}, "web": {"enabled": False}, "ogs": ogs}
        self.config_file.write_text(yaml.safe_dump(defaults | sections))

    @property
    def log(self):
        return self.log_file.read_text()

    async def start(self, *arguments, env=None, logged_in=True):
        logins = self.server.counts["bot/config"]
        environment = os.environ | {"GOBOT_OGS_API_KEY": API_KEY, "GOBOT_LOG_LEVEL": "debug"} | (env or {})
        with self.log_file.open("a") as log:
            self.process = await asyncio.create_subprocess_exec(
                *GOBOT, "serve", "-c", self.config_file, *arguments, env=environment, stdout=log, stderr=log
            )
        if logged_in:
            await until(lambda: self.server.counts["bot/config"] > logins or self.process.returncode is not None, 280)
            assert self.process.returncode is None, self.log

    async def kill(self):
        with contextlib.suppress(ProcessLookupError):
            self.process.kill()
        await self.process.wait()

    async def run(self, *arguments, env=None):
        return await asyncio.to_thread(run_gobot, *arguments, "-c", self.config_file, env=env)

    async def ask(self, *arguments):
        done = await self.run(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    async def games(self):
        return json.loads(await self.ask("games", "--format", "json"))


@contextlib.asynccontextmanager
async def running(server, folder, *arguments, env=None, logged_in=True, **config):
    daemon = Daemon(server, folder, config)
    try:
        await daemon.start(*arguments, env=env, logged_in=logged_in)
        yield daemon
        assert "Traceback" not in daemon.log
    finally:
        await daemon.kill()
