"""Which frames are kept out of fitting, to set thresholds and calibrate on."""

from collections import defaultdict

from depth_ped_detector.io.datasets import DepthDataset

SHARE = 0.1
_MANY_SEQUENCES = 5


def sequences(dataset: DepthDataset) -> list[list[int]]:
    """The indices of each sequence's frames."""
    found = defaultdict(list)
    for index, image in enumerate(dataset.images):
        found[image.get("sequence", "")].append(index)
    return list(found.values())


def held_out(dataset: DepthDataset) -> set[int]:
    """Whole sequences where there are many, and otherwise the end of each."""
    groups = sequences(dataset)
    if len(groups) >= _MANY_SEQUENCES:
        return {index for group in groups[-max(round(SHARE * len(groups)), 1) :] for index in group}
    return {index for group in groups for index in group[len(group) - round(SHARE * len(group)) :]}
