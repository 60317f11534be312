"""Starts a Ray of two nodes on loopback and prints its address. A line on stdin kills a node; its end, both."""

import os
import sys

from gobot.arena.local_ray import local_ray, node_options

with local_ray(1) as cluster:
    second = cluster.add_node(**node_options(1))
    print(cluster.address, os.environ["RAY_AUTH_TOKEN"], os.environ["RAY_TMPDIR"], flush=True)
    for _ in sys.stdin:
        cluster.remove_node(second, allow_graceful=False)
        print("killed", flush=True)
