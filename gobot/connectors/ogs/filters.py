"""The `ogs.accept` section of the config: which challenges to take."""

from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeFloat, model_validator

from gobot.engine.values import MAX_SIDE, MIN_SIDE, USUAL_SIDES
from gobot.scheduler.ranks import Rank, rank_number
from gobot.settings import AnyCase, Settings

T = TypeVar("T")
Speed = Literal["blitz", "rapid", "live", "correspondence"]
SystemName = Literal["fischer", "byoyomi", "simple", "canadian", "absolute", "none"]
RulesName = Literal["chinese", "japanese", "korean", "aga", "nz", "ing"]
SPEEDS: tuple[Speed, ...] = get_args(Speed)


def _in_order(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] > pair[1]:
        raise ValueError("expected [least, most]")
    return pair


def _ranks_in_order(pair: tuple[str, str]) -> tuple[str, str]:
    if rank_number(pair[0]) > rank_number(pair[1]):
        raise ValueError("ranks go from the weaker to the stronger, such as [30k, 9p]")
    return pair


def _listed(given: object) -> object:
    return [] if given is None else given if isinstance(given, list | tuple) else [given]


Several = Annotated[tuple[T, ...], BeforeValidator(_listed)]
"""A list, which may be written without brackets if it has one item."""
Side = Annotated[int, Field(ge=MIN_SIDE, le=MAX_SIDE)]
Sides = Annotated[tuple[Side, Side], AfterValidator(_in_order)]
Span = Annotated[tuple[NonNegativeFloat, NonNegativeFloat], AfterValidator(_in_order)]
RankSpan = Annotated[tuple[Rank, Rank], AfterValidator(_ranks_in_order)]
System = Annotated[SystemName, AnyCase]
OgsRules = Annotated[RulesName, AnyCase]


class BoardSizes(Settings):
    """Written as a list of square boards, as `all` or `square`, or as ranges."""

    squares: tuple[Side, ...] | None = None
    widths: Sides = (MIN_SIDE, MAX_SIDE)
    heights: Sides = (MIN_SIDE, MAX_SIDE)

    def allows(self, width: int, height: int) -> bool:
        if self.squares is not None and (width != height or width not in self.squares):
            return False
        return self.widths[0] <= width <= self.widths[1] and self.heights[0] <= height <= self.heights[1]

    @property
    def square_sides(self) -> list[int]:
        return [side for side in range(MIN_SIDE, MAX_SIDE + 1) if self.allows(side, side)]

    @property
    def likely_sides(self) -> list[int]:
        """Worth preparing for before anyone asks."""
        sides = self.square_sides
        return sides if len(sides) <= 2 * len(USUAL_SIDES) else [side for side in USUAL_SIDES if side in sides]


def _board_sizes(given: Any) -> Any:
    word = given.strip().lower() if isinstance(given, str) else None
    if word == "all":
        return {}
    if word == "square":
        return {"squares": range(MIN_SIDE, MAX_SIDE + 1)}
    if not given or (word and not word.isdecimal()):
        raise ValueError("expected a list of sizes, all, square, or widths and heights")
    return given if isinstance(given, dict | BoardSizes) else {"squares": _listed(given)}


class FischerRanges(Settings):
    initial: Span | None = None
    increment: Span | None = None
    max: Span | None = None


class ByoyomiRanges(Settings):
    main: Span | None = None
    period: Span | None = None
    periods: Span | None = None


class CanadianRanges(Settings):
    main: Span | None = None
    period: Span | None = None
    stones: Span | None = None


class SimpleRanges(Settings):
    per_move: Span | None = None


class AbsoluteRanges(Settings):
    total: Span | None = None


class ClockRanges(Settings):
    fischer: FischerRanges = FischerRanges()
    byoyomi: ByoyomiRanges = ByoyomiRanges()
    canadian: CanadianRanges = CanadianRanges()
    simple: SimpleRanges = SimpleRanges()
    absolute: AbsoluteRanges = AbsoluteRanges()

    def of(self, system: SystemName) -> dict[str, tuple[float, float]]:
        return {} if system == "none" else {part: span for part, span in getattr(self, system) if span}


class MaxGames(Settings):
    blitz: int = Field(3, ge=0)
    rapid: int = Field(3, ge=0)
    live: int = Field(3, ge=0)
    correspondence: int = Field(500, ge=0)


class AcceptSettings(Settings):
    enabled: bool = True
    board_sizes: Annotated[BoardSizes, BeforeValidator(_board_sizes)] = BoardSizes(squares=USUAL_SIDES)
    rules: Several[OgsRules] = get_args(RulesName)
    komi: Annotated[tuple[float, float], AfterValidator(_in_order)] = (-99, 99)
    ranked: bool = True
    unranked: bool = True
    ranked_handicap: bool = True
    unranked_handicap: bool = True
    max_handicap: int | None = Field(None, ge=0)
    ranks: RankSpan = ("30k", "9p")
    any_rank_if_unranked: bool = False
    time_systems: Several[System] = ("fischer", "byoyomi", "simple", "canadian", "absolute")
    clocks: ClockRanges = ClockRanges()
    least_move_seconds: float = Field(0.5, ge=0)
    max_games: MaxGames = MaxGames()
    max_games_per_player: int = Field(1, ge=1)
    daily_games_per_player: int | None = Field(None, ge=1)
    allow: Several[str] = ()
    block: Several[str] = ()

    @model_validator(mode="after")
    def _something_is_left(self) -> Self:
        if not (self.rules and self.time_systems and (self.ranked or self.unranked)):
            raise ValueError("no game could pass these filters; to take none, use `enabled: false`")
        return self
