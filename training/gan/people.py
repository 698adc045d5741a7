"""Picks the people that a generator can learn from: large enough, whole and in the clear."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import cv2
import numpy as np

from depth_ped_detector.console import say
from depth_ped_detector.errors import InputError
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.io.photographs import is_too_large
from psgan_augmentor import masks
from psgan_augmentor.shot import eight_bits

from ..evaluation.matching import corners, overlaps

NARROWEST_PX = 25
_MIN_VISIBLE = 0.8

Label = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Person:
    dataset: DepthDataset
    image: int  # an index
    label: Label


def _fault(label: Label, others: list[Label], image: Label, shortest: int, needs_mask: bool) -> str | None:
    left, top, width, height = label["bbox"]
    if label["iscrowd"] or label.get("synthetic"):
        return "ignore regions or synthetic"
    if height < shortest or width < NARROWEST_PX:
        return f"under {NARROWEST_PX}x{shortest} px"
    if is_too_large(image.get("height", 0), image.get("width", 0)):
        return "in a photograph past the size limit"
    right, bottom = (float(image.get(side, np.inf)) for side in ("width", "height"))
    if min(left, top, right - left - width, bottom - top - height) < 1:
        return "cut off"
    # Whoever stands lower in the picture is nearer.
    nearer = corners([other["bbox"] for other in others if other["bbox"][1] + other["bbox"][3] > top + height])
    covered = overlaps(corners([label["bbox"]]), nearer, crowd=True).sum()
    if label.get("visibility", 1 - covered) < _MIN_VISIBLE:
        return "hidden"
    if width > height:
        return "not upright"
    return "without a mask" if needs_mask and not label.get("segmentation") else None


def whole_people(datasets: Sequence[DepthDataset], shortest: int, needs_mask: bool = False) -> list[Person]:
    kept, faults = [], Counter[str]()
    for dataset in datasets:
        for index, image in enumerate(dataset.images):
            labels = dataset.people[image["id"]]
            for label in labels:
                if fault := _fault(label, labels, image, shortest, needs_mask):
                    faults[fault] += 1
                else:
                    kept.append(Person(dataset, index, label))
    reasons = ", ".join(f"{count} {fault}" for fault, count in faults.most_common()) or "none"
    summary = f"kept {len(kept)} of {len(kept) + faults.total()} people; left out: {reasons}"
    if not kept:
        raise InputError(summary + ("; --preset compact needs no masks" if "without a mask" in faults else ""))
    say(summary)
    return kept


def with_pictures(people: Iterable[Person]) -> Iterator[tuple[Person, np.ndarray]]:
    for (dataset, index), group in groupby(people, lambda person: (person.dataset, person.image)):
        picture = eight_bits(dataset.picture(index, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH))
        yield from ((person, picture) for person in group)


def mask_of(person: Person, picture: np.ndarray) -> np.ndarray:
    mask = masks.decode(person.label, picture.shape)
    if mask is None or not mask.any():
        raise InputError(f"annotation {person.label.get('id')} of {person.dataset.file} has an empty mask")
    return mask
