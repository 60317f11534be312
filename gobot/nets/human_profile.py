"""The inputs by which KataGo's human-imitating networks are told who is playing."""

import math
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

AREA_INPUT = 86
_INPUTS, _DATE_INPUTS, _KGS = 192, slice(87, 151), 153


def strongest_profile() -> NDArray[Any]:
    """What KataGo calls rank_9d: two 9 dans on KGS in March 2020, with 20 minutes and five periods of 30 seconds."""
    profile = np.zeros(_INPUTS, np.float32)
    both_human, both_top_rank, byoyomi, maybe_rated = [0, 1], [6, 40], 79, 74
    profile[[*both_human, *both_top_rank, byoyomi, _KGS]], profile[maybe_rated] = 1.0, 0.5
    profile[82:AREA_INPUT] = (
        0.4 * (math.log(1200 + 60) - 6.5),
        0.3 * (math.log(30 + 1) - 3.0),
        0.5 * (math.log(5 + 2) - 1.5),
        0.25 * (math.log(2) - 1.5),
    )
    angles = 2 * math.pi * (date(2020, 3, 1) - date(1970, 1, 1)).days / np.geomspace(7, 7 * 80000, 32)
    profile[_DATE_INPUTS] = np.stack([np.cos(angles), np.sin(angles)], axis=1).ravel()
    return profile
