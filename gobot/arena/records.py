"""A match's folder: its terms, and one SGF file for each finished game. The files are all that resuming needs."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from gobot.arena.players import Entrant
from gobot.arena.referee import Ending, Verdict
from gobot.arena.terms import Terms
from gobot.engine.sgf import BadRecord, format_sgf, read_sgf
from gobot.errors import GobotError
from gobot.files import replacing, sha256_of

FORMAT_VERSION = 1
_TERMS_FILE = "match.json"


@dataclass(frozen=True)
class Fixture:
    black: int
    white: int
    """Indices among the entrants."""
    pair: int
    """The two games of a pair share an opening, with the colours swapped."""


@dataclass(frozen=True)
class Result:
    fixture: Fixture
    black_score: float
    """1, 0.5 or 0."""
    ending: Ending
    detail: str

    @classmethod
    def of(cls, fixture: Fixture, result: str, ending: str, detail: str) -> "Result":
        return cls(fixture, {"B": 1.0, "W": 0.0, "0": 0.5}[result[:1]], Ending(ending), detail)


def _describe(entrant: Entrant) -> dict[str, Any]:
    """A model goes by its content too, so that one trained further does not inherit the old one's games."""
    settings = entrant.settings
    model = {"sha256": sha256_of(entrant.model)} if entrant.model else {}
    return {"name": entrant.name} | settings.model_dump(mode="json", exclude_defaults=True) | model


class MatchFolder:
    def __init__(self, entrants: Sequence[Entrant], terms: Terms, path: Path | None) -> None:
        """Without a `path`, the same match always gets the same folder."""
        self._names = [entrant.name for entrant in entrants]
        players = [_describe(entrant) for entrant in entrants]
        self._description = json.dumps({"players": players, "terms": asdict(terms)}, indent=1)
        label = re.sub(r"[^A-Za-z0-9]+", "-", "-".join(self._names))[:60].strip("-")
        self.path = path or Path("matches") / f"{label}-{hashlib.sha256(self._description.encode()).hexdigest()[:8]}"

    def check_unclaimed_or_ours(self) -> None:
        file = self.path / _TERMS_FILE
        if not file.exists():
            return
        try:
            found = dict(json.loads(file.read_bytes()))
        except (ValueError, TypeError):
            found = {}
        if (version := found.pop("format", FORMAT_VERSION)) != FORMAT_VERSION:
            raise GobotError(f"{file} has format {version!r:.20}, and this gobot reads {FORMAT_VERSION}")
        if found != json.loads(self._description):
            raise GobotError(f"{self.path} holds a match with other players or terms: choose another --out")

    def result(self, fixture: Fixture) -> Result | None:
        file = self._file(fixture)
        if not file.exists():
            return None
        try:
            info = read_sgf(file).info
            ending, _, detail = info["GC"].partition(": ")
            return Result.of(fixture, info["RE"], ending, detail)
        except (BadRecord, KeyError, ValueError):
            raise GobotError(f"{file} is not as the match wrote it: remove it to have that game played again") from None

    def record(self, fixture: Fixture, verdict: Verdict) -> Result:
        if not (self.path / _TERMS_FILE).exists():
            with replacing(self.path / _TERMS_FILE) as draft:
                draft.write_text(json.dumps({"format": FORMAT_VERSION} | json.loads(self._description), indent=1))
        info = {
            "PB": self._names[fixture.black],
            "PW": self._names[fixture.white],
            "RE": verdict.result,
            "GC": ": ".join(filter(None, [verdict.ending, verdict.detail])),
        }
        with replacing(self._file(fixture)) as draft:
            draft.write_text(format_sgf(verdict.position, info), encoding="utf-8", errors="replace")
        return Result.of(fixture, verdict.result, verdict.ending, verdict.detail)

    def _file(self, fixture: Fixture) -> Path:
        return self.path / f"{fixture.pair + 1:04}-{fixture.black + 1}v{fixture.white + 1}.sgf"
