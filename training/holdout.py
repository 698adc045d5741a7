"""Which frames are kept out of fitting, to set thresholds and calibrate on."""

from collections.abc import Sequence

from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.io.exports import TRAIN, VALIDATION
from psgan_augmentor.inputs.splits import validation_starts

SHARE = 0.1


def held_out_of_each(datasets: Sequence[DepthDataset]) -> list[set[int]]:
    """Where both splits are given, `val` is held out whole and `train` not at all."""
    splits = [dataset.split for dataset in datasets]
    given = {TRAIN: False, VALIDATION: True} if TRAIN in splits and VALIDATION in splits else {}
    return [
        set(range(len(dataset) * given[split])) if split in given else held_out(dataset)
        for dataset, split in zip(datasets, splits, strict=True)
    ]


def held_out(dataset: DepthDataset) -> set[int]:
    """Indices of frames."""
    sequences = dataset.sequences()
    starts = validation_starts([len(sequence) for sequence in sequences], SHARE)
    return {index for sequence, start in zip(sequences, starts, strict=True) for index in sequence[start:]}
