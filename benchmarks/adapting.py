"""The adaptive level's win rate from the tenth game on, in real games against players of fixed strength."""

import argparse
from collections.abc import Mapping

from gobot.agents.registry import make_agent
from gobot.agents.settings import AgentSettings
from gobot.arena.ratings import win_rate_interval
from gobot.engine.agent import Budget, Opponent, Player
from gobot.engine.position import Position
from gobot.engine.scoring import count
from gobot.engine.values import RESIGN, Color
from gobot.scheduler.ranks import level_number
from gobot.services.acquaintance import even_level

_GAMES_TO_LEARN = 9


def winner(players: Mapping[Color, Player], side: int) -> Color | None:
    position = Position.empty(side)
    while not position.is_over:
        move = players[position.to_move].choose(position, Budget(visits=200)).move
        if move is RESIGN:
            return position.to_move.opponent
        position = position.play(move)
    return count(position, players[Color.BLACK].dead_stones(position)).lead.leader


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=9)
    parser.add_argument("--games", type=int, default=29, help="against each player")
    parser.add_argument("--players", type=int, default=5, help="of each strength")
    options = parser.parse_args()
    agent = make_agent(AgentSettings(threads=1))
    for rank in ("12k", "6k", "2k"):
        counted = []
        for _ in range(options.players):
            wins: list[bool] = []
            for number in range(options.games):
                bot = list(Color)[number % 2]
                levels = {bot: even_level(None, wins), bot.opponent: level_number(rank)}
                players = {color: agent.new_player(Opponent(level=level)) for color, level in levels.items()}
                wins.append(winner(players, options.size) is bot)
            counted += wins[_GAMES_TO_LEARN:]
        low, high = win_rate_interval(sum(counted), len(counted))
        print(f"against {rank}: {sum(counted)} of {len(counted)} ({low:.0%}-{high:.0%})", flush=True)


if __name__ == "__main__":
    main()
