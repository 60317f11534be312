"""A training recipe: a YAML file that says what to learn, and from what."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from gobot.engine.values import MAX_SIDE, MIN_SIDE
from gobot.errors import GobotError
from gobot.nets.network import Architecture
from gobot.nets.store import ModelName
from gobot.settings import AnyCase, Settings

RECIPE_FOLDER = Path(__file__).parent / "recipes"
Share = Annotated[float, Field(ge=0, le=1)]


class LossWeights(Settings):
    policy: float = Field(1.0, ge=0)
    outcome: float = Field(0.5, ge=0)
    score: float = Field(0.005, ge=0)
    ownership: float = Field(1.0, ge=0)


class TeacherBoard(Settings):
    games: int = Field(ge=1, le=1_000_000)
    share: Share
    """Of each batch."""


class Teaching(Settings):
    model: ModelName = "b10c128"
    record_move_weight: Share = 0.5
    """How much of the policy target is the move in the record. The rest is the teacher's policy."""
    boards: dict[Annotated[int, Field(ge=MIN_SIDE, le=MAX_SIDE)], TeacherBoard] = {}
    """By side: games that the teacher plays out first, for the positions that records lack."""


class Recipe(Settings):
    architecture: Architecture = Architecture()
    teacher: Teaching | None = None
    loss: LossWeights = LossWeights()
    minutes: float = Field(60, gt=0)
    steps: int | None = Field(None, ge=1)
    """Ends the run sooner, if it comes first."""
    batch_size: int = Field(128, ge=8, le=65_536)
    learning_rate: float = Field(0.002, gt=0)
    weight_decay: float = Field(0.05, ge=0)
    precision: Annotated[Literal["auto", "float32", "bfloat16", "float16"], AnyCase] = "auto"
    validation_positions: int = Field(2048, ge=1)
    checkpoint_seconds: float = Field(60, gt=0)
    seed: int = Field(0, ge=0)


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPE_FOLDER.glob("*.yaml"))


def find_recipe(name_or_path: str) -> Path:
    if name_or_path.lower() in recipe_names():
        return RECIPE_FOLDER / f"{name_or_path.lower()}.yaml"
    if not Path(name_or_path).is_file():
        raise GobotError(f"{name_or_path} is neither a recipe file nor one of: {', '.join(recipe_names())}")
    return Path(name_or_path)
