from pathlib import Path
from typing import Annotated, Any

import typer

from gobot.cli.match import Cluster
from gobot.errors import GobotError

_RECIPES = "mlp, cnn, distill, builtin, qtable, dqn, reinforce, selfplay, pretrain, or a YAML file."


def train(
    recipe: Annotated[str, typer.Argument(help=_RECIPES)],
    data: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="A dataset, or SGF folders and archives. By default, the downloaded games."),
    ] = None,
    games: Annotated[int | None, typer.Option(min=1, help="Use a sample of this many games of the data.")] = None,
    teacher: Annotated[str | None, typer.Option(metavar="MODEL", help="The network to learn from.")] = None,
    start: Annotated[str | None, typer.Option("--from", metavar="MODEL", help="Begin with this network.")] = None,
    size: Annotated[int | None, typer.Option(help="The board, for a recipe that learns by playing.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Of training, counting earlier runs in the folder.")] = None,
    steps: Annotated[int | None, typer.Option(help="Of training, counting earlier runs in the folder.")] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a key of the recipe. Repeatable.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default, runs/RECIPE.")] = None,
    device: Annotated[str, typer.Option(metavar="auto|cpu|gpu")] = "auto",
    cluster: Cluster = None,
) -> None:
    """Train a network or a table. Run the same command again to resume."""
    from gobot.agents.settings import AgentSettings
    from gobot.nets.store import find_model
    from gobot.training import catalog
    from gobot.training.importing import open_games
    from gobot.training.kgs_archives import download_folder
    from gobot.training.method import Job
    from gobot.training.network_method import require_train_extra

    require_train_extra()
    device = AgentSettings().overridden({"device": device}).device
    path = catalog.find_recipe(recipe)
    plan = catalog.load_recipe(path, continuing=bool(start))
    takes = [*plan.takes, *(f"--{key}" for key in dict(plan))]
    given = {"--data": data, "--from": start, "--cluster": cluster, "--teacher": teacher, "--size": size}
    for option, value in given.items():
        if value is not None and option not in takes:
            raise GobotError(f"the {plan.method} method has no use for {option}")
    if games and not (data or plan.needs_data):
        raise GobotError("--games takes a sample of --data; to change how many are played, use --set games=N")
    changes: dict[str, Any] = {
        key: value for key, value in {"size": size, "teacher.model": teacher}.items() if value is not None
    }
    if minutes is not None or steps is not None:
        changes |= {"minutes": minutes, "steps": steps}
    plan = catalog.changed(plan, changes | dict(map(_setting, settings or [])))
    teaching = dict(plan).get("teacher")
    for model in filter(None, [start, teaching and teaching.model]):
        find_model(model)
    if plan.needs_data and not data:
        if not download_folder().is_dir():
            raise GobotError("there are no games to learn from: run `gobot data download`, or give --data PATH")
        data = [download_folder()]
    folder = out or Path("runs") / path.stem
    result = catalog.train(plan, Job(folder, open_games(data, games) if data else None, start, device, cluster))
    print(f"{result} Play it with: gobot gtp --model {folder}")


def _setting(text: str) -> tuple[str, Any]:
    import yaml

    from gobot.settings import YamlLoader

    key, equals, value = text.partition("=")
    try:
        if equals:
            return key, yaml.load(value, YamlLoader)
    except (yaml.YAMLError, ValueError):
        pass
    raise GobotError(f"cannot read --set {text[:60]!r}: write KEY=VALUE, with the value as in a recipe's file")
