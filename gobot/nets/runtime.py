"""Chooses where a network runs, and holds what the runtimes share."""

from pathlib import Path

import numpy as np
from loguru import logger

from gobot.engine.evaluator import Evaluator, NetOutput
from gobot.engine.threads import usable_cores
from gobot.engine.values import InvalidSetup
from gobot.errors import GobotError
from gobot.nets.libraries import backend_sees_gpu, driver_sees_gpu, training_backend
from gobot.nets.store import read_network, read_traits

_MOST_DEFAULT_THREADS = 16
_MOST_DEFAULT_GPU_LANES = 4


def use_gpu(device: str) -> bool:
    """Whether `device` (auto, cpu or gpu) means the GPU here. Raises GobotError for `gpu` without one."""
    if device == "cpu":
        return False
    if not driver_sees_gpu():
        if device == "gpu":
            raise GobotError("device is gpu, but there is no NVIDIA GPU with a working driver")
        return False
    backend = training_backend()
    if backend and backend_sees_gpu(backend):
        return True
    problem = "this machine has a GPU, but using it needs gobot's `gpu` extra: pip install 'tensorflow[and-cuda]'"
    if device == "gpu":
        raise GobotError(problem)
    logger.warning("Using the CPU: {}", problem)
    return False


def load_evaluator(model: Path, device: str = "auto", precision: str = "auto", threads: int | None = None) -> Evaluator:
    if use_gpu(device):
        from gobot.nets.gpu import KerasEvaluator

        lanes = threads or min(usable_cores(), _MOST_DEFAULT_GPU_LANES)
        return KerasEvaluator(read_network(model), precision, lanes, traits=read_traits(model))
    from gobot.nets.cpu import CpuEvaluator

    return CpuEvaluator(model, precision, threads or min(usable_cores(), _MOST_DEFAULT_THREADS))


def check_playable(only_side: int | None, width: int, height: int) -> None:
    if only_side and (width, height) != (only_side, only_side):
        raise InvalidSetup(f"this model plays only {only_side}x{only_side}, not {width}x{height}")


def joined(parts: list[NetOutput]) -> NetOutput:
    return NetOutput(*(np.concatenate(field) for field in zip(*parts, strict=True) if field[0] is not None))
