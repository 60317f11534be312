"""The `web` section of the config."""

import ipaddress
import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from gobot.engine.values import MAX_SIDE, MIN_SIDE, USUAL_SIDES
from gobot.settings import AnyCase, FilePath, Settings

TOKEN_VARIABLE = "GOBOT_WEB_TOKEN"
_NAME = r"[a-z0-9_][a-z0-9_.-]*"
_AUTHORITY = re.compile(rf"(?:\[(?P<six>[0-9a-f:.]+)\]|(?P<name>{_NAME}))(?::(?P<port>[0-9]{{1,5}}))?")


def split_authority(text: str) -> tuple[str, int | None] | None:
    """The host and the port in text such as `localhost`, `10.0.0.1:80` or `[::1]:80`."""
    parts = _AUTHORITY.fullmatch(text.lower())
    return parts and (parts["six"] or parts["name"], int(parts["port"]) if parts["port"] else None)


def ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = ip_address(host)
    return address.is_loopback if address else host == "localhost"


def _checked_listen(text: str) -> str:
    text = f"127.0.0.1:{text}" if text.isdigit() else text
    host, port = split_authority(text) or ("", None)
    if port is None or port > 65535 or not (host == "localhost" or ip_address(host)):
        raise ValueError("expected an IP address and a port, such as 127.0.0.1:8765 or '[::1]:8765'")
    return text


def _checked_host(text: str) -> str:
    if not re.fullmatch(_NAME, text):
        raise ValueError("expected a name such as go.example.com, with no scheme or port")
    return text


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | int) else value


class WebSettings(Settings):
    enabled: bool = True
    listen: Annotated[str, AnyCase, AfterValidator(_checked_listen)] = "127.0.0.1:8765"
    token_file: FilePath | None = None
    hosts: Annotated[tuple[Annotated[str, AnyCase, AfterValidator(_checked_host)], ...], BeforeValidator(_listed)] = ()
    board_sizes: Annotated[tuple[Annotated[int, Field(ge=MIN_SIDE, le=MAX_SIDE)], ...], BeforeValidator(_listed)] = (
        Field(USUAL_SIDES, min_length=1, max_length=8)
    )
    move_seconds: float = Field(1.5, gt=0, le=600)
    max_games: int = Field(50, ge=1, le=1000)
    review_visits: int = Field(32, ge=2, le=100_000)

    @property
    def address(self) -> tuple[str, int]:
        host, port = split_authority(self.listen) or ("", 0)
        return host, port or 0
