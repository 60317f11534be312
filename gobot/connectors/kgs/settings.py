"""The `kgs` section of the config."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from gobot.engine.values import MAX_SIDE, MIN_SIDE
from gobot.errors import GobotError
from gobot.scheduler.ranks import Rank
from gobot.settings import AnyCase, FilePath, Settings, read_secret

PASSWORD_VARIABLE = "GOBOT_KGS_PASSWORD"
_CLOCK = re.compile(r"0|{0}(\+[1-9][0-9]{{0,3}}[x/]{0})?".format("[0-9]{1,4}:[0-5][0-9]"))

Speed = Annotated[Literal["blitz", "fast", "medium"], AnyCase]


def _checked_clock(clock: str) -> str:
    compact = clock.replace(" ", "").replace("none", "0")
    if not _CLOCK.fullmatch(compact):
        raise ValueError("expected none, 10:00 (absolute), 10:00+5x0:30 (byo-yomi) or 10:00+25/5:00 (Canadian)")
    return compact


def _hyphenated(name: object) -> object:
    return re.sub("new[ _]?zealand", "new-zealand", name) if isinstance(name, str) else name


class KgsSettings(Settings):
    jar: FilePath | None = None
    name: str | None = None
    password_file: FilePath | None = None
    room: str = "Computer Go"
    host: str | None = None
    port: int | None = Field(None, ge=1, le=32767)
    """The bridge reads it as a signed 16-bit number."""

    mode: Annotated[Literal["custom", "auto", "both", "wait", "tournament"], AnyCase] = "custom"
    opponent: str | None = None
    automatch_speeds: tuple[Speed, ...] = Field(("blitz", "fast", "medium"), min_length=1)
    automatch_rank: Rank = "1k"

    rules: Annotated[Literal["chinese", "japanese", "aga", "new-zealand"], BeforeValidator(_hyphenated), AnyCase] = (
        "chinese"
    )
    board_size: int = Field(19, ge=MIN_SIDE, le=MAX_SIDE)
    clock: Annotated[str, AnyCase, AfterValidator(_checked_clock)] = "10:00+5x0:30"
    komi: float | None = Field(None, ge=-100, le=100, multiple_of=0.5)
    undo: bool = True
    game_notes: str = Field("gobot, a computer player", max_length=80)
    talk: str = "I am a program, and cannot chat."

    @model_validator(mode="after")
    def _as_the_bridge_needs(self) -> Self:
        if self.mode == "wait" and not self.opponent:
            raise ValueError("mode wait needs an opponent")
        if not self.automatch_rank.endswith("k") or int(self.automatch_rank[:-1]) > 30:
            raise ValueError("automatch_rank runs from 30k to 1k")
        return self

    def password(self) -> SecretStr:
        if password := read_secret(self.password_file, PASSWORD_VARIABLE, "kgs.password_file"):
            return password
        raise GobotError(f"there is a kgs section but no password: set {PASSWORD_VARIABLE} or kgs.password_file")
