"""Imports the heavy libraries so that they report nothing home and leave the user's files alone."""

import ctypes
import importlib.util
import os
import sys
from types import ModuleType

from gobot.files import cache_dir

_BACKEND_PACKAGES = ("tensorflow", "jax")


def import_openvino() -> ModuleType:
    # OpenVINO's model converter sends a usage event as it is imported. It treats both of these as optional.
    for unwanted in ("openvino_telemetry", "openvino.tools.ovc"):
        sys.modules.setdefault(unwanted, None)  # type: ignore[arg-type]
    import openvino

    return openvino  # type: ignore[no-any-return]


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


def driver_sees_gpu() -> bool:
    """Asks NVIDIA's driver, which takes milliseconds where importing a backend takes seconds."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    devices = ctypes.c_int(0)
    return bool(driver.cuInit(0) == 0 and driver.cuDeviceGetCount(ctypes.byref(devices)) == 0 and devices.value)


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
