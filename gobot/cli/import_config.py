import sys
from pathlib import Path
from typing import Annotated

import typer


def import_config(
    file: Annotated[Path, typer.Argument(help="A gtp2ogs config, such as config.json5.")],
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="FILE", help="Write this file, and the API key beside it.")
    ] = None,
) -> None:
    """Convert a gtp2ogs config to YAML, and name each key that could not be carried over."""
    from gobot.cli.tables import printable
    from gobot.connectors.ogs.settings import KEY_VARIABLE
    from gobot.daemon.gtp2ogs import Conversion

    conversion = Conversion.of_file(file)
    if out:
        conversion.write(out)
        notes = [f"Wrote {out}. Try it with: gobot check -c {out}"]
    else:
        sys.stdout.buffer.write(conversion.as_yaml().encode())
        notes = [f"The API key is left out: set {KEY_VARIABLE}, or use --out."] if conversion.api_key else []
    if "agent" not in conversion.config:
        notes.append("The file names no engine, so gobot's own will play. To use another, add -- ENGINE ARGS to serve.")
    for line in (*(f"Not carried over: {each}" for each in conversion.dropped), *notes):
        print(printable(line), file=sys.stderr)
