"""Stored files: reading that never hangs, writing that never leaves half a file or destroys another, and versions."""

import json
import os
import tempfile
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from .errors import InputError

DRAFT_PREFIX = ".draft-"


def regular_file(path: Path) -> Path:
    """The path, if it can be read to its end. Opening a pipe or a device could wait for ever."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if not path.is_file():
        raise InputError(f"{path} is a {'folder' if path.is_dir() else 'pipe or a device'}, not a file")
    return path


def find_file(folder: Path, name: str) -> Path | None:
    """The file or folder at this relative path, in any letter case."""
    if os.path.exists(folder / name):  # Path.exists raises on a name that is too long
        return folder / name
    for part in PurePosixPath(name).parts:
        if not os.path.isdir(folder):
            return None
        names = _names_by_case(folder, folder.stat().st_mtime_ns)
        folder /= part if os.path.exists(folder / part) else names.get(_without_case(part), part)
    return folder if os.path.exists(folder) else None


@lru_cache(maxsize=16)
def _names_by_case(folder: Path, changed_ns: int) -> dict[str, str]:
    return {_without_case(name): name for name in os.listdir(folder)}


def _without_case(name: str) -> str:
    """macOS also stores an accent apart from its letter."""
    return unicodedata.normalize("NFC", name).casefold()


def read_text(path: Path) -> str:
    """UTF-8, UTF-16 or UTF-32, told apart as for JSON."""
    data = regular_file(path).read_bytes()
    return data.decode(json.detect_encoding(data), "replace")


def parse_json(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"it is not valid JSON: {error}" if text else "it is empty") from error
    except RecursionError as error:
        raise InputError("its JSON is nested too deeply") from error


def check_replaceable(path: Path, kind: str, is_own: Callable[[Path], bool]) -> None:
    """An output may replace only an earlier output of its own kind, or a file with nothing in it."""
    if path.is_file() and path.stat().st_size and not is_own(path):
        raise InputError(f"writing to {path} would destroy a file that is not an earlier {kind}: choose another name")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which becomes `path` only if the block ends well."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a file")
    if path.exists() and not path.is_file():  # a pipe or a device
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=DRAFT_PREFIX) as folder:
        draft = Path(folder) / path.name
        yield draft
        draft.replace(path)


def check_version(found: object, readable: int) -> None:
    if str(found) != str(readable):
        raise InputError(f"its format is version {found}, and this release reads {readable}")
