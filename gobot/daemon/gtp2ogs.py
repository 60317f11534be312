"""Turns a gtp2ogs config into one of gobot's that plays the same games."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import json5
import yaml

from gobot.config import Config
from gobot.connectors.ogs.clocks import ADVERTISED_SYSTEMS, PARTS, range_key
from gobot.connectors.ogs.filters import SPEEDS, Speed
from gobot.errors import GobotError
from gobot.settings import read_limited

_DAY = 24 * 3600
_DEFAULT_RANGES: dict[str, dict[str, dict[str, list[int]]]] = {
    "rapid": {
        "simple": {"per_move": [5, 30]},
        "byoyomi": {"main": [0, 3600], "period": [5, 30], "periods": [1, 10]},
        "fischer": {"initial": [5, 600], "max": [5, 7200], "increment": [3, 30]},
    },
    "live": {
        "simple": {"per_move": [10, 300]},
        "byoyomi": {"main": [0, 3600], "period": [10, 300], "periods": [1, 10]},
        "fischer": {"initial": [10, 3600], "max": [5, 7200], "increment": [10, 300]},
    },
    "correspondence": {
        "simple": {"per_move": [_DAY // 2, 7 * _DAY]},
        "byoyomi": {"main": [0, 7 * _DAY], "period": [_DAY // 2, 7 * _DAY], "periods": [1, 10]},
        "fischer": {"initial": [_DAY, 7 * _DAY], "max": [_DAY, 7 * _DAY], "increment": [_DAY // 2, 7 * _DAY]},
    },
}
"""What gtp2ogs 9 takes where its file is silent. It takes no blitz."""
_DEFAULTS = {"allowed_time_control_systems": list(ADVERTISED_SYSTEMS), "min_move_time": 1500}
_RENAMED = {
    "server": "ogs.server",
    "username": "ogs.username",
    "hidden": "ogs.hidden",
    "max_pause_time": "ogs.max_pause_seconds",
    "greeting": "ogs.chat.greeting",
    "farewell": "ogs.chat.farewell",
    "farewellscore": "ogs.chat.final_score",
    "engine": "ogs.chat.engine",
    "log_game_chat": "ogs.chat.log",
    "blacklist": "ogs.accept.block",
    "whitelist": "ogs.accept.allow",
    "allowed_time_control_systems": "ogs.accept.time_systems",
    "allow_ranked": "ogs.accept.ranked",
    "allow_unranked": "ogs.accept.unranked",
    "allow_ranked_handicap": "ogs.accept.ranked_handicap",
    "allow_unranked_handicap": "ogs.accept.unranked_handicap",
    "allowed_komi_range": "ogs.accept.komi",
    "bot.send_chats": "ogs.chat.relay_engine",
    "bot.send_pv_data": "ogs.chat.analysis",
    "opening_bot.number_of_opening_moves_to_play": "opening_agent.moves",
    "ending_bot.allowed_resigns": "ending_agent.resignations",
    "ending_bot.moves_to_allow_before_checking_ratio": "ending_agent.after",
}
_BOTS = {"bot": "agent", "opening_bot": "opening_agent", "ending_bot": "ending_agent"}
_POOLED = "engines are always pooled; `engines` is the size of the pool"
_WHY_NOT = {
    "verbosity": "set GOBOT_LOG_LEVEL",
    "status_update_frequency": "ask with `gobot status`",
    "showboard": "the page shows each game",
    "bot_id": "it is learnt at login",
    "manager": _POOLED,
    "persistent_idle_timeout": _POOLED,
    "release_delay": "gobot has its own",
    "quit_grace_period": "gobot has its own",
    "enable_clock": "an engine is told the clock if it lists time_settings",
}
_UNLIMITED = 10_000


class Conversion:
    def __init__(self, given: dict[str, Any], folder: Path) -> None:
        """`folder` is where gtp2ogs is taken to have run."""
        self.config: dict[str, Any] = {}
        self.dropped: list[str] = []
        self.api_key = str(given.get("apikey") or "").strip()
        self._folder = folder
        self._carry("", "ogs.accept.any_rank_if_unranked", True)
        self._carry("", "ogs.chat.analysis", True)
        self._carry("", "ogs.undo", "never")
        for speed in SPEEDS:
            self._convert_speed(speed, given.get(f"allowed_{speed}_settings", {} if speed in _DEFAULT_RANGES else None))
        for key, value in (_DEFAULTS | given).items():
            if key in _BOTS and isinstance(value, dict):
                self._convert_bot(key, value)
            elif key != "apikey" and key not in (f"allowed_{speed}_settings" for speed in SPEEDS):
                self._convert(key, value)

    @classmethod
    def of_file(cls, path: Path) -> Self:
        try:
            given = json5.loads(read_limited(path).decode("utf-8-sig"))
        except UnicodeError:
            raise GobotError(f"{path}: the file is not UTF-8 text") from None
        except RecursionError:
            raise GobotError(f"{path}: the file is nested too deep") from None
        except ValueError as error:
            raise GobotError(f"{path}: it is not JSON5: {str(error).replace('<string>:', 'line ')}") from None
        if not isinstance(given, dict):
            raise GobotError(f"{path}: expected one object, as in a gtp2ogs config")
        return cls(given, path.absolute().parent)

    def as_yaml(self) -> str:
        return yaml.safe_dump(self.config, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120)

    def write(self, out: Path) -> None:
        if out.is_dir():
            raise GobotError(f"{out} is a folder: give --out a file, such as {out / 'gobot.yaml'}")
        key_file = out.with_suffix(".ogs-key")
        for path in (out, key_file):
            if path.exists():
                raise GobotError(f"{path} exists already: remove it, or choose another --out")
        out.parent.mkdir(parents=True, exist_ok=True)
        if self.api_key:
            with open(key_file, "x", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                print(self.api_key, file=file)
            self._carry("apikey", "ogs.api_key_file", key_file.name)
        out.write_text(self.as_yaml(), encoding="utf-8")

    def _convert(self, key: str, value: Any) -> None:
        special: dict[str, tuple[str, Callable[[Any], Any]]] = {
            "min_move_time": ("ogs.min_move_seconds", lambda milliseconds: milliseconds / 1000),
            "decline_new_challenges": ("ogs.accept.enabled", lambda decline: not decline),
            "max_games_per_player": ("ogs.accept.max_games_per_player", lambda most: most or _UNLIMITED),
            "allowed_board_sizes": ("ogs.accept.board_sizes", _board_sizes),
            "allowed_rank_range": ("ogs.accept.ranks", _ranks),
            "logfile": ("log_file", lambda path: str(self._folder / path)),
        }
        try:
            if key in special:
                self._carry(key, special[key][0], special[key][1](value))
            elif key in _RENAMED:
                self._carry(key, _RENAMED[key], value)
            else:
                self.dropped.append(f"{key}: {_WHY_NOT.get(key.rpartition('.')[2], 'gobot has no such setting')}")
        except (TypeError, ValueError, KeyError, AttributeError):
            self.dropped.append(f"{key}: its value is not of the kind that gtp2ogs takes")

    def _convert_bot(self, key: str, bot: dict[str, Any]) -> None:
        section = _BOTS[key]
        if bot.get("command"):
            self._carry(
                f"{key}.command", section, {"kind": "gtp", "command": bot["command"], "directory": str(self._folder)}
            )
        if section not in self.config and key != "bot":
            self.dropped.append(f"{key}: it has no command")
            return
        for name, value in bot.items():
            if name == "instances" and section in self.config:
                self._carry(f"{key}.{name}", f"{section}.engines", value)
            elif name != "command" and (name, value) not in (("manager", "pool"), ("enable_clock", True)):
                self._convert(f"{key}.{name}", value)
        if bot.get("manager") == "pool" and "instances" not in bot and section in self.config:
            self.config[section]["engines"] = 1

    def _convert_speed(self, speed: Speed, given: Any) -> None:
        key, most = f"allowed_{speed}_settings", f"ogs.accept.max_games.{speed}"
        if not isinstance(given, dict):
            self._carry(key, most, 0)
            return
        if "concurrent_games" in given or speed == "blitz":
            self._carry(f"{key}.concurrent_games", most, given.get("concurrent_games", 1))
        for system, ranges in _DEFAULT_RANGES.get(speed, {}).items():
            for name, span in ranges.items():
                self._carry(key, f"ogs.speeds.{speed}.clocks.{system}.{name}", list(span))
        for system, ranges in given.items():
            if system in ADVERTISED_SYSTEMS and isinstance(ranges, dict):
                names = {range_key(part): name for name, part in PARTS[system].items()}
                for name, span in ranges.items():
                    if name in names:
                        self._carry(f"{key}.{system}.{name}", f"ogs.speeds.{speed}.clocks.{system}.{names[name]}", span)
                    else:
                        self._convert(f"{key}.{system}.{name}", span)
            elif system != "concurrent_games":
                self._convert(f"{key}.{system}", ranges)

    def _carry(self, source: str, target: str, value: Any) -> None:
        """Set `target`, unless the config would then be refused."""
        changed = _with(self.config, target.split("."), value)
        try:
            Config.checked(changed, "")
        except GobotError as error:
            self.dropped.append(f"{source}: {error}")
        else:
            self.config = changed


def _with(tree: dict[str, Any], path: list[str], value: Any) -> dict[str, Any]:
    return tree | {path[0]: _with(tree.get(path[0], {}), path[1:], value) if path[1:] else value}


def _board_sizes(sizes: Any) -> Any:
    if isinstance(sizes, dict):
        return {"widths": sizes["width_range"], "heights": sizes["height_range"]}
    return next((word for word in ("all", "square") if isinstance(sizes, list) and word in sizes), sizes)


def _ranks(span: Any) -> list[str]:
    """To gtp2ogs, any professional rank at the top means no limit."""
    weakest, strongest = span
    return [weakest, "9p" if strongest.lower().endswith("p") else strongest]
