"""Splits by time or by recording. Neighbouring frames look alike, so a split by frame would flatter a model."""

from collections.abc import Sequence
from pathlib import Path

from depth_ped_detector.io.datasets import is_dataset

TRAIN, VALIDATION = "train", "val"
_MANY_SEQUENCES = 5


def validation_starts(lengths: Sequence[int], share: float) -> list[int]:
    """Each sequence's first validation frame: whole sequences where there are many, or else the end of each."""
    if len(lengths) < _MANY_SEQUENCES:
        return [length - _some(length, share) for length in lengths]
    kept = len(lengths) - _some(len(lengths), share)
    return [length if index < kept else 0 for index, length in enumerate(lengths)]


def _some(count: int, share: float) -> int:
    return min(max(round(share * count), 1), max(count - 1, 0)) if share else 0


def with_splits(paths: Sequence[Path]) -> list[Path]:
    """The paths, with each folder that the augmentor wrote replaced by its splits."""
    found = []
    for path in paths:
        splits = [path / name for name in (TRAIN, VALIDATION) if is_dataset(path / name)]
        found += splits if splits and not is_dataset(path) else [path]
    return found
