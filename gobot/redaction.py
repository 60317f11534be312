"""Keeps secrets out of text that gobot does not write itself, such as a server's error, which may quote a request."""

_secrets: set[str] = set()


def never_log(secret: str) -> None:
    _secrets.add(secret)


def redacted(text: str) -> str:
    for secret in _secrets.copy():
        text = text.replace(secret, "[secret]")
    return text
