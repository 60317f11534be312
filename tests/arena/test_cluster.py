"""Matches on Ray. Every node is on loopback."""

import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

from gobot.nets.store import find_model
from tests.support.peers import missing, program
from tests.support.processes import GOBOT, one_line_error

# Passes commands on to an engine, and after some games holds the next move back until the file $0 says "go".
HELD_BACK = """
moves=0
while read -r line; do
  case "$line" in *genmove*) moves=$((moves + 1));; esac
  if [ $moves = 100 ]; then
    echo held >> "$0"
    until grep -q go "$0"; do sleep 0.1; done
  fi
  echo "$line"
done | "$@"
"""


def wait_for(condition, process):
    deadline = time.monotonic() + 200
    while not condition():
        if time.monotonic() > deadline:
            process.kill()
        assert process.poll() is None
        time.sleep(0.02)


def test_a_node_killed_mid_match_loses_no_game_and_no_other_host_is_contacted(tmp_path):
    if not importlib.util.find_spec("ray"):
        missing("needs the `cluster` extra")
    trace, signals, games = tmp_path / "trace", tmp_path / "signals", tmp_path / "games"
    signals.touch()
    tracing = [program("strace"), "-f", "-qq", "--seccomp-bpf", "-e", "trace=connect,bind,sendto", "-A", "-o", trace]
    # Each of Ray's workers starts an engine of its own, so both nodes come to be held in the middle of a game.
    engine = shlex.join(["sh", "-c", HELD_BACK, str(signals), *GOBOT, "gtp", "--agent", "random"])
    model = shutil.copy(find_model("builtin"), tmp_path)
    pipes = {"stdout": subprocess.PIPE, "text": True}
    nodes = [*tracing, sys.executable, Path(__file__).with_name("two_nodes.py")]
    with subprocess.Popen(nodes, stdin=subprocess.PIPE, **pipes) as cluster:
        address, token, folder = cluster.stdout.readline().split()
        environment = os.environ | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token, "RAY_TMPDIR": folder}
        players = [f"net=policy:model={model},precision=float32", f"other={engine}"]
        command = [*GOBOT, "match", *players, "--size", "5", "--games", "60", "--out", games, "--cluster", address]
        with subprocess.Popen([*tracing, *command], env=environment, **pipes) as match:
            try:
                wait_for(lambda: signals.read_text().count("held") >= 2 and list(games.glob("0*.sgf")), match)
                print(file=cluster.stdin, flush=True)
                assert cluster.stdout.readline() == "killed\n"
                early = {path: path.stat().st_mtime_ns for path in games.glob("0*.sgf")}
            finally:
                signals.write_text("go\n")
            table = match.communicate()[0]
    assert match.returncode == 0
    assert len(early) < len(list(games.glob("*.sgf"))) == 60
    assert early == {path: path.stat().st_mtime_ns for path in early}
    assert sum(map(float, re.findall(r"([\d.]+)/60 =", table))) == 60
    assert " lost " not in table
    hosts = set(re.findall(r'inet_(?:addr\(|pton\(AF_INET6, )"([^"]+)"', trace.read_text()))
    assert "127.0.0.1" in hosts and hosts <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}


def test_without_the_extra_the_error_says_how_to_get_it(tmp_path):
    code = "import sys; sys.modules['ray'] = None; from gobot.cli.main import main; main()"
    command = [sys.executable, "-c", code, "match", "random", "random", "--cluster", "local"]
    assert "pip install ray" in one_line_error(subprocess.run(command, capture_output=True, text=True, cwd=tmp_path))
