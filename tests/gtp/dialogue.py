"""The engine without I/O, and an agent that does as it is told."""

import functools
from unittest import mock

from gobot.agents.registry import make_agent
from gobot.agents.settings import AgentSettings
from gobot.engine.agent import Agent, Choice, Player
from gobot.engine.rules import DEFAULT_RULES
from gobot.gtp.engine import answer
from gobot.gtp.session import Session
from gobot.nets.runtime import load_evaluator
from gobot.scheduler.pace import Pace, TimeSettings

_shared_network = functools.cache(load_evaluator)


@mock.patch("gobot.agents.network_player.load_evaluator", _shared_network)
def agent(kind, **settings):
    """A new one each time, so that its moves do not depend on which tests have run before."""
    return make_agent(AgentSettings(kind=kind, threads=1, device="cpu", precision="float32", seed=1, **settings))


class Gtp:
    def __init__(self, playing=None, visits=10, **time):
        loaded = playing or agent("random"), Pace(TimeSettings(**time), visits)
        self.session = Session(lambda: loaded, lambda: DEFAULT_RULES)

    def reply(self, line):
        pieces = []
        answer(self.session, line, pieces.append)
        return "".join(pieces)

    def __call__(self, *lines):
        for line in lines:
            reply = self.reply(line)
            assert reply.startswith("="), f"{line}: {reply}"
        return reply[1:].strip()

    ask = __call__


class Scripted(Agent, Player):
    def __init__(self, move):
        self.move, self.budgets, self.pondered = move, [], []

    def new_player(self, opponent):
        return self

    def choose(self, position, budget):
        self.budgets.append(budget)
        return Choice(self.move)

    def analyze(self, position, budget, interval):
        self.pondered.append(position)
        return iter(())
