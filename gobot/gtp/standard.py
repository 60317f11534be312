"""The commands of GTP version 2 that concern the game."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gobot.engine.clock import TimeControl, TimeSystem
from gobot.engine.handicap import fixed_handicap, free_handicap
from gobot.engine.values import COLUMN_LETTERS, PASS, RESIGN, IllegalMove, InvalidSetup, Point, Turn
from gobot.gtp.session import Session
from gobot.gtp.syntax import (
    BadSyntax,
    Failure,
    format_move,
    format_moves,
    parse_color,
    parse_float,
    parse_int,
    parse_move,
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
    session.set_time_control(session.time_control)
    session.drop_player()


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
    if position.grid.any():
        raise Failure("board not empty")
    session.new_game(position.width, position.height, points)
    return format_moves(points, position.height)


@STANDARD.command("play")
def _play(session: Session, color: str, vertex: str) -> None:
    turn = Turn(parse_color(color), parse_move(vertex, session.position.height))
    try:
        session.position = session.position.replay([turn])
    except IllegalMove:
        raise Failure("illegal move") from None


@STANDARD.command("genmove")
def _genmove(session: Session, color: str) -> str:
    mover = parse_color(color)
    move = session.think(mover).move
    if move is RESIGN:
        return "resign"
    session.position = session.position.with_to_move(mover).play(move)
    return format_move(move, session.position.height)


@STANDARD.command("reg_genmove")
def _reg_genmove(session: Session, color: str) -> str:
    move = session.think(parse_color(color), repeatable=True).move
    return "resign" if move is RESIGN else format_move(move, session.position.height)


@STANDARD.command("undo")
def _undo(session: Session) -> None:
    if not session.position.move_count:
        raise Failure("cannot undo")
    session.position = session.position.undo()


@STANDARD.command("time_settings")
def _time_settings(session: Session, main_time: str, period_time: str, period_stones: str) -> None:
    main, period, stones = parse_float(main_time), parse_float(period_time), parse_int(period_stones)
    if min(main, period, stones) < 0:
        raise BadSyntax("times cannot be negative")
    if period:
        session.set_time_control(TimeControl.canadian(main, period, stones) if stones else TimeControl())
    else:
        session.set_time_control(TimeControl.absolute(main) if main else TimeControl())


@STANDARD.command("time_left")
def _time_left(session: Session, color: str, time: str, stones: str) -> None:
    player, seconds, stones_left = parse_color(color), parse_float(time), parse_int(stones)
    control = session.time_control
    if stones_left > 0:
        overtime = control if control.periods else TimeControl.canadian(0, seconds, stones_left)
        session.clocks[player] = replace(overtime.start(), main=0.0, period=seconds, stones=stones_left)
    elif control.system is not TimeSystem.NONE:
        session.clocks[player] = replace(control.start(), main=seconds)
    elif seconds > 0:
        session.clocks[player] = TimeControl.absolute(seconds).start()


@STANDARD.command("final_score")
def _final_score(session: Session) -> str:
    return str(_judged(session)[1])


@STANDARD.command("final_status_list")
def _final_status_list(session: Session, status: str) -> str:
    if status.lower() not in ("alive", "seki", "dead"):
        raise BadSyntax("the status must be alive, seki or dead")
    dead, result = _judged(session)
    return "\n".join(
        format_moves(chain, session.position.height)
        for chain in session.position.chains()
        if status.lower() == ("dead" if chain[0] in dead else "seki" if chain[0] in result.seki else "alive")
    )


def _judged(session: Session) -> tuple[frozenset[Point], "Count"]:
    from gobot.engine.scoring import count

    position = session.position
    dead = session.player().dead_stones(position) if position.rules.friendly_pass else frozenset()
    return dead, count(position, dead)


@STANDARD.command("loadsgf")
def _loadsgf(session: Session, filename: str, move_number: str | None = None) -> None:
    from loguru import logger

    from gobot.engine.sgf import BadRecord, read_sgf

    before_move, current = None if move_number is None else parse_int(move_number), session.position
    try:
        session.position = read_sgf(Path(filename), before_move, current.rules, current.komi).position
    except BadRecord as error:
        # The specification fixes the reply's words, so the cause goes to stderr.
        logger.warning("Cannot load {!a}: {}", filename[:200], error)
        raise Failure("cannot load file") from None


@STANDARD.command("showboard")
def _showboard(session: Session) -> str:
    position = session.position
    letters = "   " + " ".join(COLUMN_LETTERS[: position.width])
    rows = [f"{position.height - row:2} {text}" for row, text in enumerate(str(position).splitlines())]
    black, white = (position.prisoners(parse_color(color)) for color in "bw")
    summary = f"{position.to_move.name.title()} to move. Black (X) has captured {black}, White (O) {white}."
    return "\n".join(["", letters, *rows, summary])
