"""Recent verdicts, shared by all games on one network. A newer one takes an older one's slot.

Threads read and write it with no lock. An entry's key is stored under a checksum of the rest, so one that is read
while half written is a miss.
"""

import numpy as np

from gobot.engine.chance import mixed
from gobot.engine.jit import Array, Record, inlined, widen
from gobot.engine.tree import MAX_EDGES, VERDICT

_FIXED_POINT = float(1 << 30)


class EvaluationCache:
    def __init__(self, entries: int = 1 << 17) -> None:
        self.entries = np.zeros(entries, VERDICT)

    def clear(self) -> None:
        self.entries = np.zeros(len(self.entries), VERDICT)


@inlined
def recall(entries: Array, verdicts: Array) -> bool:
    """Fill in the first of `verdicts` by its key, if the cache has it."""
    key = verdicts[0].key
    verdicts[0] = entries[key % len(entries)]
    found: bool = verdicts[0].key ^ _checksum(verdicts[0]) == key
    verdicts[0].key = key
    return found


@inlined
def remember(entries: Array, verdict: Record) -> None:
    slot = verdict.key % len(entries)
    entries[slot] = verdict
    entries[slot].key = verdict.key ^ _checksum(verdict)


@inlined
def _checksum(verdict: Record) -> int:
    total = mixed(widen(verdict.edges), int((verdict.value_error + verdict.score_error) * _FIXED_POINT))
    for stat in verdict.stats:
        total = mixed(total, int(stat * _FIXED_POINT))
    for edge in range(MAX_EDGES):
        total = mixed(total, int(verdict.priors[edge] * _FIXED_POINT) << 10 | verdict.moves[edge])
    return total
