"""A run's learning curves, as a PNG and as TensorBoard logs."""

from pathlib import Path

from matplotlib.figure import Figure
from tensorboard.summary import Writer

from gobot.files import replacing

CURVES_FILE = "curves.png"
TENSORBOARD_FOLDER = "tensorboard"
_TITLES = {
    "accuracy": "Validation top-1 accuracy",
    "policy": "Policy loss",
    "outcome": "Outcome loss",
    "score": "Score error, points",
    "ownership": "Ownership loss",
    "learning_rate": "Learning rate",
}


def report(history: list[dict[str, float]], folder: Path) -> None:
    """Log the newest entry of `history`, and draw them all."""
    writer = Writer(str(folder / TENSORBOARD_FOLDER))
    figure = Figure(figsize=(12, 6.5), layout="constrained")
    for axes, (name, title) in zip(figure.subplots(2, 3).flat, _TITLES.items(), strict=True):
        known = [entry for entry in history if name in entry]
        axes.plot([entry["positions"] for entry in known], [entry[name] for entry in known], marker=".")
        axes.set(title=title, xlabel="positions")
        axes.grid(alpha=0.3)
        if name in history[-1]:
            writer.add_scalar(name, history[-1][name], int(history[-1]["step"]))
    writer.close()
    with replacing(folder / CURVES_FILE) as draft:
        figure.savefig(draft)
