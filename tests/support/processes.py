"""Runs gobot and other engines as users do, through real pipes."""

import os
import subprocess
import sys
from pathlib import Path

GOBOT = [sys.executable, "-m", "gobot"]


def run_gobot(*arguments, stdin="", env=None, cwd=None):
    return subprocess.run(
        [*GOBOT, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        env=os.environ | (env or {}),
        cwd=cwd,
        timeout=280,
    )


def one_line_error(done):
    """The message of a command that failed as it should."""
    lines = [line for line in done.stderr.splitlines() if "This happens once" not in line]
    assert done.returncode != 0
    assert len(lines) == 1, done.stderr
    return lines[0]


class Engine:
    def __init__(self, command):
        self.process = subprocess.Popen(
            list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def write(self, line):
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()

    def read_reply(self):
        reply = ""
        while (line := self.process.stdout.readline()) != "\n":
            assert line, "the engine exited"
            reply += line
        return reply.rstrip()

    def ask(self, line):
        self.write(line)
        reply = self.read_reply()
        assert reply.startswith("="), f"{line}: {reply}"
        return reply[1:].strip()


def faulty_engine(log, fault="none"):
    return [sys.executable, str(Path(__file__).with_name("faulty_engine.py")), str(log), fault]
