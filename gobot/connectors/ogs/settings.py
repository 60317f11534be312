"""The `ogs` section of the config."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from gobot.connectors.ogs.filters import (
    AcceptSettings,
    ClockRanges,
    OgsRules,
    RankSpan,
    Several,
    Side,
    Speed,
    System,
    SystemName,
)
from gobot.errors import GobotError
from gobot.scheduler.ranks import Level
from gobot.settings import AnyCase, FilePath, Settings, read_secret

KEY_VARIABLE, TOKEN_VARIABLE = "GOBOT_OGS_API_KEY", "GOBOT_OGS_OAUTH_TOKEN"
LONGEST_CHAT = 1024


def _checked_server(server: str) -> str:
    if not re.fullmatch(r"https?://(\[[0-9a-f:]+\]|[\w.-]+)(:[0-9]{1,5})?/?", server):
        raise ValueError("expected an address such as https://online-go.com")
    return server.rstrip("/")


def _by_language(given: object) -> object:
    if isinstance(given, dict):
        if given and "en" not in given:
            raise ValueError("a message in several languages needs `en`")
        # YAML reads Norwegian's code as false.
        return {"no" if language is False else language: text for language, text in given.items()}
    return {"en": given} if given else {}


Line = Annotated[str, Field(max_length=LONGEST_CHAT)]
Translated = Annotated[dict[str, Line], BeforeValidator(_by_language)]


class ChatSettings(Settings):
    greeting: Translated = {"en": "Hello! I am a bot. Have a good game."}
    farewell: Translated = {"en": "Thank you for playing."}
    engine: Line | None = None
    analysis: bool = False
    final_score: bool = False
    relay_engine: bool = True
    log: bool = False


class SpeedSettings(Settings):
    """Each value that is given takes the place of the general one, in games of one speed."""

    level: Level | None = None
    visits: int | None = Field(None, ge=1, le=2**31 - 1)
    seconds: float | None = Field(None, gt=0)
    resign_winrate: float | None = Field(None, ge=0, le=0.5)
    clocks: ClockRanges = ClockRanges()


class Speeds(Settings):
    blitz: SpeedSettings = SpeedSettings()
    rapid: SpeedSettings = SpeedSettings()
    live: SpeedSettings = SpeedSettings()
    correspondence: SpeedSettings = SpeedSettings()

    def of(self, speed: Speed) -> SpeedSettings:
        return getattr(self, speed)


class OfferedClock(Settings):
    """Each system reads its own keys."""

    system: System = "fischer"
    initial: float = Field(60, gt=0)
    increment: float = Field(5, ge=0)
    max: float = Field(120, gt=0)
    main: float = Field(60, ge=0)
    period: float = Field(10, gt=0)
    periods: int = Field(5, ge=1)
    stones: int = Field(1, ge=1)
    per_move: float = Field(10, gt=0)
    total: float = Field(600, gt=0)


class OfferSettings(Settings):
    board_size: Side = 9
    rules: OgsRules = "chinese"
    ranked: bool = False
    handicap: int = Field(0, ge=-1, le=9)
    komi: float | None = None
    color: Annotated[Literal["automatic", "black", "white", "random"], AnyCase] = "automatic"
    time_control: OfferedClock = OfferedClock()
    timeout_seconds: float = Field(60, gt=0)


class MatchmakingSettings(OfferSettings):
    opponents: Several[str] = ()
    ranks: RankSpan | None = None
    interval_seconds: float = Field(60, gt=0)
    games_at_once: int = Field(1, ge=1)

    @model_validator(mode="after")
    def _names_someone(self) -> Self:
        if not (self.opponents or self.ranks):
            raise ValueError("name the bots to challenge in `opponents`, or give a window of `ranks`")
        return self


class OgsSettings(Settings):
    server: Annotated[str, AnyCase, AfterValidator(_checked_server)] = "https://online-go.com"
    username: str | None = None
    api_key_file: FilePath | None = None
    oauth_token_file: FilePath | None = None
    transport: Annotated[Literal["websocket", "socketio"], AnyCase] = "websocket"
    hidden: bool = False
    accept_friends: bool = True
    min_move_seconds: float = Field(1, ge=0)
    max_pause_seconds: float = Field(300, ge=0)
    undo: Annotated[Literal["never", "unranked", "always"], AnyCase] = "unranked"
    max_undos: int = Field(3, ge=1)
    chat: ChatSettings = ChatSettings()
    accept: AcceptSettings = AcceptSettings()
    speeds: Speeds = Speeds()
    matchmaking: MatchmakingSettings | None = None

    def api_key(self) -> SecretStr | None:
        """None means not to play on OGS."""
        key = read_secret(self.api_key_file, KEY_VARIABLE, "ogs.api_key_file")
        if not key and (self.username or self.matchmaking):
            asker = "ogs.username" if self.username else "ogs.matchmaking"
            raise GobotError(f"{asker} is set but there is no API key: set {KEY_VARIABLE} or ogs.api_key_file")
        return key

    def oauth_token(self) -> SecretStr | None:
        return read_secret(self.oauth_token_file, TOKEN_VARIABLE, "ogs.oauth_token_file")

    def clock_ranges(self, speed: Speed, system: SystemName) -> dict[str, tuple[float, float]]:
        return self.accept.clocks.of(system) | self.speeds.of(speed).clocks.of(system)
