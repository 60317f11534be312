"""Where gobot keeps its files, and how it replaces one safely."""

import hashlib
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from gobot.errors import GobotError


def cache_dir() -> Path:
    """Holds only what can be rebuilt: compiled kernels and exported graphs."""
    return Path(os.environ.get("GOBOT_CACHE_DIR") or platformdirs.user_cache_dir("gobot", appauthor=False))


def data_dir() -> Path:
    """Holds downloaded networks and games."""
    return Path(os.environ.get("GOBOT_DATA_DIR") or platformdirs.user_data_dir("gobot", appauthor=False))


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def sole_use(folder: Path, refusal: str) -> Iterator[None]:
    """Create `folder` and hold it. If another process does, raise GobotError with `refusal`."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".lock", timeout=0):
            yield
    except Timeout:
        raise GobotError(refusal) from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
