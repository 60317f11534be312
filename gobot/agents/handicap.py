"""As White against handicap stones, a network that takes both sides for equals sees a lost game and plays slackly."""

from gobot.engine.agent import Winrate
from gobot.engine.position import Position
from gobot.engine.values import Color

_POINTS_PER_STONE, _FAIR_KOMI = 14.5, 7.0
_DOUBLINGS_PER_POINT, _MOST_DOUBLINGS, _STEP = 0.045, 2.75, 0.125
_HOPELESS, _BACK_IN_THE_GAME = 0.05, 0.25
_SMALLEST_SIDE = 8


class Boldness:
    """How much stronger than Black the network should imagine White. It fades as White catches up."""

    def __init__(self) -> None:
        self._given_up = 0.0

    def white_advantage(self, position: Position) -> float:
        if position.to_move is Color.BLACK or not position.handicap or min(position.grid.shape) < _SMALLEST_SIDE:
            return 0.0
        head_start = _POINTS_PER_STONE * (position.handicap - 1) + _FAIR_KOMI - float(position.board["white_bonus"])
        smallness = (19 * 19 / position.grid.size) ** 0.75
        most = max(0.0, min(_MOST_DOUBLINGS, _STEP * round(_DOUBLINGS_PER_POINT * head_start * smallness / _STEP)))
        self._given_up = min(self._given_up, most) if position.stones(Color.WHITE) else 0.0
        return most - self._given_up

    def learn(self, winrate: Winrate) -> None:
        chance = winrate.of(Color.WHITE)
        self._given_up = max(0.0, self._given_up + _STEP * ((chance > _BACK_IN_THE_GAME) - (chance < _HOPELESS)))
