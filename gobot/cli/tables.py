"""Plain columns, which survive a pipe and a narrow terminal."""

from collections.abc import Sequence


def printable(value: object) -> str:
    """A name from a server could hold a terminal's control codes."""
    return "".join(char if char.isprintable() else "?" for char in str(value))


def print_table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    lines = [[printable(cell) for cell in row] for row in (heading, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())
