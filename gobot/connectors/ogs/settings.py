"""The `ogs` section of the config."""

import os
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from gobot.engine.values import MAX_SIDE, MIN_SIDE, USUAL_SIDES
from gobot.errors import GobotError
from gobot.scheduler.ranks import Rank, rank_number
from gobot.settings import AnyCase, FilePath, Settings

KEY_VARIABLE = "GOBOT_OGS_API_KEY"
SPEEDS = ("blitz", "rapid", "live", "correspondence")

Side = Annotated[int, Field(ge=MIN_SIDE, le=MAX_SIDE)]
System = Annotated[Literal["fischer", "byoyomi", "simple", "canadian", "absolute", "none"], AnyCase]


def _checked_server(server: str) -> str:
    if not re.fullmatch(r"https?://(\[[0-9a-f:]+\]|[\w.-]+)(:[0-9]{1,5})?/?", server):
        raise ValueError("expected an address such as https://online-go.com")
    return server.rstrip("/")


def _listed_sides(sides: object) -> object:
    if not sides:
        raise ValueError("expected a list of sizes, or all")
    if isinstance(sides, str) and sides.lower() == "all":
        return None
    return [sides] if isinstance(sides, int) else sides


class MaxGames(Settings):
    blitz: int = Field(3, ge=0)
    rapid: int = Field(3, ge=0)
    live: int = Field(3, ge=0)
    correspondence: int = Field(500, ge=0)


class AcceptSettings(Settings):
    board_sizes: Annotated[tuple[Side, ...] | None, BeforeValidator(_listed_sides)] = USUAL_SIDES
    """None stands for `all`."""
    ranks: tuple[Rank, Rank] = ("30k", "9p")
    time_systems: tuple[System, ...] = ("fischer", "byoyomi", "simple", "canadian", "absolute")
    max_games: MaxGames = MaxGames()
    max_games_per_player: int = Field(1, ge=1)

    @model_validator(mode="after")
    def _ranks_in_order(self) -> Self:
        if rank_number(self.ranks[0]) > rank_number(self.ranks[1]):
            raise ValueError("ranks go from the weaker to the stronger, such as [30k, 9p]")
        return self


class OfferedClock(Settings):
    system: System = "fischer"
    initial: float = Field(60, ge=0)
    increment: float = Field(5, ge=0)
    max: float = Field(120, ge=0)


class MatchmakingSettings(Settings):
    opponents: tuple[str, ...] = ()
    board_size: Side = 9
    time_control: OfferedClock = OfferedClock()
    interval_seconds: float = Field(60, gt=0)


class OgsSettings(Settings):
    server: Annotated[str, AnyCase, AfterValidator(_checked_server)] = "https://online-go.com"
    username: str | None = None
    api_key_file: FilePath | None = None
    transport: Annotated[Literal["websocket", "socketio"], AnyCase] = "websocket"
    min_move_seconds: float = Field(1, ge=0)
    accept: AcceptSettings = AcceptSettings()
    matchmaking: MatchmakingSettings | None = None

    def api_key(self) -> SecretStr | None:
        """From the file if one is named, else from the environment. None means not to play on OGS."""
        if self.api_key_file:
            try:
                key = self.api_key_file.read_text(encoding="utf-8-sig").strip()
            except OSError as error:
                # Not the path: it could be the key itself, put under the wrong name.
                raise GobotError(f"cannot read the file that ogs.api_key_file names: {error.strerror}") from None
            except UnicodeError:
                raise GobotError("the file that ogs.api_key_file names is not UTF-8 text") from None
            if not key:
                raise GobotError("the file that ogs.api_key_file names is empty")
        else:
            key = os.environ.get(KEY_VARIABLE, "").strip()
        if key and not self.username:
            raise GobotError("there is an OGS API key but no ogs.username in the config")
        if self.username and not key:
            raise GobotError(f"ogs.username is set but there is no API key: set {KEY_VARIABLE} or ogs.api_key_file")
        return SecretStr(key) if key else None
