from pathlib import Path
from typing import Annotated

import typer

from gobot.errors import GobotError


def train(
    recipe: Annotated[str, typer.Argument(help="mlp, cnn, distill, builtin, or a YAML file.")],
    data: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="A dataset, or SGF folders and archives. By default, the downloaded games."),
    ] = None,
    games: Annotated[int | None, typer.Option(min=1, help="Use a sample of this many games.")] = None,
    teacher: Annotated[str | None, typer.Option(metavar="MODEL", help="The network to learn from.")] = None,
    start: Annotated[str | None, typer.Option("--from", metavar="MODEL", help="Begin with this network.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Of training, counting earlier runs in the folder.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default, runs/RECIPE.")] = None,
    device: Annotated[str, typer.Option(metavar="auto|cpu|gpu")] = "auto",
) -> None:
    """Train a network. Run the same command again to resume."""
    from gobot.agents.settings import AgentSettings
    from gobot.nets.store import find_model
    from gobot.training.importing import open_games
    from gobot.training.kgs_archives import download_folder
    from gobot.training.recipe import Recipe, Teaching, find_recipe
    from gobot.training.trainer import require_train_extra
    from gobot.training.trainer import train as run_recipe

    require_train_extra()
    device = AgentSettings().overridden({"device": device}).device
    path = find_recipe(recipe)
    plan = Recipe.load(path).overridden({"minutes": minutes})
    if teacher:
        plan = plan.overridden({"teacher": (plan.teacher or Teaching()).overridden({"model": teacher})})
    for model in filter(None, [start, plan.teacher.model if plan.teacher else None]):
        find_model(model)
    if not data and not download_folder().is_dir():
        raise GobotError("there are no games to learn from: run `gobot data download`, or give --data PATH")
    folder = out or Path("runs") / path.stem
    latest = run_recipe(plan, open_games(data or [download_folder()], games), folder, device, start).history[-1]
    accuracy = f", to a validation accuracy of {latest['accuracy']:.1%}" if "accuracy" in latest else ""
    print(f"Trained on {latest['positions']:,} positions{accuracy}. Play it with: gobot gtp --model {folder}")
