"""How the daemon is doing, as JSON's values."""

import math
import os
import time
from dataclasses import asdict
from typing import Any

from gobot import __version__
from gobot.services.activity import LiveGame
from gobot.services.service import Host

_CHALLENGES_SHOWN = 5


def status_of(host: Host, agent: str | None) -> dict[str, Any]:
    """`agent` is None while it loads."""
    activity, backlog = host.activity, host.store.backlog
    return {
        "version": __version__,
        "pid": os.getpid(),
        "state": activity.state if agent else "starting",
        "uptime_seconds": round(time.time() - activity.started),
        "agent": agent,
        "load": asdict(host.scheduler.load),
        "connections": {
            name: {"state": each.state, "detail": each.detail} for name, each in activity.connections.items()
        },
        "games": [_game(game) for game in activity.games.values()],
        "challenges": [asdict(note) for note in activity.challenges][-_CHALLENGES_SHOWN:],
        "unwritten_records": len(backlog) if backlog.trouble else 0,
        "records_problem": backlog.trouble,
    }


def one_line(host: Host) -> str:
    activity = host.activity
    connections = [f"{name} {each.state}" for name, each in activity.connections.items()]
    return ", ".join([activity.state, *connections, f"{len(activity.games)} games"])


def _game(game: LiveGame) -> dict[str, Any]:
    pairing, position, color = game.pairing, game.position, game.pairing.bot_color
    seconds = game.clock(color).until_loss
    return {
        "server": pairing.server,
        "id": pairing.game_id,
        "opponent": pairing.opponent,
        "color": color.name.lower(),
        "size": f"{position.width}x{position.height}",
        "speed": pairing.speed,
        "phase": game.phase,
        "moves": position.move_count,
        "our_turn": position.to_move is color,
        "seconds_left": round(seconds, 1) if math.isfinite(seconds) else None,
        "winrate": round(game.analysis.estimate.winrate.of(color), 3) if game.analysis else None,
    }
