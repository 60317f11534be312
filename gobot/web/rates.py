"""Limits on how often one client may ask."""

import math
import time
from collections import OrderedDict
from collections.abc import Hashable

from gobot.web.refusals import Refusal

_CLIENTS_KEPT = 10_000


class RateLimit:
    """A token bucket for each client, which holds `most` and fills up in `seconds`."""

    def __init__(self, most: int, seconds: int, what: str) -> None:
        self._most, self._per_second = most, most / seconds
        self._refusal = f"too many {what}: the limit is {most} in {seconds} seconds"
        self._buckets: OrderedDict[Hashable, tuple[float, float]] = OrderedDict()

    def charge(self, client: Hashable) -> None:
        now = time.monotonic()
        tokens, then = self._buckets.pop(client, (self._most, now))
        tokens = min(self._most, tokens + (now - then) * self._per_second)
        self._buckets[client] = (tokens - 1 if tokens >= 1 else tokens, now)
        if len(self._buckets) > _CLIENTS_KEPT:
            self._buckets.popitem(last=False)
        if tokens < 1:
            raise Refusal(429, self._refusal, {"Retry-After": str(math.ceil((1 - tokens) / self._per_second))})
