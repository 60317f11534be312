"""Finds the network that a name or path means, and downloads named ones."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, ValidationInfo

from gobot.errors import GobotError
from gobot.files import data_dir
from gobot.settings import beside_file

if TYPE_CHECKING:
    from gobot.engine.evaluator import Traits
    from gobot.nets.network import Network

MODEL_FILE = "model.npz"
_GZIP, _ZIP = b"\x1f\x8b", b"PK"
BUILTIN = "builtin"
BUILTIN_FOLDER = Path(__file__).parent / "builtin"
KATAGO_ARCHIVE = "https://katagoarchive.org/g170/neuralnets"


@dataclass(frozen=True)
class Published:
    file: str
    sha256: str
    summary: str

    @property
    def path(self) -> Path:
        return data_dir() / "models" / self.file


PUBLISHED = {
    "b6c96": Published(
        "g170-b6c96-s175395328-d26788732.bin.gz",
        "f5d32604e3675c480c7c8f6aa579a1ea857135628a0afccc8fa56330fbacd38d",
        "KataGo g170, 6 blocks, 4 MB: the fastest",
    ),
    "b10c128": Published(
        "g170e-b10c128-s1141046784-d204142634.bin.gz",
        "1a8e05a4ea3fca20dab79410cbb566c760767fcdd2fa0b701cfe259a84cc8b04",
        "KataGo g170e, 10 blocks, 11 MB: far stronger",
    ),
}


def _model_beside_file(model: str, info: ValidationInfo) -> str:
    return model.lower() if model.lower() in (BUILTIN, *PUBLISHED) else str(beside_file(Path(model), info))


ModelName = Annotated[str, AfterValidator(_model_beside_file)]
"""A setting that `find_model` takes."""


def find_model(model: str) -> Path:
    """The file for `builtin`, a published name, a file, or a folder written by `gobot train`."""
    name = model.lower()
    if name in PUBLISHED:
        if not PUBLISHED[name].path.is_file():
            raise GobotError(f"the model {name} is not downloaded yet: run `gobot models pull {name}`")
        return PUBLISHED[name].path
    path = BUILTIN_FOLDER if name == BUILTIN else Path(model)
    if path.is_dir():
        path /= MODEL_FILE
    if not path.is_file():
        raise GobotError(
            f"there is no model at {path}: name `{BUILTIN}`, a KataGo .bin.gz file, a folder written by "
            "`gobot train`, or one from `gobot models list`"
        )
    return path


def read_network(path: Path) -> "Network":
    from gobot.nets.katago_file import read_katago_network
    from gobot.nets.network import read_own_network

    return read_katago_network(path) if _is_katago(path) else read_own_network(path)


def read_traits(path: Path) -> "Traits":
    from gobot.engine.evaluator import NO_TRAITS
    from gobot.nets.katago_file import read_katago_traits

    return read_katago_traits(path) if _is_katago(path) else NO_TRAITS


def _is_katago(path: Path) -> bool:
    from gobot.nets.katago_stream import FOREIGN
    from gobot.nets.network import BadModel

    with path.open("rb") as file:
        signature = file.read(2)
    if signature not in (_GZIP, _ZIP):
        raise BadModel(path, FOREIGN)
    return signature == _GZIP


def pull(name: str, source: str = KATAGO_ARCHIVE) -> Path:
    from gobot.downloads import download

    published = PUBLISHED.get(name.lower())
    if published is None:
        raise GobotError(f"no published model is called {name!r}: choose from {', '.join(PUBLISHED)}")
    download(f"{source.rstrip('/')}/{published.file}", published.path, published.sha256)
    return published.path
