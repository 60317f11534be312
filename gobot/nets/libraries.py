"""Imports the heavy libraries so that they report nothing home and leave the user's files alone."""

import ctypes
import importlib.util
import os
import platform
import sys
from functools import cache
from types import ModuleType
from typing import Any

from gobot.files import cache_dir

_BACKEND_PACKAGES = ("tensorflow", "jax")
_CPU_CAPABILITIES = {"float32": "FP32", "bfloat16": "BF16", "float16": "FP16", "int8": "INT8"}
_X86 = ("x86_64", "amd64")
_COMPUTE_CAPABILITY_MAJOR, _AMPERE = 75, 8


def import_openvino() -> ModuleType:
    # OpenVINO's model converter sends a usage event as it is imported. It treats both of these as optional.
    for unwanted in ("openvino_telemetry", "openvino.tools.ovc"):
        sys.modules.setdefault(unwanted, None)  # type: ignore[arg-type]
    import openvino

    return openvino


def training_backend() -> str | None:
    """The installed Keras backend that trains and uses a GPU: TensorFlow, unless KERAS_BACKEND names JAX."""
    wanted = os.environ.get("KERAS_BACKEND")
    backend = wanted if wanted in _BACKEND_PACKAGES else _BACKEND_PACKAGES[0]
    return backend if importlib.util.find_spec(backend) else None


def configure_keras(backend: str) -> None:
    """Call before Keras is first imported, which fixes its backend for the process."""
    os.environ["KERAS_BACKEND"] = backend
    # A keras.json of the user's could change the float type or the order of channels.
    os.environ["KERAS_HOME"] = str(cache_dir() / "keras")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(cache_dir() / "jax"))
    if backend == "jax":
        # Left to choose, JAX looks for a TPU by asking the cloud's metadata service.
        os.environ.setdefault("JAX_PLATFORMS", "cuda,cpu" if driver_sees_gpu() else "cpu")


@cache
def openvino_core() -> Any:
    return import_openvino().Core()


@cache
def cpu_precisions() -> list[str]:
    """The types that this CPU has instructions for. Only on x86 has anything but float32 been tried."""
    if platform.machine().lower() not in _X86:
        return ["float32"]
    native = openvino_core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    return [name for name, capability in _CPU_CAPABILITIES.items() if capability in native]


def cpu_sums_int8_widely() -> bool:
    """Without VNNI, products of bytes are summed in 16 bits, which overflow unless the weights keep to 7."""
    from llvmlite.binding import get_host_cpu_features

    features = get_host_cpu_features()
    capped = os.environ.get("ONEDNN_MAX_CPU_ISA", "ALL").upper() in ("SSE41", "AVX", "AVX2", "AVX512_CORE")
    return bool(features.get("avx512vnni") or features.get("avxvnni")) and not capped


def cpu_name() -> str:
    return str(openvino_core().get_property("CPU", "FULL_DEVICE_NAME")).strip()


def cpu_identity() -> str:
    return f"{cpu_name()} ({', '.join(cpu_precisions())}{' with VNNI' * cpu_sums_int8_widely()})"


def best_cpu_precision() -> str:
    """For a network that will not be used long enough to be worth tuning."""
    return "bfloat16" if "bfloat16" in cpu_precisions() else "float32"


def driver_sees_gpu() -> bool:
    return _gpu_generation() > 0


def gpu_has_bfloat16() -> bool:
    return _gpu_generation() >= _AMPERE


def _gpu_generation() -> int:
    """The first GPU's compute capability, or 0. The driver answers far sooner than a backend can be imported."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return 0
    device, major = ctypes.c_int(0), ctypes.c_int(0)
    if driver.cuInit(0) == 0 and driver.cuDeviceGet(ctypes.byref(device), 0) == 0:
        driver.cuDeviceGetAttribute(ctypes.byref(major), _COMPUTE_CAPABILITY_MAJOR, device)
    return major.value


def backend_sees_gpu(backend: str) -> bool:
    if not driver_sees_gpu():
        return False
    configure_keras(backend)
    if backend == "jax":
        import jax

        try:
            return bool(jax.default_backend() == "gpu")
        except RuntimeError:
            return False
    import tensorflow

    return bool(tensorflow.config.list_physical_devices("GPU"))
