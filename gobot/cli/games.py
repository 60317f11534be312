import contextlib
import csv
import json
import sys
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gobot.cli.flags import ConfigFile
from gobot.cli.tables import print_table

if TYPE_CHECKING:
    from gobot.store.games import Store
    from gobot.store.records import StoredGame

_LISTED = 20
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def games(
    config: ConfigFile = None,
    server: Annotated[str | None, typer.Option(metavar="ogs|kgs|web", help="Only games played there.")] = None,
    opponent: Annotated[str | None, typer.Option(metavar="NAME", help="Only games against this player.")] = None,
    limit: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=2**31, help=f"Only the latest N. A table shows {_LISTED}.")
    ] = None,
    by_opponent: Annotated[bool, typer.Option("--by-opponent", help="Wins and losses against each player.")] = False,
    form: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.TABLE,
    sgf: Annotated[int | None, typer.Option(metavar="NUMBER", help="Print one game as SGF.")] = None,
    export: Annotated[Path | None, typer.Option(metavar="DIR", help="Write each game there as an SGF file.")] = None,
) -> None:
    """List and export the games that the daemon has finished."""
    from gobot.errors import GobotError
    from gobot.store.games import DATABASE_NAME, Store
    from gobot.store.place import state_dir_of

    folder, server = state_dir_of(config), server and server.lower()
    if not (folder / DATABASE_NAME).exists():
        raise GobotError(f"no daemon has kept games in {folder}; for another state_dir, give its config with -c")
    limit = limit or (_LISTED if form is Format.TABLE and not export else None)
    with contextlib.closing(Store(folder)) as store:
        if sgf is not None:
            sys.stdout.buffer.write(store.sgf(sgf).encode())
        elif export:
            _export(store, store.games(server, opponent, limit), export)
        elif by_opponent:
            tallies = store.results_by_opponent(server, None if opponent else limit)
            chosen = [each for each in tallies if not opponent or each.opponent.lower() == opponent.lower()]
            _print([each._asdict() | {"last_played": _date(each.last_played)} for each in chosen], form)
        else:
            _print([_row(game) for game in store.games(server, opponent, limit)], form)


def _export(store: "Store", chosen: list["StoredGame"], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for game in chosen:
        name = f"{game.pairing.server}-{store.sgf_path(game.pairing).name}"
        (folder / name).write_text(store.sgf(game.number), encoding="utf-8")
    print(f"Wrote {len(chosen)} games to {folder}.")


def _row(game: "StoredGame") -> dict[str, Any]:
    pairing = game.pairing
    return {
        "number": game.number,
        "ended": _date(game.ended or 0),
        "server": pairing.server,
        "id": pairing.game_id,
        "opponent": pairing.opponent,
        "color": pairing.bot_color.name.lower(),
        "size": f"{game.width}x{game.height}",
        "speed": pairing.speed,
        "ranked": pairing.ranked,
        "moves": game.moves,
        "result": game.result,
        "outcome": game.outcome,
    }


def _date(instant: float) -> str:
    return f"{datetime.fromtimestamp(instant, UTC):%Y-%m-%dT%H:%MZ}"


def _print(rows: list[dict[str, Any]], form: Format) -> None:
    if form is Format.JSON:
        print(json.dumps(rows, indent=1))
    elif form is Format.CSV:
        csv.writer(sys.stdout).writerows([*rows[:1], *([*map(_inert, row.values())] for row in rows)])
    elif rows:
        cells = [[("no", "yes")[cell] if isinstance(cell, bool) else cell for cell in row.values()] for row in rows]
        print_table([key.replace("_", " ").capitalize() for key in rows[0]], cells)
    else:
        print("There are no such games.")


def _inert(cell: object) -> object:
    """A spreadsheet would run a player's name that looks like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
