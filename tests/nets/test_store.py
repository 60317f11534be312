import hashlib
import random

import pytest

from gobot.downloads import download
from gobot.errors import GobotError
from tests.support.file_server import serving
from tests.support.peers import NETS, katago_net
from tests.support.processes import one_line_error, run_gobot

CONTENT = random.Random(0).randbytes(1_000_000)


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_download_resumes(tmp_path, ranges):
    path, checksum = tmp_path / "file", hashlib.sha256(CONTENT).hexdigest()
    with serving({"/file": CONTENT}) as server:
        server.most_bytes, server.ranges = 150_000, ranges
        with pytest.raises(GobotError, match="again to resume"):
            download(f"{server.url}/file", path, checksum)
        assert not path.exists()
        server.most_bytes = None
        download(f"{server.url}/file", path, checksum)
        assert (server.requests[-1][1] > 300_000) == ranges
    assert path.read_bytes() == CONTENT


@pytest.mark.parametrize(("name", "net"), [("b6c96", "b6"), ("b10c128", "b10")])
def test_pull_list_and_info(tmp_path, name, net):
    env = {"GOBOT_DATA_DIR": str(tmp_path)}
    with serving({f"/{NETS[net]}": katago_net(net).read_bytes()}) as server:
        for _ in range(2):
            assert run_gobot("models", "pull", name, "--source", server.url, env=env).returncode == 0
        assert len(server.requests) == 1
    assert [name, "downloaded"] in [
        line.split()[:2] for line in run_gobot("models", "list", env=env).stdout.splitlines()
    ]
    assert f"{name[1:].replace('c', ' blocks of ')} channels" in run_gobot("models", "info", name, env=env).stdout


def test_a_wrong_or_missing_file_is_not_kept(tmp_path):
    env = {"GOBOT_DATA_DIR": str(tmp_path)}
    with serving({f"/{NETS['b6']}": b"something else"}) as server:
        assert "checksum" in run_gobot("models", "pull", "b6c96", "--source", server.url, env=env).stderr
        assert "404" in one_line_error(run_gobot("models", "pull", "b10c128", "--source", server.url, env=env))
    assert not list(tmp_path.rglob("*.bin.gz*"))
