"""Finds a recipe, applies the command line to it, and hands it to its method."""

from collections import defaultdict
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from gobot.errors import GobotError
from gobot.files import sole_use
from gobot.settings import Settings, read_yaml
from gobot.training.checkpoints import RunFolder
from gobot.training.method import Job
from gobot.training.recipe import Recipe

S = TypeVar("S", bound=Settings)
RECIPE_FOLDER = Path(__file__).parent / "recipes"
_METHODS = ("imitation", "qtable", "dqn", "reinforce", "selfplay", "pretrain")
"""Modules of gobot.training.methods. Each has a `Plan`, and a `train` that returns a sentence on the result."""


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPE_FOLDER.glob("*.yaml"))


def find_recipe(name_or_path: str) -> Path:
    if name_or_path.lower() in recipe_names():
        return RECIPE_FOLDER / f"{name_or_path.lower()}.yaml"
    if not Path(name_or_path).is_file():
        raise GobotError(f"{name_or_path} is neither a recipe file nor one of: {', '.join(recipe_names())}")
    return Path(name_or_path)


def load_recipe(path: Path, continuing: bool = False) -> Recipe:
    values = read_yaml(path)
    keys = {str(key).lower(): value for key, value in values.items()} if isinstance(values, dict) else {}
    method = str(keys.get("method", _METHODS[0])).strip().lower()
    if method not in _METHODS:
        raise GobotError(f"{path}: method: choose from {', '.join(_METHODS)}")
    recipe: Recipe = _module(method).Plan.checked(values, str(path), path.absolute().parent)
    continued = changed(recipe, recipe.when_continuing, f"{path}: when_continuing")
    if any(getattr(dict(each).get("guide"), "command", None) for each in (recipe, continued)):
        raise GobotError(f"{path}: guide.command: a recipe's file may not run a program; give it with --set")
    return continued if continuing else recipe


def changed(settings: S, changes: Mapping[str, Any], source: str = "the command line") -> S:
    """A copy with other values. A key such as `guide.visits` reaches into a section."""
    values, inner = dict(settings), defaultdict[str, dict[str, Any]](dict)
    for path, value in changes.items():
        key, _, rest = path.strip().lower().replace("-", "_").partition(".")
        if key == "method":
            raise GobotError(f"{source}: method: only the top of a recipe's file can set it")
        if rest:
            inner[key][rest] = value
        else:
            values[key] = value
    # Checked together, since one key's limits may rest on another.
    for key, within in inner.items():
        section = values.get(key)
        if isinstance(section, Settings):
            values[key] = changed(section, within, source)
        else:
            values[key] = section | within if isinstance(section, dict) else within
    return settings.checked(values, source)


def train(recipe: Recipe, job: Job) -> str:
    with sole_use(job.folder, f"another run is training in {job.folder}"):
        # Before any first stage, which has a folder of its own.
        RunFolder(job.folder, recipe.method).check_unclaimed_or_ours()
        return _module(recipe.method).train(recipe, job)


def _module(method: str) -> ModuleType:
    return import_module(f"gobot.training.methods.{method}")
