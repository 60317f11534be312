from typing import Annotated

import typer

from gobot.cli.flags import AgentFlags, ConfigFile, with_agent_flags
from gobot.engine.values import MAX_SIDE, USUAL_SIDES

_POSITIONS, _SECONDS, _MIDDLE_GAME, _LEAST_SIDE = 4, 0.5, (0.25, 0.55), 5


@with_agent_flags
def bench(
    flags: AgentFlags,
    config: ConfigFile = None,
    size: Annotated[
        list[int] | None,
        typer.Option(min=_LEAST_SIDE, max=MAX_SIDE, help="By default 9, 13 and 19. Repeat it for several."),
    ] = None,
) -> None:
    """Measure how fast this machine searches a network. --seconds is the time for each of four middle games."""
    from gobot.config import Config
    from gobot.nets.runtime import load_evaluator
    from gobot.nets.samples import TIMING, close_positions
    from gobot.nets.speed import measure
    from gobot.nets.store import BUILTIN, find_model, read_network

    agent = Config.from_command_line(config, flags).agent
    model = find_model(agent.model)
    evaluator = load_evaluator(model, agent.device, agent.precision, agent.threads)
    player = load_evaluator(find_model(BUILTIN), agent.device, "float32", 1)
    only_side = read_network(model).architecture.only_side
    precisions = {side: evaluator.tune(side, side) for side in size or ([only_side] if only_side else USUAL_SIDES)}
    print(f"{agent.model} with {evaluator.description}")
    print("board  precision   visits/s  evaluations/s  bare network/s  share of bare")
    for side, precision in precisions.items():
        positions = close_positions(player, side, side, TIMING, _POSITIONS, _MIDDLE_GAME)
        rates = measure(evaluator, positions, flags["seconds"] or _SECONDS)
        print(
            f"{f'{side}x{side}':7}{precision:9}{rates.visits:11,.1f}{rates.evaluations:15,.1f}{rates.bare:16,.1f}"
            f"{rates.evaluations / rates.bare:15.0%}",
            flush=True,
        )
