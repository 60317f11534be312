"""Exports a network's graph for OpenVINO, once, to the user's cache."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from loguru import logger

from gobot.errors import GobotError
from gobot.files import cache_dir, replacing, sha256_of
from gobot.nets.libraries import configure_keras, import_openvino, openvino_core
from gobot.nets.store import read_network
from gobot.nets.worker import run_worker, work

_SOURCES = ("architecture", "export", "graph", "human_profile", "katago_file", "layers", "network")
_LIBRARIES = ("keras", "keras-openvino", "openvino")


def cache_key(subject: str, sources: Iterable[str], libraries: Iterable[str]) -> str:
    """Changes with the subject, with these modules of this folder, and with the libraries' versions."""
    digest = hashlib.sha256(subject.encode())
    for source in sources:
        digest.update(Path(__file__).with_name(f"{source}.py").read_bytes())
    digest.update(" ".join(version(library) for library in libraries).encode())
    return digest.hexdigest()[:24]


def graph_path(model: Path) -> Path:
    return cache_dir() / "graphs" / f"{cache_key(sha256_of(model), _SOURCES, _LIBRARIES)}.xml"


def exported_graph(model: Path) -> Path:
    graph = graph_path(model)
    if graph.exists():
        return graph
    graph.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(graph.with_suffix(".lock")):
        if not graph.exists():
            read_network(model)
            logger.info("Converting {} for this CPU. This happens once.", model)
            run_worker(__name__, f"convert the model {model}", model, graph)
    return graph


def save_graph(graph: Any, path: Path) -> None:
    # The weights go into place first, since the .xml is the sign of a finished graph.
    with replacing(path) as draft:
        import_openvino().save_model(graph, draft, compress_to_fp16=False)
        with replacing(path.with_suffix(".bin")) as weights:
            draft.with_suffix(".bin").replace(weights)
        with replacing(path.with_suffix(".sha256")) as checksum:
            checksum.write_text(sha256_of(path.with_suffix(".bin")))


def read_graph(path: Path) -> Any:
    """None, and no file left, if something has cleaned or damaged that part of the cache."""
    if not path.exists():
        return None
    with suppress(FileNotFoundError, RuntimeError):
        if sha256_of(path.with_suffix(".bin")).encode() == path.with_suffix(".sha256").read_bytes():
            return openvino_core().read_model(path)
    path.unlink(missing_ok=True)
    return None


def only_side_of(graph: Any) -> int | None:
    side = graph.input("planes").partial_shape[1]
    return side.get_length() if side.is_static else None


def _export(model: str, path: str) -> None:
    import_openvino()
    configure_keras("openvino")
    from gobot.nets.graph import load_graph

    keras_graph = load_graph(read_network(Path(model)))
    if graph_path(Path(model)) != Path(path):
        raise GobotError(f"the model {model} changed while it was being loaded; try again")
    save_graph(_simplified(_traced(keras_graph)), Path(path))


def _traced(keras_graph: Any) -> Any:
    """Keras's own export traces a 1x1 board, and would write that size into any layer that asks for it."""
    import keras
    import openvino
    from openvino import opset13

    parameters = {
        name: opset13.parameter([1, *(side or -1 for side in each.shape[1:])], np.dtype(each.dtype), name)
        for name, each in keras_graph.input.items()
    }
    for name, each in parameters.items():
        each.output(0).set_names({name})
    outputs = keras_graph({name: keras.ops.convert_to_tensor(each.output(0)) for name, each in parameters.items()})
    return openvino.Model([opset13.result(each.output) for each in outputs], list(parameters.values()))


def _simplified(graph: Any) -> Any:
    """Keras leaves casts and transposes between weights and their layers, which would keep those out of int8."""
    from openvino.passes import ConstantFolding, Manager

    for node in graph.get_ops():
        idle = node.get_type_name() == "Convert" and node.get_input_element_type(0) == node.get_output_element_type(0)
        if idle and not node.output(0).get_names():
            node.output(0).replace(node.input_value(0))
    passes = Manager()
    passes.register_pass(ConstantFolding())
    passes.run_passes(graph)
    return graph


if __name__ == "__main__":
    work(_export)
