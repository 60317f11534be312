"""The base of every settings model, and how a YAML file becomes one."""

import difflib
import os
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    SecretStr,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import PydanticCustomError

from gobot.errors import GobotError
from gobot.redaction import never_log

MAX_FILE_BYTES = 256 << 10
MAX_NESTING = 20


def beside_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / os.path.expanduser(path)  # noqa: PTH111 (Path.expanduser raises for an unknown ~user)


def key_name(key: object) -> str:
    return str(key).lower().replace("-", "_")


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


FilePath = Annotated[Path, AfterValidator(beside_file)]
"""Relative to the file that names it."""
AnyCase = BeforeValidator(_lower)


class Settings(BaseModel):
    # Schemas are built on first use, which a GTP handshake should not wait for.
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return {} if given is None else given
        matched: dict[str, Any] = {}
        for key, value in given.items():
            name = key_name(key)
            if name not in cls.model_fields:
                nearest = difflib.get_close_matches(name, cls.model_fields, n=1, cutoff=0)[0]
                raise PydanticCustomError(
                    "key", "unknown key; the nearest is '{nearest}'", {"key": str(key)[:40], "nearest": nearest}
                )
            if name in matched:
                raise PydanticCustomError("key", "the key is given twice", {"key": name})
            if isinstance(value, bool) and cls.model_fields[name].annotation is not bool:
                raise PydanticCustomError("key", "expected a value, not yes or no", {"key": name})
            matched[name] = value
        return matched

    @classmethod
    def checked(cls, values: Any, source: str, folder: Path = Path()) -> Self:
        """Validate `values`, which came from `source`. Errors never quote a value, which could be a secret."""
        try:
            return cls.model_validate(values, context={"folder": folder})
        except ValidationError as error:
            problem = error.errors()[0]
            path = [*problem["loc"], *([problem["ctx"]["key"]] if problem["type"] == "key" else [])]
            where = ".".join(str(part) for part in path)
            message = problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "model_type":
                message = "expected keys with values, such as `key: value`"
            raise GobotError(": ".join(part for part in (source, where, message) if part)) from None

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.checked(read_yaml(path), str(path), path.absolute().parent)

    def overridden(self, changes: dict[str, Any], source: str = "the command line") -> Self:
        """A copy with each of `changes` that is not None."""
        given = {key: value for key, value in changes.items() if value is not None}
        return self.checked(dict(self) | given, source)


class YamlLoader(yaml.SafeLoader):
    """Refuses a repeated key, whose first value PyYAML would drop in silence, and runaway nesting."""

    _depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise yaml.MarkedYAMLError(problem=f"nested over {MAX_NESTING} deep", problem_mark=self.get_mark())
        node = super().compose_node(parent, index)
        self._depth -= 1
        if isinstance(node, yaml.MappingNode):
            seen = set()
            for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"'{key.value[:40]}' is given twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return node


def _number_or_text(loader: YamlLoader, node: yaml.ScalarNode) -> Any:
    """YAML reads 010 as 8 and 1:30 as 90. Left as typed, they suit a name or a command, and pydantic reads a number."""
    number = yaml.SafeLoader.yaml_constructors[node.tag](loader, node)
    return number if str(number) == node.value else node.value


for _kind in ("int", "float"):
    YamlLoader.add_constructor(f"tag:yaml.org,2002:{_kind}", _number_or_text)


def read_limited(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise GobotError(f"{path}: {error.strerror}") from None
    if len(content) > MAX_FILE_BYTES:
        raise GobotError(f"{path}: the file is over the limit of {MAX_FILE_BYTES >> 10} KiB")
    return content


def read_yaml(path: Path) -> Any:
    content = read_limited(path)
    try:
        return yaml.load(content, YamlLoader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise GobotError(f"{path}: {line}{error.problem}") from None
    except yaml.reader.ReaderError:
        raise GobotError(f"{path}: the file is not plain text in UTF-8 or UTF-16") from None
    except ValueError:
        raise GobotError(f"{path}: a date or number is malformed; put it in quotes if it is text") from None


def read_secret(file: Path | None, variable: str, key_name: str) -> SecretStr | None:
    """From `file`, which the config's `key_name` names; else from `variable`; else from a credential of systemd's.

    For GOBOT_OGS_API_KEY the credential is `ogs-api-key`. The secret is kept out of the log from here on.
    """
    secret = os.environ.get(variable, "").strip()
    credential = variable.removeprefix("GOBOT_").lower().replace("_", "-")
    if file:
        # Not named by its path, which could be the secret itself, put under the wrong key.
        if not (secret := _secret_in(file, f"the file that {key_name} names")):
            raise GobotError(f"the file that {key_name} names is empty")
    elif not secret and (folder := os.environ.get("CREDENTIALS_DIRECTORY")) and Path(folder, credential).exists():
        secret = _secret_in(Path(folder, credential), f"the credential {credential}")
    if not secret:
        return None
    never_log(secret)
    return SecretStr(secret)


def _secret_in(file: Path, description: str) -> str:
    try:
        with file.open(encoding="utf-8-sig") as opened:
            secret = opened.read(MAX_FILE_BYTES).strip()
    except OSError as error:
        raise GobotError(f"cannot read {description}: {error.strerror}") from None
    except UnicodeError:
        raise GobotError(f"{description} is not UTF-8 text") from None
    if not secret.isprintable():
        raise GobotError(f"{description} must hold one line of text")
    return secret
