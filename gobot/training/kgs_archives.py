"""Downloads the archives of KGS games that u-go.net lists."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin

from gobot.downloads import download, fetch_text
from gobot.errors import GobotError
from gobot.files import data_dir

INDEX_URL = "https://u-go.net/gamerecords/"
_LINK = re.compile(r"""href=["']((?:[^"']*/)?(KGS-\d{4}(?:_\d\d)?-19-(\d+)-\.tar\.gz))["']""", re.IGNORECASE)


@dataclass(frozen=True)
class Archive:
    url: str
    name: str
    games: int


def download_folder() -> Path:
    return data_dir() / "games"


def list_archives(index_url: str) -> list[Archive]:
    """The newest first."""
    links = _LINK.findall(fetch_text(index_url))
    archives = {name: Archive(urljoin(index_url, link), name, int(games)) for link, name, games in links}
    if not archives:
        raise GobotError(f"{index_url} lists no KGS archives")
    return [archives[name] for name in sorted(archives, reverse=True)]


def download_archives(index_url: str, folder: Path, games: int | None) -> list[Archive]:
    """Fetch the newest archives until they hold `games` between them, or all of them."""
    fetched: list[Archive] = []
    for archive in list_archives(index_url):
        if games is not None and sum(each.games for each in fetched) >= games:
            break
        download(archive.url, folder / archive.name)
        fetched.append(archive)
    return fetched
