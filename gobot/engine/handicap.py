"""Where fixed handicap stones go."""

from gobot.engine.values import InvalidSetup, Point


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


def _star_lines(side: int) -> tuple[int, int, int]:
    inset = 3 if side >= 13 else 2
    return inset, side // 2, side - 1 - inset
