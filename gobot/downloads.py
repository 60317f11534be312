"""Fetches a file over HTTP, going on from where an earlier try stopped."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path

import requests
from filelock import FileLock
from rich.console import Console
from rich.progress import DownloadColumn, Progress, TransferSpeedColumn

from gobot.errors import GobotError
from gobot.files import sha256_of

MAX_DOWNLOAD_BYTES = 2 << 30
MAX_PAGE_BYTES = 8 << 20
_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 1 << 16
_TRIES = 3


class _BrokeOff(GobotError):
    pass


def fetch_text(url: str) -> str:
    with _get(url, {}) as response:
        response.raise_for_status()
        return b"".join(_chunks(response, MAX_PAGE_BYTES)).decode(errors="replace")


def download(url: str, path: Path, sha256: str | None = None) -> None:
    """`path` appears only once it is whole. Until then the bytes are kept beside it, in a `.part` file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f"{path.name}.part")
    with FileLock(path.with_name(".download.lock")):
        if path.is_file() and sha256 in (None, sha256_of(path)):
            return
        for tries_left in reversed(range(_TRIES)):
            try:
                _continue(url, part)
                break
            except _BrokeOff:
                if not tries_left:
                    raise
        if sha256 not in (None, sha256_of(part)):
            part.unlink()
            raise GobotError(f"{url} does not have the expected checksum, so it was discarded")
        part.replace(path)


def _continue(url: str, part: Path) -> None:
    have = part.stat().st_size if part.exists() else 0
    # Ranges count the bytes as sent, so they must not be compressed on the way.
    with _get(url, {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})) as response:
        if have and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            part.unlink()
            raise _BrokeOff(f"cannot download {url}: the server would not resume")
        response.raise_for_status()
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            have = 0
        length = response.headers.get("Content-Length", "")
        columns = (*Progress.get_default_columns(), DownloadColumn(), TransferSpeedColumn())
        with part.open("ab" if have else "wb") as file, Progress(*columns, console=Console(stderr=True)) as bar:
            task = bar.add_task(part.stem, total=have + int(length) if length.isdecimal() else None, completed=have)
            for chunk in _chunks(response, MAX_DOWNLOAD_BYTES - have):
                bar.advance(task, file.write(chunk))


@contextmanager
def _get(url: str, headers: dict[str, str]) -> Iterator[requests.Response]:
    try:
        with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            yield response
    except requests.HTTPError as error:
        raise GobotError(f"cannot download {url}: the server answered {error.response.status_code}") from None
    except requests.exceptions.ChunkedEncodingError:
        raise _BrokeOff(f"the download of {url} broke off; run the command again to resume") from None
    except requests.RequestException as error:
        raise GobotError(f"cannot download {url}: {type(error).__name__}") from None


def _chunks(response: requests.Response, most_bytes: int) -> Iterator[bytes]:
    for chunk in response.iter_content(_CHUNK_BYTES):
        most_bytes -= len(chunk)
        if most_bytes < 0:
            raise GobotError(f"cannot download {response.url}: it is larger than gobot accepts")
        yield chunk
