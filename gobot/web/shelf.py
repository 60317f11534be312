"""The page's games on disk, one small JSON file each, so that they outlast the daemon."""

import json
import time
from collections.abc import Iterator
from pathlib import Path

from loguru import logger
from pydantic import Field

from gobot.engine.position import Position
from gobot.engine.values import Color, Turn
from gobot.errors import GobotError
from gobot.files import replacing
from gobot.settings import Settings
from gobot.web.pictures import move_of
from gobot.web.terms import Terms

FORMAT_VERSION = 1


class SavedGame(Settings):
    version: int = FORMAT_VERSION
    terms: Terms
    moves: tuple[int | None, ...] = ()
    dead: tuple[int, ...] | None = None
    """Present once the game has been counted."""
    result: str = ""
    started: float = Field(default_factory=time.time)
    changed: float = Field(default_factory=time.time)

    @property
    def visitor(self) -> Color:
        return Color.BLACK if self.terms.color == "black" else Color.WHITE

    def position(self) -> Position:
        start = self.terms.start()
        colors = (start.to_move, start.to_move.opponent)
        return start.replay(Turn(colors[number % 2], move_of(at, start)) for number, at in enumerate(self.moves))


class Shelf:
    """Each method blocks."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._failing = False

    def read_all(self) -> Iterator[tuple[str, SavedGame, Position]]:
        """A file that cannot be read is reported and left where it is."""
        for path in self._folder.glob("[!.]*.json"):
            try:
                saved = _read(path)
                yield path.stem, saved, saved.position()
            except (GobotError, OSError, ValueError) as error:
                logger.warning("The page leaves out the game in {}: {}", path, error)

    def write(self, game_id: str, saved: SavedGame | None) -> None:
        """None removes the game. If the disk is full, play goes on in memory, and each move tries again."""
        path = self._folder / f"{game_id}.json"
        try:
            if saved is None:
                path.unlink(missing_ok=True)
            else:
                with replacing(path) as draft:
                    draft.write_text(saved.model_dump_json(), encoding="utf-8")
            self._failing = False
        except OSError as error:
            if not self._failing:
                logger.error("Cannot save the page's games in {}: {}", self._folder, error.strerror)
            self._failing = True


def _read(path: Path) -> SavedGame:
    match json.loads(path.read_bytes()):
        case {"version": int(version)} if version > FORMAT_VERSION:
            raise GobotError(f"it has format version {version}, and this gobot knows up to {FORMAT_VERSION}")
        case values:
            return SavedGame.checked(values, "it is damaged")
