"""The parts of OGS's messages that gobot reads. The server sends much more, which is ignored."""

from collections.abc import Iterable
from typing import Any, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, model_validator

from gobot.connectors.ogs.filters import SystemName

Phase = Literal["play", "stone removal", "finished"]


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, hide_input_in_errors=True)


class LooseMessage(Message):
    """One in which null stands for a key left out."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given


class User(LooseMessage):
    id: int
    username: str = ""
    rank: float | None = Field(None, validation_alias=AliasChoices("ranking", "rank"))

    def is_among(self, names_or_ids: Iterable[str]) -> bool:
        return any(each.casefold() in (self.username.casefold(), str(self.id)) for each in names_or_ids)


class TimeControlMessage(LooseMessage):
    """Times are in seconds."""

    system: SystemName = Field(validation_alias=AliasChoices("system", "time_control"))
    speed: str = "live"
    initial_time: float = 0
    time_increment: float = 0
    max_time: float | None = None
    main_time: float = 0
    period_time: float = 0
    periods: int = 0
    stones_per_period: int = 1
    per_move: float = 0
    total_time: float = 0


class PlayerTime(Message):
    """In seconds, as of the clock's `last_move`."""

    thinking_time: float = 0
    periods: int | None = None
    moves_left: int | None = None
    block_time: float | None = None


class Pause(Message):
    paused: bool = False
    paused_since: float | None = None
    pause_control: dict[str, Any] | None = None


class ClockMessage(Message):
    """Instants are the server's, in milliseconds."""

    current_player: int
    last_move: float
    expiration: float | None = None
    paused_since: float | None = None
    start_mode: bool = False
    pause: Pause | None = None
    black_time: PlayerTime | float | None = None
    white_time: PlayerTime | float | None = None


class Players(Message):
    black: User
    white: User


class InitialState(LooseMessage):
    black: str = ""
    white: str = ""


class GameData(LooseMessage):
    phase: Phase
    width: int
    height: int
    komi: float
    handicap: int = 0
    rules: str
    players: Players
    time_control: TimeControlMessage
    clock: ClockMessage
    pause_control: dict[str, Any] | None = None
    initial_state: InitialState | None = None
    initial_player: Literal["black", "white"] = "black"
    moves: list[list[Any]] = []
    free_handicap_placement: bool = False
    allow_superko: bool | None = None
    superko_algorithm: str | None = None
    allow_self_capture: bool | None = None
    score_stones: bool | None = None
    score_territory_in_seki: bool | None = None
    score_handicap: bool | None = None
    aga_handicap_scoring: bool | None = None
    ranked: bool = False
    removed: str = ""
    winner: int | None = None
    outcome: str = ""


class MoveEvent(Message):
    move_number: int
    move: list[Any]


class RemovedStones(Message):
    all_removed: str = ""


class ActiveGame(Message):
    id: int
    phase: Phase
    move_number: int | None = None


class Challenge(LooseMessage):
    notification_id: Any = Field(None, validation_alias="id")
    challenge_id: int
    game_id: int
    user: User
    width: int
    height: int
    time_control: TimeControlMessage
    rules: str = "chinese"
    ranked: bool = False
    handicap: int = 0
    """-1 is automatic."""
    komi: float | None = None
    """None is automatic."""
    rengo: bool = False


class UndoRequest(Message):
    move_number: int
    requested_by: int | None = None


class ChatLine(Message):
    body: Any
    date: float = 0
    player_id: int = 0
    username: str = ""


class Chat(Message):
    line: ChatLine


class RejectionDetails(Message):
    message: str | None = None
    rejection_code: str | None = None


class OfferRejected(Message):
    game_id: int
    message: str | None = None
    rejection_details: RejectionDetails | None = None


class GameId(Message):
    id: int


class OfferCreated(Message):
    challenge: int
    game: int | GameId

    @property
    def game_id(self) -> int:
        return self.game if isinstance(self.game, int) else self.game.id


class BotConfig(LooseMessage):
    """What a bot advertises. Version 0 lists no limits."""

    version: int = Field(0, validation_alias="_config_version")
    decline_new_challenges: bool = False
    allowed_time_control_systems: list[str] | None = None
    allowed_board_sizes: Any = "all"
    allow_ranked: bool = True
    allow_unranked: bool = True
    allow_ranked_handicap: bool = True
    allow_unranked_handicap: bool = True
    allowed_komi_range: tuple[float, float] | None = None
    allowed_blitz_settings: dict[str, Any] | None = None
    allowed_rapid_settings: dict[str, Any] | None = None
    allowed_live_settings: dict[str, Any] | None = None
    allowed_correspondence_settings: dict[str, Any] | None = None


class Bot(User):
    config: BotConfig | None = None


class Pong(Message):
    client: float
    server: float
