"""From a site's labelled frames to its model: settle what they teach, add people, and adapt."""

import math
import tempfile
from collections.abc import Sequence
from pathlib import Path

from depth_ped_detector.console import progress
from depth_ped_detector.detect.model import Model
from depth_ped_detector.io.datasets import DepthDataset
from psgan_augmentor.inputs.splits import with_splits
from psgan_augmentor.job import Job
from psgan_augmentor.settings import Settings

from ..devices import Device
from ..labelling.settling import settle
from .adaptation import EPOCHS, adapt_detector

_AUGMENTED_FRAMES, _MOST_COPIES = 360, 20


def adapt_to_site(
    base: Model, datasets: Sequence[DepthDataset], seed: int, device: Device, epochs: float = EPOCHS
) -> Model:
    with tempfile.TemporaryDirectory() as scratch:
        frames = min(epochs / EPOCHS, 1) * _AUGMENTED_FRAMES
        augmented = with_people([settle(dataset, base) for dataset in datasets], frames, seed, Path(scratch))
        return adapt_detector(base, augmented, seed, device, epochs)


def with_people(datasets: Sequence[DepthDataset], frames: float, seed: int, folder: Path) -> list[DepthDataset]:
    """About this many frames, as a `train` and a `val` set."""
    copies = min(math.ceil(frames / max(sum(map(len, datasets)), 1)), _MOST_COPIES)
    job = Job(datasets, folder, Settings(copies=copies, seed=seed))
    for _ in progress(job.run(), "Adding people", job.total):
        pass
    return [DepthDataset(path) for path in with_splits([folder])]
