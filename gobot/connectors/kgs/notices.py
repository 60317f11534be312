"""What the bridge's log tells that GTP does not: the login, whether games are free, the opponent and the result."""

import re
from dataclasses import dataclass

from gobot.engine.values import Color

_LEVEL = re.compile(r"(SEVERE|WARNING|INFO|CONFIG|FINE|FINER|FINEST): ")
_GAME_STARTED = re.compile(r"Starting game as (black|white) against (\S{1,40})")
_RESULT = re.compile(r"Game (?:over;|is over and scored \(final) result = (?:([BW])\+([0-9.]+|[RTF])|(Jigo))")
_PASSWORD_REFUSED = re.compile(r"disconnect|wrong|incorrect|invalid|\bbad\b|refus|reject|fail|denied", re.IGNORECASE)
_NO_ACCOUNT = re.compile(r"no such (user|account)|no account|account .*does not exist", re.IGNORECASE)


@dataclass(frozen=True)
class GameStarted:
    color: Color
    """The bot's."""
    opponent: str


def without_level(line: str) -> str:
    return line[level.end() :] if (level := _LEVEL.match(line)) else line


def is_complaint(line: str) -> bool:
    return line.startswith(("SEVERE", "WARNING", "Error", "Exception", "java."))


def is_login(line: str) -> bool:
    return without_level(line).startswith("Login successful")


def is_refusal(line: str) -> bool:
    """Meaningful only before a login. The server's wording is not published, so this is broad."""
    return bool(("password" in line.lower() and _PASSWORD_REFUSED.search(line)) or _NO_ACCOUNT.search(line))


def is_fatal_setup(line: str) -> bool:
    return "cannot start up, fatal error" in line or "Invalid or corrupt jarfile" in line


def is_limit_to_free_games(line: str) -> bool:
    """Said at login, of any account but a ranked robot's."""
    return without_level(line).startswith("Auth level is not ROBOT_RANKED")


def is_call_to_tournament(line: str) -> bool:
    """The bridge answers one in every mode."""
    return without_level(line).startswith("Tournament game found")


def game_started(line: str) -> GameStarted | None:
    match = _GAME_STARTED.match(without_level(line))
    return GameStarted(Color[match[1].upper()], match[2]) if match else None


def game_result(line: str) -> str | None:
    """As SGF writes it."""
    match = _RESULT.match(without_level(line))
    return None if match is None else "0" if match[3] else f"{match[1]}+{match[2].rstrip('.')}"
