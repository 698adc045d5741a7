"""Which frames are kept out of fitting, to set thresholds and calibrate on."""

from depth_ped_detector.io.datasets import DepthDataset
from psgan_augmentor.inputs.splits import VALIDATION, validation_starts

SHARE = 0.1


def held_out(dataset: DepthDataset) -> set[int]:
    """Indices of frames. A data set that is one split of a pair is held out whole, or not at all."""
    if split := dataset.coco.get("info", {}).get("split"):
        return set(range(len(dataset))) if split == VALIDATION else set()
    sequences = dataset.sequences()
    starts = validation_starts([len(sequence) for sequence in sequences], SHARE)
    return {index for sequence, start in zip(sequences, starts, strict=True) for index in sequence[start:]}
