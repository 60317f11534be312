"""A run's measures: as a line of the log, as a PNG and as TensorBoard logs."""

import math
import sys
import time
from pathlib import Path
from types import ModuleType

from gobot.files import replacing
from gobot.training.method import Measures

CURVES_FILE = "curves.png"
TENSORBOARD_FOLDER = "tensorboard"
_COLUMNS = 3
_SECONDS_BETWEEN_DRAWINGS = 30
# Each measure's title, and its format in the log if it is shown there.
_MEASURES = {
    "accuracy": ("validation accuracy", ".1%"),
    "stone_accuracy": ("hidden points guessed", ".1%"),
    "against_random": ("wins against random", ".0%"),
    "against_pool": ("wins against earlier selves", ".0%"),
    "against_first": ("wins against the first policy", ".0%"),
    "games": ("games", ",.0f"),
    "gate": ("candidates' score at the gate", ".0%"),
    "promotions": ("promotions", ".0f"),
    "first_move": ("value of the first move in points", "+.1f"),
    "states": ("positions in the table", ",.0f"),
    "q_error": ("Q error", ".3f"),
    "stones": ("hidden stones' loss", ".3f"),
    "doubt": ("chance of another move", ".0%"),
    "policy": ("policy loss", ".3f"),
    "outcome": ("outcome loss", ".3f"),
    "outcome_before": ("outcome loss of the first network", ".3f"),
    "score": ("score error in points", ""),
    "ownership": ("ownership loss", ""),
    "game_length": ("moves in a game", ""),
    "waiting": ("time waiting for data", ".0%"),
    "learning_rate": ("learning rate", ""),
}


def describe(entry: Measures) -> str:
    text = ", ".join(
        f"{title} {entry[name]:{form}}" for name, (title, form) in _MEASURES.items() if form and name in entry
    )
    return _capitalised(text)


class Curves:
    def __init__(self, folder: Path) -> None:
        self._folder, self._drawn = folder, time.monotonic()

    def report(self, history: list[Measures], finished: bool) -> None:
        """Log the newest entry of `history`, and now and then draw them all."""
        # TensorBoard's own switch for doing without TensorFlow, which takes seconds to load.
        sys.modules.setdefault("tensorboard.compat.notf", ModuleType("notf"))
        from tensorboard.summary import Writer

        writer = Writer(str(self._folder / TENSORBOARD_FOLDER))
        for name in _MEASURES.keys() & history[-1].keys():
            writer.add_scalar(name, history[-1][name], int(history[-1]["step"]))
        writer.close()
        if finished or time.monotonic() - self._drawn > _SECONDS_BETWEEN_DRAWINGS:
            self._draw(history)
            self._drawn = time.monotonic()

    def _draw(self, history: list[Measures]) -> None:
        from matplotlib.figure import Figure

        names = [name for name in _MEASURES if any(name in entry for entry in history)]
        rows = math.ceil(len(names) / _COLUMNS)
        figure = Figure(figsize=(4 * _COLUMNS, 3.25 * rows), layout="constrained")
        for place, name in enumerate(names, 1):
            axes, known = figure.add_subplot(rows, _COLUMNS, place), [entry for entry in history if name in entry]
            axes.plot([entry["positions"] for entry in known], [entry[name] for entry in known], marker=".")
            axes.set(title=_capitalised(_MEASURES[name][0]), xlabel="positions")
            axes.grid(alpha=0.3)
        with replacing(self._folder / CURVES_FILE) as draft:
            figure.savefig(draft)


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
