"""Commands beyond the specification, as KataGo and GNU Go define them."""

import time
from typing import TYPE_CHECKING

from gobot.engine.values import PASS, Color
from gobot.gtp.reports import format_evaluation
from gobot.gtp.rules_json import format_rules, parse_rules, with_changes
from gobot.gtp.session import Session
from gobot.gtp.syntax import BadSyntax, Failure, format_moves, parse_color, parse_int, parse_turns
from gobot.gtp.table import CommandTable

if TYPE_CHECKING:
    from gobot.engine.evaluator import Evaluation

EXTENSIONS = CommandTable()


@EXTENSIONS.command("get_komi")
def _get_komi(session: Session) -> str:
    return str(float(session.position.komi))


@EXTENSIONS.command("list_stones")
def _list_stones(session: Session, color: str) -> str:
    return format_moves(session.position.stones(parse_color(color)), session.position.height)


@EXTENSIONS.command("clear_cache")
def _clear_cache(session: Session) -> None:
    session.drop_player()
    session.agent().clear_cache()


@EXTENSIONS.command("kata-get-rules")
def _get_rules(session: Session) -> str:
    return format_rules(session.position.rules)


@EXTENSIONS.command("kata-set-rules")
def _set_rules(session: Session, rules: str, *more: str) -> None:
    session.position = session.position.with_terms(rules=parse_rules(" ".join([rules, *more])))


@EXTENSIONS.command("kata-set-rule")
def _set_rule(session: Session, key: str, value: str) -> None:
    session.position = session.position.with_terms(rules=with_changes(session.position.rules, {key: value}))


@EXTENSIONS.command("set_position")
def set_position(session: Session, *colors_and_vertices: str) -> None:
    from gobot.engine.position import Setup

    now = session.position
    stones = parse_turns(colors_and_vertices, now.height)
    if any(move is PASS for _, move in stones):
        raise BadSyntax("a pass is no place for a stone")
    black, white = (tuple(at for owner, at in stones if owner is color and at is not PASS) for color in Color)
    session.position = now.start(
        Setup(now.width, now.height, now.rules, now.komi, black, white, handicap=0 if stones else None)
    )


@EXTENSIONS.command("stop")
def _stop(session: Session) -> None:
    session.pondered = None


@EXTENSIONS.command("cputime")
def _cputime(session: Session) -> str:
    return f"{time.process_time():.3f}"


@EXTENSIONS.command("kata-raw-nn")
def _raw_nn(session: Session, symmetry: str) -> str:
    from gobot.engine.planes import SYMMETRIES

    symmetries = list(range(SYMMETRIES)) if symmetry.lower() == "all" else [parse_int(symmetry)]
    if not 0 <= symmetries[0] < SYMMETRIES:
        raise BadSyntax(f"the symmetry must be 0 to {SYMMETRIES - 1}, or all")
    return "\n".join(map(format_evaluation, symmetries, raw_evaluations(session, symmetries)))


def raw_evaluations(session: Session, symmetries: list[int]) -> list["Evaluation"]:
    from gobot.engine.evaluator import evaluate

    evaluator = session.agent().evaluator
    if evaluator is None:
        raise Failure("this agent has no network")
    return evaluate(evaluator, [session.position] * len(symmetries), symmetries, resume=False)
