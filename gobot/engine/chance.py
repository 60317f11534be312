"""Hashing and random numbers for kernels. The arithmetic is unsigned, where overflow is defined."""

import numpy as np

from gobot.engine.jit import Record, inlined, widen

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)
_HALF = np.uint64(32)


@inlined
def mixed(key: int, value: int) -> int:
    """Fold a value into a hash."""
    product = np.uint64(key ^ value) * _GOLDEN
    return widen(product ^ product >> _HALF)


@inlined
def random_below(holder: Record, limit: int) -> int:
    """Draw from the generator whose state is the uint64 field `holder.random`."""
    holder.random = holder.random * _MULTIPLIER + _INCREMENT
    return widen((holder.random >> _HALF) * np.uint64(limit) >> _HALF)
