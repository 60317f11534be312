"""The commands of GTP version 2 that concern the game."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from gobot.engine.handicap import fixed_handicap, free_handicap
from gobot.engine.values import COLUMN_LETTERS, PASS, IllegalMove, InvalidSetup, Point
from gobot.gtp.session import Session
from gobot.gtp.syntax import (
    BadSyntax,
    Failure,
    format_choice,
    format_moves,
    parse_color,
    parse_float,
    parse_int,
    parse_move,
    parse_turns,
)
from gobot.gtp.table import CommandTable

if TYPE_CHECKING:
    from gobot.engine.scoring import Count

STANDARD = CommandTable()


@STANDARD.command("rectangular_boardsize")
@STANDARD.command("boardsize")
def _boardsize(session: Session, width: str, height: str | None = None) -> None:
    try:
        session.new_game(parse_int(width), parse_int(height or width))
    except InvalidSetup:
        raise Failure("unacceptable size") from None


@STANDARD.command("clear_board")
def _clear_board(session: Session) -> None:
    session.new_game(session.position.width, session.position.height)


@STANDARD.command("komi")
def _komi(session: Session, komi: str) -> None:
    session.position = session.position.with_terms(komi=parse_float(komi))


@STANDARD.command("fixed_handicap")
def _fixed_handicap(session: Session, stones: str) -> str:
    return _choose_handicap(session, fixed_handicap, stones)


@STANDARD.command("place_free_handicap")
def _place_free_handicap(session: Session, stones: str) -> str:
    return _choose_handicap(session, free_handicap, stones)


def _choose_handicap(session: Session, placement: Callable[[int, int, int], tuple[Point, ...]], stones: str) -> str:
    try:
        points = placement(parse_int(stones), session.position.width, session.position.height)
    except InvalidSetup:
        raise Failure("invalid number of stones") from None
    return _place_handicap(session, points)


@STANDARD.command("set_free_handicap")
def _set_free_handicap(session: Session, *vertices: str) -> None:
    moves = [parse_move(vertex, session.position.height) for vertex in vertices]
    points = tuple(move for move in moves if move is not PASS)
    if len(points) < max(2, len(moves)):
        raise Failure("bad vertex list")
    try:
        _place_handicap(session, points)
    except InvalidSetup:
        raise Failure("bad vertex list") from None


def _place_handicap(session: Session, points: tuple[Point, ...]) -> str:
    position = session.position
    require_empty_board(session)
    session.new_game(position.width, position.height, points)
    return format_moves(points, position.height)


def require_empty_board(session: Session) -> None:
    if session.position.grid.any():
        raise Failure("board not empty")


@STANDARD.command("play")
def _play(session: Session, color: str, vertex: str) -> None:
    play_all(session, color, vertex)


def play_all(session: Session, *colors_and_vertices: str) -> None:
    try:
        session.position = session.position.replay(parse_turns(colors_and_vertices, session.position.height))
    except IllegalMove:
        raise Failure("illegal move") from None
    session.time.start_turn()


@STANDARD.command("genmove")
def _genmove(session: Session, color: str) -> str:
    return format_choice(session.play_own_move(parse_color(color)), session.position.height)


@STANDARD.command("reg_genmove")
def _reg_genmove(session: Session, color: str) -> str:
    position = session.position.with_to_move(parse_color(color))
    budget = replace(session.pace.budget(position), repeatable=True, stop=session.interrupted)
    return format_choice(session.player().choose(position, budget), position.height)


@STANDARD.command("undo")
def _undo(session: Session) -> None:
    take_back(session, 1)


def take_back(session: Session, moves: int) -> None:
    now = session.position
    for stage in reversed(now.stages()):
        if moves <= stage.move_count:
            break
        moves -= stage.move_count
    else:
        raise Failure("cannot undo")
    if moves:
        session.position = (stage if stage is now else stage.with_terms(now.rules, now.komi)).undo(moves)
    session.time.pause()


@STANDARD.command("final_score")
def _final_score(session: Session) -> str:
    return str(final_count(session))


@STANDARD.command("final_status_list")
def _final_status_list(session: Session, status: str) -> str:
    if status.lower() not in ("alive", "seki", "dead"):
        raise BadSyntax("the status must be alive, seki or dead")
    result = final_count(session)
    return "\n".join(
        format_moves(chain, session.position.height)
        for chain in session.position.chains()
        if status.lower() == ("dead" if chain[0] in result.dead else "seki" if chain[0] in result.seki else "alive")
    )


def final_count(session: Session) -> "Count":
    from gobot.engine.scoring import count

    position = session.position
    return count(position, session.dead_stones() if position.rules.friendly_pass else ())


@STANDARD.command("showboard")
def _showboard(session: Session) -> str:
    position = session.position
    letters = "   " + " ".join(COLUMN_LETTERS[: position.width])
    rows = [f"{position.height - row:2} {text}" for row, text in enumerate(str(position).splitlines())]
    black, white = (position.prisoners(parse_color(color)) for color in "bw")
    summary = f"{position.to_move.name.title()} to move. Black (X) has captured {black}, White (O) {white}."
    return "\n".join(["", letters, *rows, summary])
