"""Who holds which points: plain surrounding, and Benson's test for chains that can never be captured."""

import numpy as np

from gobot.engine.board import (
    BLACK,
    CELLS,
    EDGE,
    EMPTY,
    MAX_AREA,
    NOWHERE,
    SIDES,
    WHITE,
    Board,
    in_atari,
    is_stone,
    neighbours_of_color,
    other,
)
from gobot.engine.jit import Record, inlined, kernel, layout, widen

SURVEY = layout(
    owner=(np.uint8, CELLS),  # the result
    seen=(np.uint8, CELLS),
    queue=(np.uint16, MAX_AREA),  # the cells of each region in turn
    region_start=(np.int64, MAX_AREA + 1),
    region_safe=(np.uint8, MAX_AREA),
    region_serves=(np.uint16, (MAX_AREA, 4)),  # the heads of the chains to which the region is an eye
    eyes=(np.int16, CELLS),  # by head
)


@kernel
def _flood(survey: Record, colors: Record, origin: int, wanted: int, start: int) -> int:
    """Append to the queue, from `start`, the region of `origin` whose colours are in the bit set `wanted`."""
    survey.seen[origin] = True
    survey.queue[start] = origin
    end = start + 1
    while start < end:
        for step in SIDES:
            near = survey.queue[start] + step
            if wanted >> colors[near] & 1 and not survey.seen[near]:
                survey.seen[near] = True
                survey.queue[end] = near
                end += 1
        start += 1
    return end


@inlined
def _forget_seen(survey: Record) -> None:
    for cell in range(CELLS):
        survey.seen[cell] = False


@kernel
def survey_plain(board: Board, survey: Record) -> int:
    """Give each colour its stones and the empty regions that touch only them. Returns Black's points less White's."""
    _forget_seen(survey)
    balance = 0
    for cell in board.cells[: board.area]:
        if board.color[cell] != EMPTY:
            survey.owner[cell] = board.color[cell]
        elif not survey.seen[cell]:
            region = survey.queue[: _flood(survey, board.color, widen(cell), 1 << EMPTY, widen(0))]
            touched = 0
            for member in region:
                for step in SIDES:
                    if board.color[member + step] != EDGE:
                        touched |= board.color[member + step]
            for member in region:
                survey.owner[member] = touched if is_stone(touched) else EMPTY
        balance += (survey.owner[cell] == BLACK) - (survey.owner[cell] == WHITE)
    return balance


@kernel
def survey_pass_alive(board: Board, survey: Record) -> int:
    """As `survey_plain`, but stones that can never live inside a pass-alive group's eye are that group's.

    Returns how many points no sequence of the other side's moves can take from their owner.
    """
    survey_plain(board, survey)
    decided = 0
    for color in range(BLACK, WHITE + 1):
        regions = _find_regions(board, survey, color)
        while _discard_unsafe_regions(board, survey, color, regions):
            pass
        for region in range(regions):
            if survey.region_safe[region]:
                members = survey.queue[survey.region_start[region] : survey.region_start[region + 1]]
                inland = 0
                for member in members:
                    inland += neighbours_of_color(board, member, color) == 0
                if inland <= 1:
                    decided += len(members)
                    for member in members:
                        survey.owner[member] = color
        for cell in board.cells[: board.area]:
            decided += board.color[cell] == color and survey.eyes[board.head[cell]] >= 2
    return decided


@kernel
def _find_regions(board: Board, survey: Record, color: int) -> int:
    """Split the points that `color` does not occupy into regions, and count each chain's eyes among them."""
    _forget_seen(survey)
    for cell in range(CELLS):
        survey.eyes[cell] = 0
    regions = survey.region_start[0] = 0
    for cell in board.cells[: board.area]:
        if board.color[cell] != EMPTY or survey.seen[cell]:
            continue
        start = survey.region_start[regions]
        end = _flood(survey, board.color, widen(cell), 1 << EMPTY | 1 << other(color), start)
        survey.region_start[regions + 1] = end
        survey.region_safe[regions] = True
        for side in range(4):
            head = board.head[cell + SIDES[side]] if board.color[cell + SIDES[side]] == color else NOWHERE
            for earlier in range(side):
                if survey.region_serves[regions, earlier] == head:
                    head = NOWHERE
            if head != NOWHERE and not _is_eye_of(board, survey.queue[start:end], head):
                head = NOWHERE
            survey.region_serves[regions, side] = head
            survey.eyes[head] += head != NOWHERE
        regions += 1
    return regions


@inlined
def _is_eye_of(board: Board, members: Record, head: int) -> bool:
    """Whether every point of a region that could become empty is next to the chain."""
    for member in members:
        if board.color[member] == EMPTY or board.suicide:
            touches = False
            for step in SIDES:
                touches |= board.head[member + step] == head
            if not touches:
                return False
    return True


@kernel
def _discard_unsafe_regions(board: Board, survey: Record, color: int, regions: int) -> bool:
    """A region beside a chain with fewer than two eyes is no eye to anyone. Returns whether any such was found."""
    found = False
    for region in range(regions):
        members = survey.queue[survey.region_start[region] : survey.region_start[region + 1]]
        if survey.region_safe[region] and _touches_weak_chain(board, survey, members, color):
            survey.region_safe[region] = False
            found = True
            for head in survey.region_serves[region]:
                survey.eyes[head] -= head != NOWHERE
    return found


@inlined
def _touches_weak_chain(board: Board, survey: Record, members: Record, color: int) -> bool:
    for member in members:
        for step in SIDES:
            if board.color[member + step] == color and survey.eyes[board.head[member + step]] < 2:
                return True
    return False


@kernel
def disown_unsettled(board: Board, survey: Record) -> None:
    """After a survey, leave a group only its stones if it touches a neutral point or has a chain in atari.

    That is the strict reading of seki, for a game played out to the last neutral point.
    """
    _forget_seen(survey)
    for cell in range(CELLS):
        if board.color[cell] == EDGE:
            survey.owner[cell] = EDGE
    doubtful = 0
    for cell in board.cells[: board.area]:
        owner = survey.owner[cell]
        if owner == EMPTY or survey.seen[cell]:
            continue
        unsettled = board.color[cell] == owner and in_atari(board, cell)
        for step in SIDES:
            unsettled |= survey.owner[cell + step] == EMPTY
        if unsettled:
            doubtful = _flood(survey, survey.owner, widen(cell), 1 << owner, doubtful)
    for cell in survey.queue[:doubtful]:
        if survey.owner[cell] != board.color[cell]:
            survey.owner[cell] = EMPTY
