"""Makes an agent from its settings."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import import_module

from gobot.agents.settings import AgentSettings
from gobot.engine.agent import Agent
from gobot.engine.values import InvalidSetup
from gobot.errors import GobotError
from gobot.nets.store import find_model, read_network
from gobot.scheduler.ranks import FULL

ENTRY_POINT_GROUP = "gobot.agents"
_BUILT_IN = {
    "random": "random:RandomAgent",
    "minimax": "minimax:MinimaxAgent",
    "mcts": "mcts:RolloutAgent",
    "policy": "policy:PolicyAgent",
    "cnn-mcts": "cnn_mcts:SearchAgent",
    "qlearning": "qlearning:QAgent",
    "gtp": "external:ExternalAgent",
}
NETWORK_KINDS = ("policy", "cnn-mcts")
MODEL_KINDS = (*NETWORK_KINDS, "qlearning")


def agent_kinds() -> list[str]:
    from importlib.metadata import entry_points

    return [*_BUILT_IN, *sorted(entry.name.lower() for entry in entry_points(group=ENTRY_POINT_GROUP))]


def check_agent(settings: AgentSettings, read_model: bool = False) -> None:
    """Raise GobotError for what is plainly wrong, without compiling anything."""
    if settings.kind not in _BUILT_IN and settings.kind not in agent_kinds():
        raise GobotError(f"there is no agent of kind {settings.kind!r}: choose from {', '.join(agent_kinds())}")
    holds_q_values = _holds_q_values(settings)
    if read_model and settings.kind in MODEL_KINDS and not holds_q_values:
        read_network(find_model(settings.model))
    kind = "qlearning" if holds_q_values else settings.kind
    if settings.level != FULL and kind in _BUILT_IN and kind not in NETWORK_KINDS:
        raise GobotError(f"the {kind} agent has no levels; {' and '.join(NETWORK_KINDS)} do")
    if settings.kind == "qlearning" and not holds_q_values:
        raise GobotError("the qlearning agent needs a model from `gobot train qtable` or `gobot train dqn`")
    if settings.kind == "gtp" and not settings.command:
        raise GobotError("the gtp agent needs agent.command, such as [gnugo, --mode, gtp]")


def make_agent(settings: AgentSettings) -> Agent:
    """Loads and compiles, so that only `prepare` stands between the agent and a game of a given size."""
    check_agent(settings)
    agent = _factory("qlearning" if _holds_q_values(settings) else settings.kind)(settings)
    from gobot.engine.warm_up import compile_rules

    compile_rules()
    return agent


def prepare_sizes(agent: Agent, sides: Iterable[int]) -> list[int]:
    """Prepare for those square boards that the agent can play, and return them."""
    playable = []
    for side in sides:
        with suppress(InvalidSetup):
            agent.prepare(side, side)
            playable.append(side)
    return playable


def _holds_q_values(settings: AgentSettings) -> bool:
    """Such a model can be played only one way, whichever kind was asked for."""
    if settings.kind not in MODEL_KINDS:
        return False
    from gobot.agents.q_models import read_q_file

    return read_q_file(find_model(settings.model)) is not None


def _factory(kind: str) -> Callable[[AgentSettings], Agent]:
    factory: Callable[[AgentSettings], Agent]
    if kind in _BUILT_IN:
        module, name = _BUILT_IN[kind].split(":")
        factory = getattr(import_module(f"gobot.agents.{module}"), name)
        return factory
    from importlib.metadata import entry_points

    entry = next(entry for entry in entry_points(group=ENTRY_POINT_GROUP) if entry.name.lower() == kind)
    try:
        factory = entry.load()
    except Exception as error:
        raise GobotError(f"cannot load the agent {kind} from {entry.value}: {error!r}") from None
    return factory
