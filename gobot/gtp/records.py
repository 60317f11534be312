"""The commands that read and write SGF."""

from pathlib import Path

from gobot.gtp.session import Session
from gobot.gtp.standard import final_count
from gobot.gtp.syntax import Failure, is_int
from gobot.gtp.table import CommandTable

RECORDS = CommandTable()


def _path(words: list[str]) -> Path:
    """GTP has no spaces in a name, but people's folders do, and GoGui then adds quotes."""
    return Path(" ".join(words).strip('"'))


@RECORDS.command("loadsgf")
def _loadsgf(session: Session, filename: str, *more: str) -> None:
    from loguru import logger

    from gobot.engine.sgf import BadRecord, read_sgf

    words, current = [filename, *more], session.position
    before_move = int(words.pop()) if more and is_int(words[-1]) else None
    try:
        session.position = read_sgf(_path(words), before_move, current.rules, current.komi).position
    except BadRecord as error:
        # The specification fixes the reply's words, so the cause goes to stderr.
        logger.warning("Cannot load {!a}: {}", str(_path(words))[:200], error)
        raise Failure("cannot load file") from None


@RECORDS.command("printsgf")
def _printsgf(session: Session, *filename: str) -> str | None:
    from gobot.engine.sgf import format_sgf
    from gobot.files import replacing

    text = format_sgf(session.position, {"RE": str(final_count(session))} if session.position.is_over else {})
    if filename in ((), ("-",)):
        return text
    path = _path(list(filename))
    try:
        if not path.parent.is_dir():
            raise Failure("cannot save file: there is no such folder")
        if path.exists() and not path.is_file():
            raise Failure("cannot save file: something other than a file has that name")
        with replacing(path.resolve()) as draft:
            draft.write_text(text, encoding="utf-8")
    except OSError as error:
        raise Failure(f"cannot save file: {error.strerror}") from None
    return None
