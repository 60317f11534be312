"""GoGui's extensions: setup, its analyze menu, parameters and live graphics."""

from dataclasses import replace

from gobot.engine.agent import Analysis
from gobot.engine.rules import PRESETS, rules_named
from gobot.gtp import gfx
from gobot.gtp.extensions import raw_evaluations, set_position
from gobot.gtp.session import Session
from gobot.gtp.standard import play_all, require_empty_board, take_back
from gobot.gtp.syntax import BadSyntax, Failure, parse_bool, parse_color, parse_count, parse_seconds
from gobot.gtp.table import CommandTable

GOGUI = CommandTable()
_MENU = """\
gfx/Policy/gobot-policy
gfx/Ownership/gobot-ownership
gfx/Candidates/gobot-candidates
gfx/Best Line/gobot-best_line
plist/Dead Stones/final_status_list dead
plist/Stones in Seki/final_status_list seki
string/Score/final_score
param/Parameters/gobot-param
none/Clear Cache/clear_cache"""

GOGUI["gogui-interrupt"] = GOGUI["gogui-version"] = lambda session, *ignored: None
GOGUI["gogui-play_sequence"] = play_all


@GOGUI.command("gg-undo")
def _undo(session: Session, moves: str = "1") -> None:
    take_back(session, parse_count(moves))


@GOGUI.command("gogui-setup")
def _setup(session: Session, *colors_and_vertices: str) -> None:
    require_empty_board(session)
    set_position(session, *colors_and_vertices)


@GOGUI.command("gogui-setup_player")
def _setup_player(session: Session, color: str) -> None:
    position, mover = session.position, parse_color(color)
    started = position.move_count > 0
    session.position = position.with_to_move(mover) if started else position.start(replace(position.setup, first=mover))


@GOGUI.command("gogui-analyze_commands")
def _analyze_commands(session: Session) -> str:
    """Only GoGui's window asks for this, so it is the cue that stderr has a reader who wants pictures."""
    session.live_graphics = True
    return _MENU


@GOGUI.command("gobot-policy")
def _policy(session: Session) -> str:
    return gfx.draw_policy(session.position, *raw_evaluations(session, [0]))


@GOGUI.command("gobot-ownership")
def _ownership(session: Session) -> str:
    return gfx.draw_ownership(session.position, session.player().ownership(session.position))


@GOGUI.command("gobot-candidates")
def _candidates(session: Session) -> str:
    return gfx.draw_candidates(session.position, _search(session))


@GOGUI.command("gobot-best_line")
def _best_line(session: Session) -> str:
    return gfx.draw_line(session.position, _search(session))


def _search(session: Session) -> Analysis:
    player, focus, analysis = session.player(), session.watching(session.position), None
    budget = replace(session.pace.budget(session.position), stop=session.interrupted)
    for analysis in player.analyze(session.position, budget, focus.interval):
        if focus.watcher:
            focus.watcher(analysis)
    if analysis is None:
        raise Failure("this agent does not analyse")
    return analysis


@GOGUI.command("gobot-param")
def _parameters(session: Session, key: str | None = None, value: str = "") -> str | None:
    if key is not None:
        _set_parameter(session, key, value)
        return None
    pace, rules = session.pace, session.position.rules.name
    return "\n".join(
        [
            f"[list/{'/'.join(PRESETS)}] rules {rules}" if rules else "[string] rules custom",
            f"[string] visits {pace.visits or 0}",
            f"[string] seconds {pace.seconds or 0:g}",
            f"[string] lag_seconds {pace.time.lag_seconds:g}",
            f"[bool] ponder {pace.time.ponder:d}",
            f"[bool] live_graphics {session.live_graphics:d}",
        ]
    )


def _set_parameter(session: Session, key: str, value: str) -> None:
    pace = session.pace
    match key:
        case "rules":
            if value != "custom":
                session.position = session.position.with_terms(rules=rules_named(value))
        case "visits":
            session.pace = replace(pace, visits=min(parse_count(value), 2**31 - 1) or None)
        case "seconds":
            session.pace = replace(pace, seconds=parse_seconds(value) or None)
        case "lag_seconds":
            session.pace = replace(pace, time=pace.time.overridden({key: parse_seconds(value)}))
        case "ponder":
            session.pace = replace(pace, time=pace.time.overridden({key: _parse_switch(value)}))
        case "live_graphics":
            session.live_graphics = _parse_switch(value)
        case _:
            raise BadSyntax("the parameters are rules, visits, seconds, lag_seconds, ponder and live_graphics")


def _parse_switch(word: str) -> bool:
    return word == "1" if word in ("0", "1") else parse_bool(word)
