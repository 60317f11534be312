"""Where handicap stones go."""

import math

from gobot.engine.values import InvalidSetup, Point

_ROOM_PER_LINE = 1.5


def most_fixed_stones(width: int, height: int) -> int:
    shortest = min(width, height)
    if shortest < 7:
        return 0
    return 9 if shortest > 7 and width % 2 == height % 2 == 1 else 4


def fixed_handicap(stones: int, width: int, height: int) -> tuple[Point, ...]:
    """The placement that the GTP specification gives."""
    if not 2 <= stones <= most_fixed_stones(width, height):
        raise InvalidSetup(f"a {width}x{height} board has no fixed placement for {stones} handicap stones")
    left, center, right = _star_lines(width)
    top, middle, bottom = _star_lines(height)
    corners = [Point(left, bottom), Point(right, top), Point(left, top), Point(right, bottom)]
    sides = [Point(left, middle), Point(right, middle), Point(center, bottom), Point(center, top)]
    if stones > 4 and stones % 2:
        return (*(corners + sides)[: stones - 1], Point(center, middle))
    return tuple((corners + sides)[:stones])


def free_handicap(stones: int, width: int, height: int) -> tuple[Point, ...]:
    """The fixed points first. Each further stone goes where it has the most room from the others and the edge."""
    if not 2 <= stones < width * height:
        raise InvalidSetup(f"a {width}x{height} board cannot take {stones} handicap stones")
    fixed = min(stones, most_fixed_stones(width, height))
    placed = list(fixed_handicap(fixed, width, height)) if fixed else []
    room = {
        Point(col, row): min(col, row, width - 1 - col, height - 1 - row) * _ROOM_PER_LINE + 0.5
        for row in range(height)
        for col in range(width)
    }
    for index in range(stones):
        if index == len(placed):
            placed.append(max(room, key=room.__getitem__))
        del room[placed[index]]
        room = {point: min(space, math.dist(point, placed[index])) for point, space in room.items()}
    return tuple(placed)


def _star_lines(side: int) -> tuple[int, int, int]:
    inset = 3 if side >= 13 else 2
    return inset, side // 2, side - 1 - inset
