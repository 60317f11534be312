from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(no_args_is_help=True, help="Get games to train on.")
_SKIPPED_SHOWN = 10


@app.command()
def download(
    games: Annotated[int | None, typer.Option(min=1, help="Stop once the newest archives hold this many.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default, where `gobot train` looks.")] = None,
    index: Annotated[str | None, typer.Option(metavar="URL", help="A mirror of u-go.net's list of archives.")] = None,
) -> None:
    """Download the archives of strong KGS games from u-go.net. Run it again to resume."""
    from gobot.training.kgs_archives import INDEX_URL, download_archives, download_folder

    folder = out or download_folder()
    archives = download_archives(index or INDEX_URL, folder, games)
    print(f"{sum(archive.games for archive in archives):,} games, in {len(archives)} archives, are in {folder}.")


@app.command()
def build(
    paths: Annotated[list[Path], typer.Argument(help="SGF files, folders of them, and zip or tar archives.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The dataset, for `gobot train --data`.")],
    games: Annotated[int | None, typer.Option(min=1, help="Take a sample of this many games.")] = None,
    seed: Annotated[int, typer.Option(help="Chooses the sample.")] = 0,
) -> None:
    """Read games into a dataset."""
    from itertools import islice

    from gobot.training.dataset import Dataset
    from gobot.training.importing import SKIPPED_FILE, import_games

    imported = import_games(paths, out, games, seed)
    dataset = Dataset.open(out)
    print(f"Read {imported.games:,} games into {out}, and held out {len(dataset.split(True).games):,} for validation.")
    for (width, height), positions in dataset.sizes().items():
        print(f"  {width}x{height}: {positions:,} positions")
    if imported.skipped:
        print(f"Skipped {imported.skipped:,}, which {out / SKIPPED_FILE} names:")
        with (out / SKIPPED_FILE).open(encoding="utf-8") as reasons:
            print(*(f"  {line}" for line in islice(reasons, _SKIPPED_SHOWN)), sep="", end="")
