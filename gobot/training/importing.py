"""Turns SGF files into a dataset."""

import hashlib
import itertools
import math
import multiprocessing
import random
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from loguru import logger

from gobot.engine.jit import KERNEL_FOLDER
from gobot.engine.sgf import BadRecord, decode_sgf, parse_sgf, split_collection
from gobot.engine.threads import mapped_ahead, usable_cores
from gobot.errors import GobotError
from gobot.files import cache_dir
from gobot.progress import progress_bar
from gobot.training.dataset import MAX_TURNS, Dataset, PackedGame, is_dataset, writing_dataset
from gobot.training.sources import SgfFile, sgf_files, source_files

SKIPPED_FILE = "skipped.txt"
_FILES_PER_TASK, _FILES_WITHOUT_A_POOL = 100, 400
_RESULT = re.compile(r"([BW])(?:lack|hite)?\s*\+\s*(?:([0-9]{1,4}(?:[.,][0-9]+)?)|R|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Imported:
    games: int
    skipped: int
    """Each is named, with the reason, in the dataset's SKIPPED_FILE."""


def import_games(paths: Sequence[Path], folder: Path, sample: int | None = None, seed: int = 0) -> Imported:
    if built := next(filter(is_dataset, paths), None):
        raise GobotError(f"{built} is a built dataset, which cannot be mixed with others: build one from all the games")
    files = source_files(paths)
    total = sum(1 for _ in sgf_files(files))
    chosen = sgf_files(files)
    if sample is not None and sample < total:
        wanted = set(random.Random(seed).sample(range(total), sample))
        chosen, total = (file for index, file in enumerate(chosen) if index in wanted), sample
    skipped = 0
    with (
        writing_dataset(folder) as writer,
        (folder / SKIPPED_FILE).open("w", encoding="utf-8", errors="replace") as reasons,
        progress_bar("Reading games", total) as advance,
    ):
        for outcomes in _packed(chosen, total):
            for outcome in outcomes:
                if isinstance(outcome, str):
                    skipped += 1
                    print(outcome, file=reasons)
                elif writer.games != sample:
                    writer.add(outcome)
            advance(1)
        if not writer.games:
            why = f"see {folder / SKIPPED_FILE}" if skipped else "there is no SGF file"
            raise GobotError(f"found no usable game in {', '.join(map(str, paths))}: {why}")
    return Imported(writer.games, skipped)


def open_games(paths: Sequence[Path], sample: int | None = None) -> Dataset:
    """A built dataset as it is, or else the games in `paths`, read once into the cache."""
    if len(paths) == 1 and is_dataset(paths[0]):
        dataset = Dataset.open(paths[0])
        return dataset.sample(sample) if sample else dataset
    stamps = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in source_files(paths)]
    key = hashlib.sha256(ascii((paths, stamps, sample, KERNEL_FOLDER.name)).encode()).hexdigest()
    folder = cache_dir() / "datasets" / key[:16]
    if not is_dataset(folder) and (skipped := import_games(paths, folder, sample).skipped):
        logger.info("Skipped {} games, which {} names.", skipped, folder / SKIPPED_FILE)
    return Dataset.open(folder)


def _packed(files: Iterator[SgfFile], total: int) -> Iterator[list[PackedGame | str]]:
    """For each file, its games or the reasons why not. The first few are read here, which also compiles the rules."""
    yield from map(_pack_file, itertools.islice(files, _FILES_WITHOUT_A_POOL))
    if total > _FILES_WITHOUT_A_POOL:
        tasks = iter(lambda: list(itertools.islice(files, _FILES_PER_TASK)), [])
        with ProcessPoolExecutor(usable_cores(), multiprocessing.get_context("spawn")) as pool:
            for outcomes in mapped_ahead(pool, _pack_files, tasks, 2 * usable_cores()):
                yield from outcomes


def _pack_files(files: list[SgfFile]) -> list[list[PackedGame | str]]:
    return [_pack_file(file) for file in files]


def _pack_file(file: SgfFile) -> list[PackedGame | str]:
    try:
        games = split_collection(decode_sgf(file.content))
    except BadRecord as error:
        return [f"{file.name}: {error}"]
    return [_pack(f"{file.name}{f', game {n}' * (len(games) > 1)}", game) for n, game in enumerate(games, 1)]


def _pack(name: str, text: str) -> PackedGame | str:
    try:
        record = parse_sgf(text)
    except BadRecord as error:
        return f"{name}: {error}"
    if not 0 < record.position.move_count <= MAX_TURNS:
        return f"{name}: it has {record.position.move_count} moves, and training takes 1 to {MAX_TURNS}"
    # A loss on time or by forfeit says little about the board.
    result = _RESULT.match(record.info.get("RE", "").strip())
    if not result:
        return PackedGame.of(record.position)
    winner = 1 if result[1].upper() == "B" else -1
    return PackedGame.of(
        record.position, winner, winner * float(result[2].replace(",", ".")) if result[2] else math.nan
    )
