"""Imports and starts Ray so that it contacts no host that it was not given."""

import importlib.util
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any
from unittest.mock import patch

from gobot.errors import GobotError

_OBJECT_STORE_BYTES = 512 << 20


def import_ray() -> ModuleType:
    if not importlib.util.find_spec("ray"):
        raise GobotError("--cluster needs the `cluster` extra: pip install ray")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Despite its name this holds on Linux too. It makes Ray take loopback as its address, where it would otherwise
    # look for the route to a public DNS server and listen on every interface.
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray

    return ray


def node_options(cores: int) -> dict[str, Any]:
    # Of a TPU that it found, Ray would ask the cloud's metadata service.
    return {"num_cpus": cores, "num_gpus": 0, "resources": {"TPU": 0}, "object_store_memory": _OBJECT_STORE_BYTES}


@contextmanager
def local_ray(cores: int) -> Iterator[Any]:
    """A `ray.cluster_utils.Cluster` of one node. Its token keeps this machine's other users from running code on it."""
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        os.environ.update(RAY_TMPDIR=folder, RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32))
        import_ray()
        from ray._private.node import Node
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        try:
            # With the dashboard and usage reports off, Ray still starts the dashboard's process, which asks three
            # clouds' metadata services where it is and then reports that reporting is off. No option prevents that.
            with patch.object(Node, "start_api_server"):
                cluster.add_node(include_dashboard=False, no_monitor=True, **node_options(cores))
            yield cluster
        finally:
            cluster.shutdown()
