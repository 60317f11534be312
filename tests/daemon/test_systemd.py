import asyncio
import contextlib
import socket
import subprocess

import yaml

from gobot.daemon.systemd import Systemd
from gobot.services.service import LoginRefused
from tests.support.peers import ROOT, program

UNIT = ROOT / "systemd" / "gobot.service"


def test_the_unit_verifies_and_is_hardened():
    verified = subprocess.run([program("systemd-analyze"), "verify", UNIT], capture_output=True, text=True)
    assert (verified.returncode, "gobot.service" in verified.stderr) == (0, False), verified.stderr
    security = [program("systemd-analyze"), "security", "--offline=true", "--threshold=25", UNIT]
    assert subprocess.run(security, capture_output=True).returncode == 0
    assert f"RestartPreventExitStatus={LoginRefused.exit_status}\n" in UNIT.read_text()


def test_the_unit_can_make_the_device_files_that_cuda_needs():
    lines = UNIT.read_text().splitlines()
    # With -u it makes nvidia-uvm alone, and without it nvidia0 and nvidiactl.
    assert {"-u" in line.split() for line in lines if "nvidia-modprobe" in line} == {True, False}
    assert "DeviceAllow=char-nvidia* rwm" in lines


def test_readiness_is_not_lost_while_systemd_is_slow_to_read(tmp_path_factory, monkeypatch):
    address, backlog = str(tmp_path_factory.mktemp("s") / "notify"), 0
    monkeypatch.setenv("NOTIFY_SOCKET", address)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address)
        systemd.settimeout(60)
        with contextlib.suppress(BlockingIOError):
            while True:
                with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as other:
                    backlog += other.sendto(b"x", socket.MSG_DONTWAIT, address)
        (daemon := Systemd()).ready()
        assert {systemd.recv(99) for _ in range(backlog)} == {b"x"}
        for said in (b"READY=1\nWATCHDOG=1\nSTATUS=", b"WATCHDOG=1\nSTATUS="):
            with contextlib.suppress(TimeoutError):
                asyncio.run(asyncio.wait_for(daemon.keep_beating(str), 0.1))
            assert systemd.recv(99) == said


def test_the_user_data_installs_files_that_exist():
    (script,) = yaml.safe_load((ROOT / "systemd" / "cloud-init.yaml").read_text())["write_files"]
    subprocess.run(["sh", "-n"], input=script["content"], text=True, check=True)
    sources = [word for word in script["content"].split() if word.startswith(("config/", "systemd/"))]
    assert [(ROOT / source).is_file() for source in sources] == [True, True]
