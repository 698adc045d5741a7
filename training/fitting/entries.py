"""The frames that training draws on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from depth_ped_detector.io.datasets import DepthDataset

from .. import holdout

Items = TypeVar("Items", np.ndarray, list)


@dataclass(frozen=True)
class Entry:
    """One frame of a data set. Each `variant` above 0 is a differently jittered copy."""

    dataset: DepthDataset
    recorded: bool
    complete: bool  # whether even far people are labelled
    variant: int = 0
    damaged: bool = False  # whether readings are taken out of the copy
    teaches: bool = True  # when a model is adapted; otherwise the frame only holds it to its old answers


def _entries(dataset: DepthDataset) -> list[Entry]:
    entries: dict[int, Entry] = {}
    for indices in dataset.sequences():
        images = [dataset.images[index] for index in indices]
        simulated = all(image.get("simulated") for image in images)
        complete = all(person.get("synthetic") for image in images for person in dataset.people[image["id"]])
        entries |= {index: Entry(dataset.only(index), not simulated, complete) for index in indices}
    return [entries[index] for index in range(len(dataset))]


def load_entries(datasets: Sequence[DepthDataset]) -> list[Entry]:
    return [entry for dataset in datasets for entry in _entries(dataset)]


def split_entries(datasets: Sequence[DepthDataset]) -> tuple[list[Entry], list[Entry]]:
    """Frames to fit on, and frames to set thresholds and calibrate on."""
    fitting, held_out = list[Entry](), list[Entry]()
    for dataset, held in zip(datasets, holdout.held_out_of_each(datasets), strict=True):
        for index, entry in enumerate(_entries(dataset)):
            (held_out if index in held else fitting).append(entry)
    return fitting, held_out


def at_most(count: int, items: Items, rng: np.random.Generator) -> Items:
    """In their own order."""
    rows = np.sort(rng.permutation(len(items))[:count])
    return items[rows] if isinstance(items, np.ndarray) else [items[row] for row in rows]


def copies_of(entry: Entry, count: int, first: int = 0) -> list[Entry]:
    """About half of them are damaged, and about half mirrored."""
    number = entry.dataset.images[0]["id"]
    shift = number % 2 if isinstance(number, int) else 0
    variants = range(first, first + count)
    return [replace(entry, variant=variant, damaged=(variant + variant // 2 + shift) % 2 == 1) for variant in variants]
