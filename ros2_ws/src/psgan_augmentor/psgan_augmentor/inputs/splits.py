"""Splits by time or by recording. Neighbouring frames look alike, so a split by frame would flatter a model."""

from collections.abc import Sequence
from pathlib import Path

from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.io.exports import TRAIN, VALIDATION, find_lists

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
    """The paths, with each data set's folder replaced by the lists of its splits."""
    return [part for path in paths for part in find_lists(path) or [path]]


def kept_splits(datasets: Sequence[DepthDataset]) -> list[str]:
    """Each set's split, or "" where it is to be divided: so is one that is merely called `train`, with no `val`."""
    has_validation = any(dataset.split == VALIDATION for dataset in datasets)
    return [each.split if each.split != TRAIN or has_validation or each.states_split else "" for each in datasets]
