"""The `web` section of the config."""

from gobot.settings import Settings


class WebSettings(Settings):
    enabled: bool = True
    listen: str = "127.0.0.1:8765"
