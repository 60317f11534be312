"""Decides which games fill each batch."""

from pathlib import Path

from gobot.engine.evaluator import Evaluator
from gobot.errors import GobotError
from gobot.nets.network import Architecture
from gobot.nets.store import ModelName
from gobot.settings import Settings
from gobot.training.batches import Source
from gobot.training.dataset import Dataset
from gobot.training.recipe import GameCount, NetworkRecipe, Share, Side
from gobot.training.teacher_games import teacher_games

_RAREST_SIZE_SHARE = 0.02
"""Each size in a batch is compiled apart, so one with a smaller share of the positions is left out."""


class TeacherBoard(Settings):
    games: GameCount
    share: Share
    """Of each batch."""


class Teaching(Settings):
    model: ModelName = "b10c128"
    record_move_weight: Share = 0.5
    """How much of the policy target is the move in the record. The rest is the teacher's policy."""
    boards: dict[Side, TeacherBoard] = {}
    """By side: games that the teacher plays out first, for the positions that records lack."""


def usable_sizes(architecture: Architecture, records: Dataset) -> dict[tuple[int, int], int]:
    """The sizes to learn from, with their numbers of positions, the commonest first."""
    side = architecture.only_side
    sizes = {size: count for size, count in records.sizes().items() if side is None or size == (side, side)}
    if not sizes:
        raise GobotError(f"the data has no {f'{side}x{side} ' if side else ''}games to train on")
    return {size: count for size, count in sizes.items() if count >= _RAREST_SIZE_SHARE * sum(sizes.values())}


def mixture(
    recipe: NetworkRecipe, teaching: Teaching | None, records: Dataset, teacher: Evaluator | None, folder: Path
) -> dict[tuple[int, int], list[Source]]:
    boards = teaching.boards if teaching else {}
    record_rows = recipe.batch_size * (1 - sum(board.share for board in boards.values()))
    move_weight = teaching.record_move_weight if teaching else 1.0
    sizes = usable_sizes(recipe.architecture, records)
    sources: dict[tuple[int, int], list[Source]] = {}
    for size, count in sizes.items():
        if (rows := round(record_rows * count / sum(sizes.values()))) > 0:
            sources[size] = [Source(records.of_size(*size), rows, move_weight)]
    for side, board in boards.items():
        assert teacher is not None
        games = teacher_games(teacher, side, board.games, records, folder / f"teacher-{side}", recipe.seed)
        sources.setdefault((side, side), []).append(Source(games, max(1, round(board.share * recipe.batch_size)), 0.0))
    return sources
