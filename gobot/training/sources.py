"""Finds the SGF files in folders and in zip and tar archives. Nothing is unpacked to disk."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gobot.engine.sgf import MAX_SGF_BYTES
from gobot.errors import GobotError

_TAR_ENDINGS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_ENDINGS = (".sgf", ".zip", *_TAR_ENDINGS)
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError, OSError, RuntimeError)
_ENOUGH_TO_REFUSE = MAX_SGF_BYTES + 1


class SgfFile(NamedTuple):
    name: str
    content: bytes


def source_files(paths: Sequence[Path]) -> list[Path]:
    files = []
    for path in paths:
        if path.is_dir():
            files += sorted(each for each in path.rglob("*") if _has_ending(each.name, _ENDINGS) and each.is_file())
        elif not path.is_file():
            raise GobotError(f"{path} does not exist")
        elif _has_ending(path.name, _ENDINGS):
            files.append(path)
        else:
            raise GobotError(f"{path} is not a folder, an SGF file, or a zip or tar archive")
    return files


def sgf_files(files: Sequence[Path]) -> Iterator[SgfFile]:
    for path in files:
        try:
            if _has_ending(path.name, _TAR_ENDINGS):
                yield from _in_tar(path)
            elif _has_ending(path.name, (".zip",)):
                yield from _in_zip(path)
            else:
                with path.open("rb") as file:
                    yield SgfFile(str(path), file.read(_ENOUGH_TO_REFUSE))
        except _DAMAGE as error:
            raise GobotError(f"cannot read {path}: {str(error).splitlines()[0]}") from None


def _in_tar(path: Path) -> Iterator[SgfFile]:
    with tarfile.open(path) as archive:
        while member := archive.next():
            if member.isfile() and _has_ending(member.name, (".sgf",)) and (file := archive.extractfile(member)):
                yield SgfFile(f"{path}:{member.name}", file.read(_ENOUGH_TO_REFUSE))
            archive.members.clear()  # type: ignore[attr-defined]  # It would remember every member.


def _in_zip(path: Path) -> Iterator[SgfFile]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if _has_ending(member.filename, (".sgf",)):
                with archive.open(member) as file:
                    yield SgfFile(f"{path}:{member.filename}", file.read(_ENOUGH_TO_REFUSE))


def _has_ending(name: str, endings: tuple[str, ...]) -> bool:
    # macOS puts a "._" twin of each file into archives.
    return name.lower().endswith(endings) and not name.rpartition("/")[2].startswith("._")
