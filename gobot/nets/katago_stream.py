"""The syntax of KataGo's `.bin.gz` files: words, and blocks of float32."""

import gzip
import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gobot.errors import GobotError
from gobot.nets.network import MAX_WEIGHT_BYTES, BadModel

_LONGEST_WORD = 200
_FLOATS_MARK = b"@BIN@"
FOREIGN = "it is neither a KataGo .bin.gz network nor one trained by gobot"


class Unreadable(Exception):
    """Its message says why. A ValueError means that the file is something else altogether."""


class Stream:
    def __init__(self, file: gzip.GzipFile) -> None:
        self._file = file
        self._seen_weights = False

    def word(self) -> str:
        word = self._first_byte()
        while not (byte := self._read(1)).isspace():
            word += byte
            if len(word) > _LONGEST_WORD:
                raise ValueError
        return word.decode("ascii")

    def numbers(self, count: int) -> list[int]:
        return [int(self.word()) for _ in range(count)]

    def header(self, count: int) -> list[int]:
        """The numbers that follow a layer's name."""
        self.word()
        return self.numbers(count)

    def floats(self, *shape: int) -> NDArray[Any]:
        size = 4 * math.prod(shape)
        if min(shape) < 1:
            raise ValueError
        if self._file.tell() + size > MAX_WEIGHT_BYTES:
            raise Unreadable(f"it unpacks to over the limit of {MAX_WEIGHT_BYTES >> 30} GiB")
        if self._first_byte() + self._read(len(_FLOATS_MARK) - 1) != _FLOATS_MARK:
            raise Unreadable("its weights are text; use the .bin.gz file of this network")
        floats = np.frombuffer(self._read(size), "<f4").reshape(shape)
        if not np.isfinite(floats).all():
            raise Unreadable("some weights are not finite numbers")
        self._seen_weights = True
        return floats

    def expect_end(self) -> None:
        """Only at the end of the stream does gzip check the checksum."""
        if self._file.read(_LONGEST_WORD).strip():
            raise ValueError

    def _first_byte(self) -> bytes:
        for _ in range(_LONGEST_WORD):
            if not (byte := self._read(1)).isspace():
                return byte
        raise ValueError

    def _read(self, size: int) -> bytes:
        data = self._file.read(size)
        if len(data) < size:
            raise EOFError if self._seen_weights else ValueError
        return data


@contextmanager
def opened(path: Path) -> Iterator[Stream]:
    """Whatever goes wrong while reading becomes a BadModel."""
    try:
        with gzip.open(path) as file:
            yield Stream(file)
    except EOFError:
        raise BadModel(path, "the file is cut short; download it again") from None
    except (gzip.BadGzipFile, zlib.error):
        raise BadModel(path, "the file is damaged; download it again") from None
    except OSError as error:
        raise BadModel(path, str(error.strerror)) from None
    except Unreadable as error:
        raise BadModel(path, str(error)) from None
    except (ValueError, GobotError):
        raise BadModel(path, FOREIGN) from None
