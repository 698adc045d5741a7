"""The simple rival of a generator: real people, cut out and pasted."""

from collections.abc import Sequence

import cv2
import numpy as np

from depth_ped_detector.io.datasets import DepthDataset
from psgan_augmentor.painting.cutouts import Cutout, resized

from ..gan.people import mask_of, whole_people, with_pictures
from ..gan.presets import PRESETS


class Paster:
    """It has the very people that the shipped generator's recipe takes from these data sets."""

    def __init__(self, datasets: Sequence[DepthDataset]) -> None:
        self._people = []
        for person, picture in with_pictures(whole_people(datasets, PRESETS["styled"].shortest_source, True)):
            left, top, width, height = cv2.boundingRect(mask := mask_of(person, picture))
            self._people.append(np.dstack([picture, mask * 255])[top : top + height, left : left + width].copy())

    def paint(self, image: np.ndarray, people: Sequence[Cutout], rng: np.random.Generator) -> list[Cutout]:
        return [self._in_place_of(person, rng) for person in people]

    def _in_place_of(self, person: Cutout, rng: np.random.Generator) -> Cutout:
        (left, top, room, height), source = person.box, self._people[rng.integers(len(self._people))]
        width = max(round(source.shape[1] * height / len(source)), 1)
        pixels = resized(source, width, height)[:, :: rng.choice([-1, 1])]
        alpha = cv2.GaussianBlur(pixels[..., 3] / np.float32(255), (3, 3), 0.6)
        return Cutout(left + (room - width) // 2, top, alpha, np.ascontiguousarray(pixels[..., :3]))
