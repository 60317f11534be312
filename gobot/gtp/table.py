"""A table of commands. A handler takes the session and the command's words, and returns its reply."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import TypeAlias

from gobot.gtp.session import Session
from gobot.gtp.syntax import BadSyntax, Command, Failure

Send: TypeAlias = Callable[[str], None]
Stream: TypeAlias = Callable[[Send], None]
"""A reply that takes time. It is run once its header is out, and sends each of its lines as it comes."""
Reply: TypeAlias = str | Stream | None
Handler: TypeAlias = Callable[..., Reply]
_signature_of = cache(inspect.signature)


class CommandTable(dict[str, Handler]):
    def command(self, name: str) -> Callable[[Handler], Handler]:
        return lambda handler: self.setdefault(name, handler)

    def run(self, session: Session, command: Command) -> Reply:
        if command.name not in self:
            raise Failure("unknown command")
        handler = self[command.name]
        try:
            _signature_of(handler).bind(session, *command.arguments)
        except TypeError as error:
            raise BadSyntax(str(error)) from None
        return handler(session, *command.arguments)
