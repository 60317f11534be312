"""The parts of OGS's messages that gobot reads. The server sends much more, which is ignored."""

from typing import Any, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

Phase = Literal["play", "stone removal", "finished"]


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, hide_input_in_errors=True)


class User(Message):
    id: int
    username: str = ""
    rank: float | None = Field(None, validation_alias=AliasChoices("ranking", "rank"))


class TimeControlMessage(Message):
    """Times are in seconds."""

    system: Literal["fischer", "byoyomi", "canadian", "simple", "absolute", "none"] = Field(
        validation_alias=AliasChoices("system", "time_control")
    )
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


class InitialState(Message):
    black: str = ""
    white: str = ""


class GameData(Message):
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


class Challenge(Message):
    challenge_id: int
    game_id: int
    user: User
    width: int
    height: int
    time_control: TimeControlMessage
    rengo: bool | None = None


class Pong(Message):
    client: float
    server: float
