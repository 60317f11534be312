"""Exports a network's graph for OpenVINO, once, in a process of its own: Keras is slow to load and holds the GIL."""

import hashlib
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock
from loguru import logger

from gobot.errors import GobotError
from gobot.files import cache_dir, replacing, sha256_of
from gobot.nets.libraries import configure_keras, import_openvino
from gobot.nets.store import read_network

_SOURCES = ("export.py", "graph.py", "katago_file.py", "network.py")
_LIBRARIES = ("keras", "keras-openvino", "openvino")
_REFUSED = 3
_MOST_SECONDS = 1800


def graph_path(model: Path) -> Path:
    """Where the export belongs. Whatever could change the graph is part of the name."""
    digest = hashlib.sha256(sha256_of(model).encode())
    for source in _SOURCES:
        digest.update(Path(__file__).with_name(source).read_bytes())
    digest.update(" ".join(version(library) for library in _LIBRARIES).encode())
    return cache_dir() / "graphs" / f"{digest.hexdigest()[:24]}.xml"


def exported_graph(model: Path) -> Path:
    graph = graph_path(model)
    if graph.exists():
        return graph
    graph.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(graph.with_suffix(".lock")):
        if not graph.exists():
            read_network(model)
            logger.info("Converting {} for this CPU. This happens once.", model)
            _export_in_subprocess(model, graph)
    return graph


def _export_in_subprocess(model: Path, graph: Path) -> None:
    command = [sys.executable, "-P", "-m", __name__, str(model), str(graph)]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=_MOST_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise GobotError(f"converting the model {model} took over {_MOST_SECONDS} s") from None
    if done.returncode:
        reason = (done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1]
        raise GobotError(reason if done.returncode == _REFUSED else f"cannot convert the model {model}: {reason}")


def _export(model: Path, graph: Path) -> None:
    import_openvino()
    configure_keras("openvino")
    from gobot.nets.graph import load_graph

    keras_graph = load_graph(read_network(model))
    if graph_path(model) != graph:
        raise GobotError(f"the model {model} changed while it was being loaded; try again")
    # The weights go into place first, since the .xml is the sign of a finished export.
    with replacing(graph) as draft:
        keras_graph.export(str(draft), format="openvino", verbose=False)
        with replacing(graph.with_suffix(".bin")) as weights:
            draft.with_suffix(".bin").replace(weights)


if __name__ == "__main__":
    try:
        _export(Path(sys.argv[1]), Path(sys.argv[2]))
    except GobotError as refusal:
        print(refusal, file=sys.stderr)
        sys.exit(_REFUSED)
