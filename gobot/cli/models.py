from pathlib import Path
from typing import Annotated

import typer

from gobot.errors import GobotError

app = typer.Typer(no_args_is_help=True, help="List, download and inspect networks.")


@app.command("list")
def list_models() -> None:
    """Show the networks that --model knows by name."""
    from gobot.nets.store import BUILTIN, PUBLISHED

    print(f"{BUILTIN:9} {'installed':15} gobot's own, 10 blocks: the default")
    for name, published in PUBLISHED.items():
        print(f"{name:9} {'downloaded' if published.path.is_file() else 'not downloaded':15} {published.summary}")


@app.command()
def pull(
    name: Annotated[str, typer.Argument(help="From `gobot models list`.")],
    source: Annotated[str | None, typer.Option(metavar="URL", help="A mirror: the folder that holds the file.")] = None,
) -> None:
    """Download a KataGo network and check it. Run it again to resume."""
    from gobot.nets import store

    print(f"{name} is in {store.pull(name, source or store.KATAGO_ARCHIVE)}. Use it with --model {name}")


@app.command()
def info(
    model: Annotated[str, typer.Argument(help="A name, a file or a run's folder.")] = "builtin",
    plot: Annotated[bool, typer.Option("--plot", help="Draw its filters and its moves, at each checkpoint.")] = False,
    position: Annotated[Path | None, typer.Option(metavar="SGF", help="To plot. By default, an empty board.")] = None,
    move: Annotated[int | None, typer.Option(help="Plot the position after this many moves of the SGF.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="By default model.png; or .svg, .pdf.")] = None,
) -> None:
    """Describe a network or a Q-table."""
    if not plot and (position or out or move is not None):
        raise GobotError("--position, --move and --out go with --plot")
    _describe(model)
    if plot:
        from gobot.training.plots import plot_model

        out = out or Path("model.png")
        plot_model(model, out, position, move)
        print(f"The plot is in {out}.")


def _describe(model: str) -> None:
    from gobot.agents.q_models import read_q_file
    from gobot.files import sha256_of
    from gobot.nets.store import find_model, read_network

    path = find_model(model)
    if q_file := read_q_file(path):
        source = "a network" if q_file.table is None else f"a table of {len(q_file.table):,} positions"
        print(f"{'q-values:':14}for {q_file.side}x{q_file.side}, from {source}")
        if q_file.table is not None:
            return
    network = read_network(path)
    shape, side = network.architecture, network.architecture.only_side
    facts = {
        "name": ascii(network.name)[1:-1],
        "file": f"{path} ({path.stat().st_size / 1e6:.1f} MB)",
        "sha256": sha256_of(path),
        "architecture": f"{shape.kind}, {shape.blocks} {'layers' if side else 'blocks'} of {shape.channels} channels",
        "parameters": f"{network.parameters:,}",
        "boards": f"{only}x{only}" if (only := q_file.side if q_file else side) else "any size",
    }
    for label, fact in facts.items():
        print(f"{label + ':':14}{fact}")
    _show_precisions(path)


def _show_precisions(model: Path) -> None:
    from gobot.nets.export import graph_path
    from gobot.nets.libraries import cpu_identity, cpu_precisions
    from gobot.nets.tuning import Tuning

    print(f"{'cpu:':14}{cpu_identity()}")
    verdicts = Tuning(graph_path(model)).verdicts()
    if not verdicts and len(cpu_precisions()) > 1:
        print(f"{'precision:':14}not tuned yet; `gobot warmup` does that")
    for size, verdict in verdicts.items():
        print(f"\n{size} runs in {verdict.precision}. Mean differences from float32:")
        print("  precision  ms/position  same move  policy KL  win rate  score  ownership")
        for trial in verdict.trials:
            errors, faults = trial.errors, f"  unfaithful in {', '.join(trial.faults)}" * bool(trial.faults)
            print(
                f"  {trial.precision:9}{1000 * trial.seconds:13.2f}{trial.same_move:11.0%}{errors.policy:11.4f}"
                f"{errors.winrate:10.4f}{errors.score:7.2f}{errors.ownership:11.4f}{faults}"
            )
        for precision, reason in verdict.failures.items():
            print(f"  {precision:9}  cannot be used: {reason}")
