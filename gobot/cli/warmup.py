from gobot.cli.flags import AgentFlags, ConfigFile, with_agent_flags


@with_agent_flags
def warmup(flags: AgentFlags, config: ConfigFile = None) -> None:
    """Do the one-off compiling, converting and tuning now. Never required."""
    from contextlib import closing

    from gobot.agents.registry import make_agent, prepare_sizes
    from gobot.config import Config
    from gobot.engine.values import USUAL_SIDES
    from gobot.files import cache_dir

    with closing(make_agent(Config.from_command_line(config, flags).agent)) as agent:
        for side in USUAL_SIDES:
            if prepare_sizes(agent, [side]):
                print(f"Preparing for {side}x{side}: ", end="", flush=True)
                print(f"ready, in {agent.evaluator.tune(side, side)}." if agent.evaluator else "ready.", flush=True)
        if agent.evaluator:
            print(f"The network runs with {agent.evaluator.description}.")
    print(f"The cache is in {cache_dir()}.")
