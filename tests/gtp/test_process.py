"""`gobot gtp` through real pipes."""

import os
import re
import subprocess
import sys

import psutil
import pytest

from tests.support.peers import missing, program
from tests.support.processes import GOBOT, Engine, one_line_error, run_gobot


def test_a_script_is_answered_in_order_and_only_gtp_reaches_stdout():
    done = run_gobot("gtp", "--visits", 10, stdin="1 boardsize 9\r\n2 genmove b\n\n3 kata-raw-nn all\n4 quit\n5 name\n")
    replies = done.stdout.split("\n\n")
    assert [reply.split()[0] for reply in replies[:-1]] == ["=1", "=2", "=3", "=4"]
    assert (replies[2].count("whiteWin"), replies[-1], done.returncode) == (8, "", 0)
    assert all("This happens once" in line for line in done.stderr.splitlines())


def test_any_bytes_get_a_reply():
    lines = [
        b"\xef\xbb\xbfname",
        b"\xff\xfe\x80",
        b"x" * 20_000_000,
        b"name #" + b"x" * 20_000_000,
        b"loadsgf \xff",
        b" \0" * 10_000_000,
        b" \0" * 10_000_000 + b"name",
        b"komi nan",
        b"version",
    ]
    done = subprocess.run([*GOBOT, "gtp", "--agent", "random"], input=b"\n".join(lines), capture_output=True)
    assert [reply[:1] for reply in done.stdout.split(b"\n\n")] == [*(bytes([mark]) for mark in b"=??=?=?="), b""]
    assert b"Traceback" not in done.stderr


def test_a_line_that_never_ends_takes_no_more_memory():
    with Engine([*GOBOT, "gtp", "--agent", "random"]) as engine:
        engine.ask("genmove b")
        process = psutil.Process(engine.process.pid)
        before = process.memory_info().rss
        for _ in range(300):
            engine.process.stdin.write("x" * 1_000_000)
        assert process.memory_info().rss - before < 100_000_000
        engine.write("")
        assert (engine.read_reply()[:19], engine.ask("name")) == ("? the line is over ", "gobot")


def test_an_adaptive_level_is_refused():
    assert "--level RANK" in one_line_error(run_gobot("gtp", "--level", "adaptive"))


def test_the_end_of_input_ends_an_analysis():
    done = run_gobot("gtp", stdin="boardsize 9\nkata-analyze 10\n")
    assert (done.returncode, done.stdout[-2:]) == (0, "\n\n")


def test_the_handshake_needs_no_heavy_library():
    code = "import sys, gobot.cli.main, gobot.cli.stdio_engine; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "numba", "pydantic", "typer", "loguru"}.intersection(loaded)


@pytest.mark.timeout(900)  # It compiles and converts everything afresh.
def test_nothing_reports_home_on_a_first_run_or_a_later_one(tmp_path):
    isolated = [program("unshare"), "--net", "--map-root-user"]
    if subprocess.run([*isolated, "true"], capture_output=True).returncode:
        missing("needs permission to make a network namespace")
    home, trace = tmp_path / "home", tmp_path / "trace"
    home.mkdir()
    # OpenVINO keeps quiet by itself where CI is set, which would hide a fault.
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "GOBOT_CACHE_DIR": str(tmp_path / "cache")}
    traced = [program("strace"), "-f", "--seccomp-bpf", "-o", trace, "-e", "trace=connect,sendto,sendmsg,sendmmsg"]
    for first_run in (True, False):
        command = [*isolated, *traced, *GOBOT, "gtp", "--visits", "10"]
        done = subprocess.run(command, input="genmove b\n", env=environment, capture_output=True, text=True)
        assert re.fullmatch(r"= [A-T]\d+\n\n", done.stdout), done.stderr
        assert ("Compiling" in done.stderr, "Converting" in done.stderr) == (first_run, first_run)
        assert not re.findall(r".*(?:AF_INET|resolve).*", trace.read_text())
    assert not (home / "intel").exists()
    assert not (home / ".keras").exists()
