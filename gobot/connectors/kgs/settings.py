"""The `kgs` section of the config."""

from gobot.settings import FilePath, Settings


class KgsSettings(Settings):
    jar: FilePath | None = None
    name: str | None = None
    room: str = "Computer Go"
    password_file: FilePath | None = None
