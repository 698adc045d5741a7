"""The report's two files."""

import json
from pathlib import Path

from ..errors import InputError
from ..files import check_replaceable, replacing
from .page import GENERATOR, render_page
from .review import VERSION_KEY, Review

PAGE, FIGURES = "index.html", "report.json"
_MARKS = {PAGE: f'content="{GENERATOR}"', FIGURES: f'"{VERSION_KEY}"'}


def prepare_folder(folder: Path) -> None:
    """Before the work, so that a bad path costs no time."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder")
    for name in _MARKS:
        check_replaceable(folder / name, "report", _is_own)
    folder.mkdir(parents=True, exist_ok=True)


def _is_own(path: Path) -> bool:
    with path.open("rb") as file:
        return _MARKS[path.name].encode() in file.read(256)


def write_folder(folder: Path, review: Review) -> None:
    for name, text in ((PAGE, render_page(review)), (FIGURES, json.dumps(review.figures, indent=1))):
        with replacing(folder / name) as draft:
            draft.write_text(text, "utf-8")
