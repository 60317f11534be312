"""What every recipe has: a YAML file that says what to learn, and for how long."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field

from gobot.engine.values import MAX_SIDE, MIN_SIDE
from gobot.nets.network import Architecture
from gobot.settings import AnyCase, Settings

Share = Annotated[float, Field(ge=0, le=1)]
Side = Annotated[int, Field(ge=MIN_SIDE, le=MAX_SIDE)]
GameCount = Annotated[int, Field(ge=1, le=1_000_000)]
GamesAtOnce = Annotated[int, Field(ge=2, le=8192)]
_MINUTES_WITHOUT_LIMITS = 60


class Recipe(Settings):
    takes: ClassVar[tuple[str, ...]] = ()
    """Which of --data, --from and --cluster the method has a use for."""
    needs_data: ClassVar[bool] = False

    method: Annotated[str, AnyCase] = "imitation"
    minutes: float | None = Field(None, gt=0)
    steps: int | None = Field(None, ge=1)
    batch_size: int = Field(128, ge=8, le=65_536)
    learning_rate: float = Field(0.002, gt=0)
    checkpoint_seconds: float = Field(60, gt=0)
    seed: int = Field(0, ge=0, lt=2**32)
    when_continuing: dict[str, Any] = {}
    """Keys that take other values in a run that begins with a trained network."""

    def share_done(self, steps: int, seconds: float) -> float:
        """The run ends at the first limit that it reaches."""
        minutes = self._minutes()
        return max(seconds / (60 * minutes) if minutes else 0, steps / self.steps if self.steps else 0)

    def part(self, share: float) -> Self:
        """The recipe for a stage that takes `share` of the run."""
        minutes = self._minutes()
        steps = self.steps and max(1, round(share * self.steps))
        return self.model_copy(update={"minutes": minutes and share * minutes, "steps": steps})

    def _minutes(self) -> float | None:
        return self.minutes or (None if self.steps else _MINUTES_WITHOUT_LIMITS)


class LossWeights(Settings):
    policy: float = Field(1.0, ge=0)
    outcome: float = Field(0.5, ge=0)
    score: float = Field(0.005, ge=0)
    ownership: float = Field(1.0, ge=0)


class NetworkRecipe(Recipe):
    architecture: Architecture = Architecture()
    weight_decay: float = Field(0.05, ge=0)
    precision: Annotated[Literal["auto", "float32", "bfloat16", "float16"], AnyCase] = "auto"
