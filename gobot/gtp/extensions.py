"""Commands beyond the specification, as KataGo and GNU Go define them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gobot.engine.agent import Budget
from gobot.engine.values import Color
from gobot.gtp.reports import format_analysis, format_evaluation, format_ownership, format_root
from gobot.gtp.rules_json import format_rules, parse_rules
from gobot.gtp.session import Session
from gobot.gtp.syntax import BadSyntax, Failure, format_moves, is_color, parse_bool, parse_color, parse_int
from gobot.gtp.table import CommandTable

if TYPE_CHECKING:
    from gobot.engine.agent import Player
    from gobot.engine.position import Position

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


@EXTENSIONS.command("kata-raw-nn")
def _raw_nn(session: Session, symmetry: str) -> str:
    from gobot.engine.evaluator import evaluate
    from gobot.engine.planes import SYMMETRIES

    symmetries = list(range(SYMMETRIES)) if symmetry.lower() == "all" else [parse_int(symmetry)]
    if not 0 <= symmetries[0] < SYMMETRIES:
        raise BadSyntax(f"the symmetry must be 0 to {SYMMETRIES - 1}, or all")
    evaluator = session.agent().evaluator
    if evaluator is None:
        raise Failure("this agent has no network")
    evaluations = evaluate(evaluator, [session.position] * len(symmetries), symmetries, resume=False)
    return "\n".join(map(format_evaluation, symmetries, evaluations))


@dataclass
class _AnalysisRequest:
    color: Color
    interval: float = math.inf
    most_moves: int | None = None
    root_info: bool = False
    ownership: bool = False


@EXTENSIONS.command("kata-analyze")
def _analyze(session: Session, *arguments: str) -> Iterator[str]:
    request = _parse_request(list(arguments), session.position.to_move)
    return _reports(session, session.player(), session.position.with_to_move(request.color), request)


def _parse_request(words: list[str], to_move: Color) -> _AnalysisRequest:
    request = _AnalysisRequest(parse_color(words.pop(0)) if words and is_color(words[0]) else to_move)
    if words and words[0].isdecimal():
        words.insert(0, "interval")
    if len(words) % 2:
        raise BadSyntax("each option takes one value")
    for option, value in zip(words[::2], words[1::2], strict=True):
        match option:
            case "interval":
                request.interval = max(0, parse_int(value)) / 100 or math.inf
            case "maxmoves":
                request.most_moves = max(1, parse_int(value))
            case "rootInfo":
                request.root_info = parse_bool(value)
            case "ownership":
                request.ownership = parse_bool(value)
            case _:
                raise BadSyntax("the options are interval, maxmoves, rootInfo and ownership")
    return request


def _reports(session: Session, player: "Player", position: "Position", request: _AnalysisRequest) -> Iterator[str]:
    ownership = format_ownership(player.ownership(position), request.color) if request.ownership else ""
    for analysis in player.analyze(position, Budget(stop=session.input_waiting), request.interval):
        if request.interval < math.inf:
            moves = format_analysis(analysis.candidates[: request.most_moves], request.color, position.height)
            root = format_root(analysis.estimate, request.color) if request.root_info else ""
            yield " ".join(part for part in (moves, root, ownership) if part)
    session.input_waiting.wait()
