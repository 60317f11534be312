"""Where the daemon keeps its state."""

from pathlib import Path

from pydantic import Field

from gobot.settings import FilePath, Settings, key_name, read_yaml


class StateSettings(Settings):
    state_dir: FilePath = Field(Path("~/.local/state/gobot"), validate_default=True)


def state_dir_of(config: Path | None) -> Path:
    """Only this key is checked, so that a mistake elsewhere in the file does not cut off a running daemon."""
    if config is None:
        return StateSettings().state_dir
    values = read_yaml(config)
    if isinstance(values, dict):
        values = {key: value for key, value in values.items() if key_name(key) == "state_dir"}
    return StateSettings.checked(values, str(config), config.absolute().parent).state_dir
