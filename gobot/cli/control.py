"""The commands that speak to a running daemon."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from gobot.cli.flags import ConfigFile
from gobot.cli.tables import print_table, printable

_MOST_GAMES_SHOWN = 30


def status(
    config: ConfigFile = None, as_json: Annotated[bool, typer.Option("--json", help="For scripts.")] = False
) -> None:
    """Show how the daemon is doing."""
    report = _ask(config, "status")
    if as_json:
        print(json.dumps(report, indent=1))
        return
    load = report["load"]
    print(f"gobot {report['version']} is {report['state']}, up for {_duration(report['uptime_seconds'])}.")
    if report["state"] == "paused":
        print("It takes no new games, even after a restart, until `gobot resume`.")
    print(printable(f"Agent: {report['agent'] or 'loading'}"))
    print(f"Load: {load['thinking']} thinking, {load['waiting']} waiting, {load['visits_per_second']:.0f} visits/s")
    for server, connection in report["connections"].items():
        detail = f" ({connection['detail']})" if connection["detail"] else ""
        print(printable(f"{server.upper()}: {connection['state']}{detail}"))
    if report["records_problem"]:
        print(f"{report['unwritten_records']} records wait to be written: {report['records_problem']}")
    _print_games(report["games"])
    for note in report["challenges"]:
        direction = "To" if note["outgoing"] else "From"
        print(printable(f"{direction} {note['player']}, {note['terms']}: {note['refusal'] or 'accepted'}"))


def pause(config: ConfigFile = None) -> None:
    """Take no new games until `resume`, even after a restart. Those under way go on."""
    print(_ask(config, "accept", accepting=False))


def resume(config: ConfigFile = None) -> None:
    """Take new games again."""
    print(_ask(config, "accept", accepting=True))


def reload(config: ConfigFile = None) -> None:
    """Have the daemon read its config and model again, as SIGHUP does, and say whether it could."""
    print(_ask(config, "reload", seconds=None))


def resign(game: Annotated[str, typer.Argument(help="Its id in `gobot status`.")], config: ConfigFile = None) -> None:
    """Resign one game."""
    print(_ask(config, "resign", seconds=None, game=game))


def challenge(
    bot: Annotated[str, typer.Argument(help="Its name or id on OGS.")],
    config: ConfigFile = None,
    size: Annotated[int | None, typer.Option(metavar="N", help="The side of the board.")] = None,
    ranked: Annotated[bool | None, typer.Option("--ranked/--unranked", show_default=False)] = None,
) -> None:
    """Have the daemon challenge an OGS bot to one game, and wait for the answer."""
    print(printable(_ask(config, "challenge", seconds=None, bot=bot, terms={"board_size": size, "ranked": ranked})))


def _ask(config: Path | None, command: str, **arguments: Any) -> Any:
    from gobot.daemon.control import ask
    from gobot.store.place import state_dir_of

    return ask(state_dir_of(config), command, **arguments)


def _print_games(games: list[dict[str, Any]]) -> None:
    print(f"Games: {len(games)}")
    pressing = sorted(games, key=lambda game: (game["speed"] == "correspondence", not game["our_turn"]))
    rows = [
        [
            *(game[key] for key in ("server", "id", "opponent", "color", "size", "speed", "moves")),
            game["phase"] if game["phase"] != "play" else "our turn" if game["our_turn"] else "their turn",
            "-" if game["seconds_left"] is None else _duration(game["seconds_left"]),
            "-" if game["winrate"] is None else f"{game['winrate']:.0%}",
        ]
        for game in pressing[:_MOST_GAMES_SHOWN]
    ]
    if rows:
        print_table(["Server", "Id", "Opponent", "As", "Size", "Speed", "Moves", "Now", "Time", "Win"], rows)
    if len(games) > len(rows):
        print(f"And {len(games) - len(rows)} more, which --json lists.")


def _duration(seconds: float) -> str:
    minutes, second = divmod(max(0, int(seconds)), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours // 24}d {hours % 24}h" if hours >= 24 else f"{hours}:{minute:02}:{second:02}"
