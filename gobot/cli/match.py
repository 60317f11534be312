from pathlib import Path
from typing import Annotated

import typer

from gobot.cli.flags import AgentFlags, with_agent_flags
from gobot.errors import GobotError

Cluster = Annotated[
    str | None, typer.Option(metavar="local|HOST:PORT", help="Play the games as Ray tasks, here or on that cluster.")
]


@with_agent_flags
def match(
    flags: AgentFlags,
    players: Annotated[
        list[str],
        typer.Argument(
            metavar="PLAYER PLAYER...",
            help="An agent, such as mcts or cnn-mcts:visits=100, or a GTP command in quotes. NAME= may come first.",
        ),
    ],
    games: Annotated[int, typer.Option(min=1, max=100_000, help="Between each two players.")] = 10,
    size: Annotated[list[str] | None, typer.Option(help="19 (the default), or 9x13. Repeat it for several.")] = None,
    komi: Annotated[float | None, typer.Option(help="By default 7.5, or 0.5 with a handicap.")] = None,
    handicap: Annotated[int, typer.Option(min=0, help="Stones for Black.")] = 0,
    rules: Annotated[str, typer.Option(metavar="NAME")] = "chinese-ogs",
    clock: Annotated[str, typer.Option(help="Such as fischer:60+5 or byoyomi:300+3x10, in seconds.")] = "none",
    opening_moves: Annotated[int, typer.Option(min=0, max=100, help="Random moves that a pair of games share.")] = 2,
    parallel: Annotated[int | None, typer.Option(min=1, max=256, help="Games at once. By default, one a core.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default, a folder under ./matches.")] = None,
    cluster: Cluster = None,
) -> None:
    """Play a match or a round robin. Run the same command again to resume it."""
    from gobot.arena.match import play_match
    from gobot.arena.players import parse_entrants
    from gobot.arena.pool import open_pool
    from gobot.arena.records import MatchFolder
    from gobot.arena.report import cross_table
    from gobot.arena.terms import Terms

    if len(players) < 2 or flags["kind"]:
        raise GobotError("a match takes two or more players as arguments, such as: gobot match mcts random")
    if parallel and cluster and cluster.lower() != "local":
        raise GobotError("--parallel does not apply to another cluster, which plays a game on each of its cores")
    entrants = parse_entrants(players, flags)
    sizes = tuple(each.strip() for listed in size or ["19"] for each in listed.split(","))
    terms = Terms(sizes, rules, komi, handicap, clock, opening_moves, flags["seed"] or 0)
    folder = MatchFolder(entrants, terms, out)
    terms.check()
    with open_pool(cluster, parallel) as pool:
        results = play_match(entrants, terms, games, pool, folder)
    print(cross_table([entrant.name for entrant in entrants], results))
    print(f"The games are in {folder.path}.")
