"""Decides which games fill each batch."""

from pathlib import Path

from gobot.engine.evaluator import Evaluator
from gobot.errors import GobotError
from gobot.training.batches import Source
from gobot.training.dataset import Dataset
from gobot.training.recipe import Recipe
from gobot.training.teacher_games import teacher_games

_RAREST_SIZE_SHARE = 0.02
"""Each size in a batch is compiled apart, so one with a smaller share of the positions is left out."""


def usable_sizes(recipe: Recipe, records: Dataset) -> dict[tuple[int, int], int]:
    """The sizes to learn from, with their numbers of positions, the commonest first."""
    side = recipe.architecture.only_side
    sizes = {size: count for size, count in records.sizes().items() if side is None or size == (side, side)}
    if not sizes:
        raise GobotError(f"the data has no {f'{side}x{side} ' if side else ''}games to train on")
    return {size: count for size, count in sizes.items() if count >= _RAREST_SIZE_SHARE * sum(sizes.values())}


def mixture(
    recipe: Recipe, records: Dataset, teacher: Evaluator | None, folder: Path
) -> dict[tuple[int, int], list[Source]]:
    boards = recipe.teacher.boards if recipe.teacher else {}
    record_rows = recipe.batch_size * (1 - sum(board.share for board in boards.values()))
    move_weight = recipe.teacher.record_move_weight if recipe.teacher else 1.0
    sizes = usable_sizes(recipe, records)
    sources: dict[tuple[int, int], list[Source]] = {}
    for size, count in sizes.items():
        if (rows := round(record_rows * count / sum(sizes.values()))) > 0:
            sources[size] = [Source(records.of_size(*size), rows, move_weight)]
    for side, board in boards.items():
        assert teacher is not None
        games = teacher_games(teacher, side, board.games, records, folder / f"teacher-{side}", recipe.seed)
        sources.setdefault((side, side), []).append(Source(games, max(1, round(board.share * recipe.batch_size)), 0.0))
    return sources
