"""The bridge's configuration, as a Java properties file."""

import os
import re
from pathlib import Path

from gobot.connectors.kgs.settings import KgsSettings
from gobot.redaction import never_log


def format_properties(settings: KgsSettings, password: str) -> str:
    """Naming no engine makes the bridge speak GTP on its own stdin and stdout."""
    values = {
        "name": settings.name,
        "password": password,
        "room": settings.room,
        "server.host": settings.host,
        "server.port": settings.port,
        "mode": settings.mode,
        "opponent": settings.opponent,
        "automatch.speed": ",".join(settings.automatch_speeds),
        "automatch.rank": settings.automatch_rank,
        "rules": settings.rules.replace("-", ""),
        "rules.boardSize": settings.board_size,
        "rules.time": settings.clock,
        "komi": settings.komi,
        "undo": str(settings.undo).lower(),
        "gameNotes": settings.game_notes,
        "talk": settings.talk,
        # It would wait five minutes, which is all that an opponent gives, and would retry a refused password.
        "reconnect": "false",
    }
    never_log(_escaped(password))
    return "".join(f"{key}={_escaped(str(value))}\n" for key, value in values.items() if value is not None)


def write_for_owner(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="ascii") as file:
        file.write(text)


def _escaped(value: str) -> str:
    def as_code_units(match: re.Match[str]) -> str:
        units = match[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
        return "".join(f"\\u{unit}" for unit in units)

    return re.sub(r"^ |[^ -~]", as_code_units, value.replace("\\", "\\\\"))
