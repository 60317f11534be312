"""Games on disk as packed moves, two bytes each. Positions are rebuilt from them as training asks."""

import json
import math
import random
import shutil
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from gobot.engine.jit import Array, layout
from gobot.engine.position import Position
from gobot.engine.turns import TERMS
from gobot.errors import GobotError

FORMAT_VERSION = 1
MAX_TURNS = 2000
HELD_OUT_ONE_IN = 50
_MANIFEST, _GAMES, _TURNS = "dataset.json", "games.bin", "turns.bin"

GAME = layout(
    terms=(TERMS, 1),
    offset=np.int64,  # of its setup stones, which its turns follow
    margin=np.float32,  # Black's, or NaN if the game was not counted
    stones=np.int16,
    turns=np.int16,
    opening=np.int16,  # turns that are not to be learnt from
    winner=np.int8,  # +1 for Black, -1 for White, 0 if unknown
    held_out=np.bool_,
)


class PackedGame(NamedTuple):
    game: Array
    """One GAME."""
    turns: Array

    @classmethod
    def of(cls, position: Position, winner: int = 0, margin: float = math.nan) -> "PackedGame":
        game, stones = np.zeros(1, GAME), position.setup.packed_stones()
        game["terms"], game["stones"], game["turns"] = position.terms(), len(stones), position.move_count
        game["winner"], game["margin"] = winner, margin
        # By its moves, so that a game found in two archives falls on the same side of the split.
        game["held_out"] = zlib.crc32(position.packed_turns.tobytes()) % HELD_OUT_ONE_IN == 0
        return cls(game, np.concatenate([stones, position.packed_turns]))


@dataclass(frozen=True)
class Dataset:
    games: Array
    turns: Array

    @classmethod
    def open(cls, folder: Path) -> "Dataset":
        try:
            manifest = json.loads((folder / _MANIFEST).read_bytes())
            if manifest["format"] != FORMAT_VERSION:
                raise GobotError(f"{folder} is a dataset of another format: build it again with `gobot data build`")
            games = np.memmap(folder / _GAMES, GAME, "c", shape=manifest["games"])
            turns = np.memmap(folder / _TURNS, np.int16, "r", shape=manifest["turns"])
            whole = manifest["checksum"] == zlib.crc32(games.data, zlib.crc32(turns.data))
        except (OSError, ValueError, KeyError, TypeError):
            whole = False
        if not whole:
            raise GobotError(f"the dataset in {folder} is damaged: build it again with `gobot data build`")
        return cls(np.asarray(games), np.asarray(turns))

    @classmethod
    def of(cls, packed: Sequence[PackedGame]) -> "Dataset":
        games = np.frombuffer(bytearray().join(each.game.tobytes() for each in packed), GAME)
        lengths = [len(each.turns) for each in packed]
        games["offset"] = np.cumsum(lengths) - lengths
        return cls(games, np.concatenate([each.turns for each in packed], dtype=np.int16))

    def packed(self, index: int) -> PackedGame:
        game = self.games[[index]]
        first = game["offset"][0]
        return PackedGame(game, self.turns[first : first + game["stones"][0] + game["turns"][0]])

    def unpacked(self) -> list[PackedGame]:
        return [self.packed(index) for index in range(len(self.games))]

    def sample(self, games: int) -> "Dataset":
        """The same games each time, or all of them if there are no more."""
        if games >= len(self.games):
            return self
        return Dataset(self.games[random.Random(0).sample(range(len(self.games)), games)], self.turns)

    @cached_property
    def position_ends(self) -> Array:
        """The running total of positions to learn from, game by game."""
        return np.cumsum(self.games["turns"] - self.games["opening"], dtype=np.int64)

    @property
    def positions(self) -> int:
        return int(self.position_ends[-1]) if len(self.games) else 0

    def sizes(self) -> dict[tuple[int, int], int]:
        """How many positions each board size has, the commonest first."""
        terms = self.games["terms"][:, 0]
        sizes = np.unique(np.stack([terms["width"], terms["height"]], axis=1), axis=0).tolist()
        counts = {(width, height): self.of_size(width, height).positions for width, height in sizes}
        return dict(sorted(counts.items(), key=lambda item: -item[1]))

    def of_size(self, width: int, height: int) -> "Dataset":
        terms = self.games["terms"][:, 0]
        return Dataset(self.games[(terms["width"] == width) & (terms["height"] == height)], self.turns)

    def split(self, held_out: bool) -> "Dataset":
        return Dataset(self.games[self.games["held_out"] == held_out], self.turns)


def is_dataset(path: Path) -> bool:
    return (path / _MANIFEST).is_file()


class DatasetWriter:
    def __init__(self, games: BinaryIO, turns: BinaryIO) -> None:
        self._games, self._turns = games, turns
        self.games = self.turns = 0

    def add(self, packed: PackedGame) -> None:
        packed.game["offset"] = self.turns
        self._games.write(packed.game.tobytes())
        self._turns.write(packed.turns.tobytes())
        self.games += 1
        self.turns += len(packed.turns)


@contextmanager
def writing_dataset(folder: Path) -> Iterator[DatasetWriter]:
    """The folder becomes a dataset, or a new one, only if the block succeeds. Other files in it are left alone."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft", dir=folder) as name:
        draft = Path(name)
        with (draft / _GAMES).open("wb") as games, (draft / _TURNS).open("wb") as turns:
            writer = DatasetWriter(games, turns)
            yield writer
        checksum = 0
        for file in (_TURNS, _GAMES):
            checksum = zlib.crc32(np.memmap(draft / file, mode="r").data, checksum)
        manifest = {"format": FORMAT_VERSION, "games": writer.games, "turns": writer.turns, "checksum": checksum}
        (draft / _MANIFEST).write_text(json.dumps(manifest))
        (folder / _MANIFEST).unlink(missing_ok=True)
        for file in (_GAMES, _TURNS, _MANIFEST):
            shutil.move(draft / file, folder / file)
