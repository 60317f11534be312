"""The options that every command which makes an agent shares."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

ConfigFile = Annotated[Path | None, typer.Option("--config", "-c", metavar="FILE", help="A YAML config file.")]
AgentFlags = dict[str, Any]

_FLAGS: dict[str, tuple[str, type, str, str]] = {
    "kind": ("--agent", str, "KIND", "random, minimax, mcts, policy, cnn-mcts (the default), qlearning or gtp."),
    "model": ("--model", str, "NAME|PATH", "builtin (the default), a pulled name, a KataGo .bin.gz or a run's folder."),
    "level": ("--level", str, "RANK|adaptive", "From 15k to 3d, or full (the default). For policy and cnn-mcts."),
    "visits": ("--visits", int, "N", "The most visits, playouts or nodes for a move."),
    "seconds": ("--seconds", float, "S", "The most seconds for a move."),
    "threads": ("--threads", int, "N", "Threads to think on. By default, one for each core."),
    "device": ("--device", str, "auto|cpu|gpu", "Where the network runs."),
    "precision": ("--precision", str, "NAME", "auto, float32, bfloat16, float16 or int8."),
    "seed": ("--seed", int, "N", "Seeds the agent's random choices."),
}


def with_agent_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show the agent flags in place of the command's `flags` parameter, and gather them into it."""

    @functools.wraps(command)
    def gathering(**given: Any) -> None:
        flags = {name: given.pop(name) for name in _FLAGS}
        command(flags=flags, **given)

    parameters = [each for each in inspect.signature(command).parameters.values() if each.name != "flags"]
    for name, (flag, kind, metavar, text) in _FLAGS.items():
        option = typer.Option(flag, metavar=metavar, help=text, rich_help_panel="Agent")
        parameters.append(
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
            )
        )
    gathering.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gathering.__annotations__ = {each.name: each.annotation for each in parameters}
    return gathering
