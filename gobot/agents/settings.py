"""The `agent` section of the config, which the agent flags override."""

import os
import shlex
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from gobot.engine.threads import usable_cores
from gobot.nets.store import BUILTIN, ModelName
from gobot.scheduler.ranks import FULL, Level
from gobot.settings import AnyCase, FilePath, Settings


def split_command(command: object) -> object:
    if not isinstance(command, str):
        return command
    # On Windows a backslash is part of a path, and shlex then leaves the quotes on.
    return [word.strip('"') for word in shlex.split(command, posix=False)] if os.name == "nt" else shlex.split(command)


class AgentSettings(Settings):
    kind: Annotated[str, AnyCase] = "cnn-mcts"
    level: Level = FULL
    visits: int | None = Field(None, ge=1, le=2**31 - 1)
    seconds: float | None = Field(None, gt=0)
    threads: int | None = Field(None, ge=1, le=256)
    seed: int | None = Field(None, ge=0, lt=2**63)
    resign_winrate: float = Field(0.02, ge=0, le=0.5)
    tree_megabytes: int = Field(256, ge=1, le=1 << 20)

    model: ModelName = BUILTIN
    device: Annotated[Literal["auto", "cpu", "gpu"], AnyCase] = "auto"
    precision: Annotated[Literal["auto", "float32", "bfloat16", "float16", "int8"], AnyCase] = "auto"
    temperature: float = Field(0.3, ge=0)

    depth: int | None = Field(None, ge=1, le=200)
    pruning: bool = True
    table: bool = True

    command: Annotated[tuple[str, ...], BeforeValidator(split_command)] = ()
    directory: FilePath = Field(Path(), validate_default=True)
    engines: int | None = Field(None, ge=1, le=1024)
    timeout_seconds: float = Field(120, gt=0)
    retries: int = Field(1, ge=0, le=10)

    options: dict[str, Any] = {}
    """For an agent from another package."""

    @property
    def thread_count(self) -> int:
        return self.threads or usable_cores()
