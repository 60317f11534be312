from gobot.cli.flags import AgentFlags, ConfigFile, with_agent_flags


@with_agent_flags
def warmup(flags: AgentFlags, config: ConfigFile = None) -> None:
    """Do the one-off compiling, converting and tuning now. Never required."""
    from contextlib import closing

    from gobot.agents.registry import make_agent, prepare_sizes
    from gobot.config import Config
    from gobot.engine.values import MAX_SIDE, MIN_SIDE, USUAL_SIDES
    from gobot.files import cache_dir

    with closing(make_agent(Config.from_command_line(config, flags).agent)) as agent:
        # Some models play only one size.
        for side in prepare_sizes(agent, USUAL_SIDES) or prepare_sizes(agent, range(MIN_SIDE, MAX_SIDE + 1)):
            precision = f", in {agent.evaluator.tune(side, side)}" if agent.evaluator else ""
            print(f"Ready for {side}x{side}{precision}.", flush=True)
        if agent.evaluator:
            print(f"The network runs with {agent.evaluator.description}.")
    print(f"The cache is in {cache_dir()}.")
