"""The commands of KGS's bridge, but for its clock. Listing `kgs-chat` crashes the bridge, so there is none."""

from dataclasses import replace

from gobot.engine.rules import Scoring, Tax, rules_named
from gobot.gtp.session import Session
from gobot.gtp.syntax import format_choice, parse_color
from gobot.gtp.table import CommandTable

KGS = CommandTable()


@KGS.command("kgs-rules")
def _rules(session: Session, name: str) -> None:
    rules = rules_named("chinese-kgs" if name.lower() == "chinese" else name)
    session.position = session.position.with_terms(rules=rules)
    session.time.runs_from_play = True


@KGS.command("kgs-genmove_cleanup")
def _genmove_cleanup(session: Session, color: str) -> str:
    """Plays as though every stone left will count as alive, and capturing them is free."""
    rules = replace(session.position.rules, friendly_pass=False)
    if rules.scoring is Scoring.TERRITORY:
        rules = replace(rules, scoring=Scoring.AREA, tax=Tax.NONE)
    return format_choice(session.play_own_move(parse_color(color), rules=rules), session.position.height)


@KGS.command("kgs-game_over")
def _game_over(session: Session, *ignored: str) -> None:
    session.end_game()
