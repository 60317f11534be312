"""Compiles kernels with Numba, and keeps the result in the user's cache folder."""

import hashlib
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from loguru import logger
from numba.core import event
from numpy.typing import NDArray

from gobot.errors import GobotError
from gobot.files import cache_dir

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any
"""One element of a structured array. A kernel receives it as a bare pointer and reads its fields as attributes."""

widen = cast(Callable[[Any], int], np.int64)
"""Numba compiles a kernel anew for each integer type that it is called with. This makes them one."""

F = TypeVar("F", bound=Callable[..., Any])


def _kernel_folder() -> Path:
    # Numba notices an edit only in a kernel's own file, though it inlines kernels and constants from others.
    digest = hashlib.sha256(numba.__version__.encode())
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        text = source.read_bytes()
        if source.parent == Path(__file__).parent or b"@kernel" in text or b"@inlined" in text:
            digest.update(text)
    folder = cache_dir() / "kernels" / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()  # Numba would quietly cache elsewhere, under no key.
        for cached in folder.glob("*/*.nb[ic]"):
            # Numba does not sync, so a power cut leaves empty files, and it then fails on them.
            if not cached.stat().st_size:
                cached.unlink(missing_ok=True)
    except OSError as error:
        raise GobotError(
            f"cannot write to {folder} ({error.strerror}); set GOBOT_CACHE_DIR to a writable folder"
        ) from None
    return folder


KERNEL_FOLDER = _kernel_folder()
_decorating = threading.Lock()


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    given = False

    def on_start(self, _: object) -> None:
        if not self.given:
            self.given = True
            logger.info("Compiling the rules and the search for this machine. This happens once.")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _CompilationNotice())


def _compile(function: F, **options: bool) -> F:
    # Kernels never allocate, so reference counting (_nrt) would be pure overhead.
    compiled = numba.njit(nogil=True, cache=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True, **options)
    # The folder is read when a function is decorated, so other users of Numba in this process keep their own.
    with _decorating:
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(KERNEL_FOLDER)
        try:
            return cast(F, compiled(function))
        finally:
            numba.config.CACHE_DIR = theirs


def kernel(function: F) -> F:
    """Compile `function` on its first call. It runs without the GIL and may not allocate."""
    return _compile(function)


def inlined(function: F) -> F:
    """A kernel small and hot enough to be compiled into each of its callers."""
    return _compile(function, forceinline=True)


def layout(**fields: Any) -> np.dtype[np.void]:
    """A record type. Each field is a type, or a (type, shape) pair."""
    return np.dtype(list(fields.items()), align=True)


def new_record(record_type: np.dtype[np.void]) -> Record:
    return np.zeros(1, record_type)[0]
