"""The table of commands."""

from typing import Annotated

import typer

from gobot import __version__
from gobot.cli import bench, data, gtp, match, models, serve, train, warmup

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (*serve.COMMANDS, gtp.gtp, warmup.warmup, bench.bench, match.match, train.train):
    app.command()(command)
app.add_typer(data.app, name="data")
app.add_typer(models.app, name="models")


@app.callback(invoke_without_command=True)
def _options(context: typer.Context, version: Annotated[bool, typer.Option("--version")] = False) -> None:
    """A Go bot: an OGS daemon and a GTP engine, with agents from random to CNN+MCTS."""
    if version:
        print(f"gobot {__version__}")
    else:
        from gobot.logs import PLAIN, TIMED, start_logging

        start_logging(TIMED if context.invoked_subcommand == "serve" else PLAIN)
