"""Programs, networks and data that a fresh machine lacks. A test that needs one skips, unless CI forbids it."""

import importlib.util
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NETS = {"b6": "g170-b6c96-s175395328-d26788732.bin.gz", "b10": "g170e-b10c128-s1141046784-d204142634.bin.gz"}


def missing(reason):
    if os.environ.get("GOBOT_TEST_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


def katago_file(pattern):
    prefix = Path(os.environ.get("GOBOT_TEST_KATAGO", ROOT / ".peers" / "katago"))
    return next(prefix.glob(pattern), None) or missing(
        "needs conda-forge's katago; set GOBOT_TEST_KATAGO to its prefix"
    )


def katago_net(name):
    return katago_file(f"etc/conda/test-files/**/models/{NETS[name]}")


def katago_command(net, folder):
    config = folder / "katago.cfg"
    config.write_text(
        "rules = chinese\nnumSearchThreads = 1\nmaxVisits = 10\nlogToStderr = false\nlogAllGTPCommunication = false\n"
        "logSearchInfo = false\nponderingEnabled = false\n"
    )
    return [str(katago_file("bin/katago")), "gtp", "-model", str(net), "-config", str(config)]


def program(name):
    return shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/games") or missing(f"needs {name}")


def gnugo_command(*options):
    return [program("gnugo"), "--mode", "gtp", *options]


def require_train_extra():
    if not all(importlib.util.find_spec(name) for name in ("tensorflow", "tensorboard", "matplotlib")):
        missing("needs the `train` extra")


def reference_data(name):
    """Real games and server payloads, which belong to others and are not part of the project."""
    path = Path(os.environ.get("GOBOT_TEST_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        pytest.skip(f"needs the reference data {name}; set GOBOT_TEST_DATA to its folder")
    return path
