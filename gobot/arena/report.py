"""A match's results as a Markdown cross-table."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from gobot.arena.ratings import elo, win_rate_interval
from gobot.arena.records import Result
from gobot.arena.referee import FAULTS, Ending


def cross_table(names: Sequence[str], results: Sequence[Result]) -> str:
    wins = np.zeros((len(names), len(names)))
    for result in results:
        wins[result.fixture.black, result.fixture.white] += result.black_score
        wins[result.fixture.white, result.fixture.black] += 1 - result.black_score
    ratings, errors = elo(wins)
    order = np.argsort(-ratings, kind="stable").tolist()
    rows = [["#", "Player", "Elo", "95%", "Score", "95%", *(f"v {place + 1}" for place in range(len(names)))]]
    for place, player in enumerate(order):
        score, games = wins[player].sum(), round(wins[player].sum() + wins[:, player].sum())
        rows.append(
            [
                str(place + 1),
                names[player].replace("|", r"\|"),
                f"{round(ratings[player]):+}" if player else "0",
                f"+/-{errors[player]:.0f}" if player else "anchor",
                f"{score:g}/{games} = {score / games:.0%}",
                "{:.0%}-{:.0%}".format(*win_rate_interval(score, games)),
                *("" if other == player else f"{wins[player, other]:g}-{wins[other, player]:g}" for other in order),
            ]
        )
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows]
    return "\n".join([*lines, "", *_endings(names, results)])


def _endings(names: Sequence[str], results: Sequence[Result]) -> list[str]:
    endings = Counter(result.ending for result in results)
    forfeits = Counter(
        (names[result.fixture.white if result.black_score else result.fixture.black], result.ending)
        for result in results
        if result.ending in (*FAULTS, Ending.TIME)
    )
    return [
        "Ended by: " + ", ".join(f"{ending} {games}" for ending, games in endings.most_common()) + ".",
        *(f"{name} lost {games} by {ending}." for (name, ending), games in forfeits.items()),
    ]
