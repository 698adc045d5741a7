"""Keeps a recording's labels between commands, since they take minutes to make and may have been corrected."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from depth_ped_detector.console import say
from depth_ped_detector.errors import InputError
from depth_ped_detector.io.datasets import DepthDataset, is_dataset
from psgan_augmentor.shot import CORRECTION

from ..arguments import open_datasets
from .settings import LabelSettings


def open_or_label(
    paths: Sequence[Path], store: Path, settings: LabelSettings, needs_colour: bool, left_out: tuple[str, ...] = ()
) -> list[DepthDataset]:
    """Data sets as they are, and recordings as labelled sets under `store`."""
    if missing := [path for path in paths if not path.exists()]:
        raise InputError(f"{missing[0]} does not exist")
    if (given := settings.given()) and all(map(is_dataset, paths)):
        raise InputError(f"--{next(iter(given)).replace('_', '-')} applies to recordings, not to data sets")
    datasets = []
    for path in paths:
        if is_dataset(path):
            datasets += open_datasets([path], left_out)
            continue
        folder = store / f"{path.resolve().name}-{_digest(path, settings)}"
        if folder.exists():
            datasets.append(dataset := DepthDataset(folder))
            corrected = sum(image.get("labelled_by") == CORRECTION for image in dataset.images)
            say(f"using the labels in {folder}: {len(dataset)} frames, of which {corrected} are corrected")
        else:
            from .job import label_recordings  # which takes seconds, and a data set has no need of it

            datasets.append(label_recordings([path], folder, settings, needs_colour))
    return datasets


def _digest(path: Path, settings: LabelSettings) -> str:
    """Of the files' names, sizes and times, and of the options that were given."""
    files = [file for file in ([path] if path.is_file() else sorted(path.rglob("*"))) if file.is_file()]
    stats = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256(repr((stats, settings.given())).encode()).hexdigest()[:8]
