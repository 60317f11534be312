"""A GTP engine on this process's stdin and stdout, which answers what it can while the rest is still loading."""

import os
import sys
import threading
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from gobot.engine.rules import Rules
from gobot.errors import GobotError, report
from gobot.gtp.server import serve
from gobot.gtp.session import Session

if TYPE_CHECKING:
    from gobot.config import Config
    from gobot.engine.agent import Agent
    from gobot.scheduler.pace import Pace


class StdioEngine:
    def __init__(self) -> None:
        self._options: Future[tuple[Config, Rules]] = Future()
        self._loaded: Future[tuple[Agent, Pace]] = Future()
        self._exiting = threading.Lock()
        # From here on, whatever a library prints goes to stderr.
        self._replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        # The commands get a descriptor of their own too. The interpreter could not close sys.stdin while a thread
        # reads it, and on Windows a library that looks at it as it loads would wait for the next command.
        self._commands = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
        with Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), sys.stdin.fileno())
        self._server = threading.Thread(target=self._serve, name="gtp", daemon=True)
        self._server.start()

    def run(self, config: "Config", rules: Rules) -> NoReturn:
        """Load the agent and serve to the end. An engine that can never move exits, as the specification asks."""
        from gobot.agents.registry import make_agent, prepare_sizes

        self._options.set_result((config, rules))
        try:
            agent = make_agent(config.agent)
            prepare_sizes(agent, [19])
            self._loaded.set_result((agent, config.pace))
            self._server.join()
        except (GobotError, OSError) as error:
            self._exit(error)
        except KeyboardInterrupt:
            pass
        self._exit()

    def _serve(self) -> None:
        serve(Session(self._loaded.result, lambda: self._options.result()[1]), self._commands, self._replies)
        config, _ = self._options.result()
        if not self._loaded.done():
            from gobot.agents.registry import check_agent

            try:
                check_agent(config.agent, read_model=True)
            except (GobotError, OSError) as error:
                self._exit(error)
        self._exit()

    def _exit(self, error: GobotError | OSError | None = None) -> NoReturn:
        with self._exiting:
            if error:
                report(error)
            if self._loaded.done():
                self._loaded.result()[0].close()
            sys.stderr.flush()
            # A normal exit would wait for the loading to end, or pull the interpreter from under a search.
            os._exit(int(error is not None))
