"""What the benchmarks share: the machine's name, positions to search, and engines behind pipes."""

import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from types import TracebackType
from typing import IO, Self

from gobot.engine.position import Position
from gobot.engine.sgf import parse_sgf
from gobot.engine.threads import usable_cores
from gobot.gtp.syntax import format_move
from gobot.training.sources import sgf_files, source_files

GOBOT = [sys.executable, "-m", "gobot"]


def machine() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    name = next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.machine())
    features = [flag for flag in ("avx2", "avx512_vnni", "avx512_bf16") if any(flag in line.split() for line in lines)]
    return f"{name} ({', '.join(features)}), {usable_cores()} cores"


def middle_games(games: Path, side: int, count: int) -> list[Position]:
    """From the first even games of that size in `games`, between a fifth and two fifths of the board filled."""
    positions: list[Position] = []
    for file in sgf_files(source_files([games])):
        game = parse_sgf(file.content).position
        moves = round(side * side * (0.2 + 0.2 * len(positions) / count))
        if (game.width, game.height) == (side, side) and not game.setup.black and game.move_count > moves + side:
            positions.append(game.undo(game.move_count - moves))
            if len(positions) == count:
                return positions
    raise SystemExit(f"{games} has too few {side}x{side} games")


def timed(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def katago_config(path: Path, settings: Mapping[str, object]) -> str:
    path.write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))
    return str(path)


def katago_command(
    katago: Path, model: Path, threads: int, folder: Path, more: Mapping[str, object] | None = None
) -> list[str]:
    quiet = dict.fromkeys(("ponderingEnabled", "logToStderr", "logAllGTPCommunication", "logSearchInfo"), "false")
    settings = {"rules": "chinese-ogs", "numSearchThreads": threads, "numEigenThreadsPerModel": usable_cores()}
    config = katago_config(folder / f"katago-{threads}.cfg", {**settings, **quiet, "maxVisits": 10, **(more or {})})
    return [str(katago), "gtp", "-model", str(model), "-config", config]


class Engine:
    def __init__(self, command: list[str], directory: Path | None = None) -> None:
        self.log: IO[str] = tempfile.TemporaryFile("a+")  # noqa: SIM115
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.log, text=True, cwd=directory
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self._process.kill()
        self._process.communicate()
        self.log.close()

    def write(self, line: str) -> None:
        print(line, file=self._process.stdin, flush=True)

    def read_line(self) -> str:
        assert self._process.stdout
        line = self._process.stdout.readline()
        if not line or line.startswith("?"):
            self.log.seek(0)
            raise SystemExit(f"{self._process.args!r} failed: {line} {self.log.read()[-2000:]}")
        return line

    def read_reply(self) -> str:
        return "".join(iter(self.read_line, "\n"))

    def ask(self, line: str) -> str:
        self.write(line)
        return self.read_reply()[1:].strip()

    def show(self, position: Position) -> None:
        for line in (f"boardsize {position.width}", "clear_board", "komi 7.5"):
            self.ask(line)
        for color, move in position.turns:
            self.ask(f"play {color.letter} {format_move(move, position.height)}")
