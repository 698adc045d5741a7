"""Cuts a patch around each person, at the scale that the generator trains on."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from depth_ped_detector.console import progress, say
from depth_ped_detector.io.datasets import DepthDataset
from psgan_augmentor.painting.architecture import WIDEST, Architecture
from psgan_augmentor.painting.cutouts import surroundings

from .people import Person, mask_of, whole_people, with_pictures
from .presets import Recipe

MARGIN = 1.125  # room to shift and warp
FEWEST_PEOPLE = 200
MAX_BYTES = 4 * 2**30
PHOTO, PLATE, REGION = slice(0, 3), slice(3, 6), slice(6, 7)
_RIM = np.ones((7, 7), np.uint8)


@dataclass(frozen=True, eq=False)
class Patches:
    pixels: np.ndarray  # (N, height, width, 7) bytes: PHOTO, the PLATE behind the person, and their REGION
    weights: np.ndarray  # how often to draw each
    fingerprint: str  # of who they are; the pixels would change with OpenCV's version


def cut_patches(datasets: Sequence[DepthDataset], recipe: Recipe) -> Patches:
    shape, rng = recipe.generator, np.random.default_rng(recipe.seed)
    people = whole_people(datasets, recipe.shortest_source, shape.guided)
    if len(people) < FEWEST_PEOPLE:
        say(
            f"warning: {len(people)} people are far too few to train on, and the generator can only repeat them. "
            f"Give it {FEWEST_PEOPLE} at the very least, or use the shipped one"
        )
    height, width = round(shape.height * MARGIN), round(shape.width * MARGIN)
    if len(people) > (room := MAX_BYTES // (height * width * REGION.stop)):
        say(f"using a random {room} of them, which fill the limit of {MAX_BYTES >> 30} GB")
        people = [people[index] for index in np.sort(rng.choice(len(people), room, replace=False))]
    pixels = np.empty((len(people), height, width, REGION.stop), np.uint8)
    for index, (person, picture) in enumerate(progress(with_pictures(people), "Cutting patches", len(people))):
        pixels[index] = _cut(person, picture, shape, (width, height), rng)
    # A large data set of one kind of people shouldn't drown a small one.
    sizes = Counter(person.dataset for person in people)
    names = [(person.dataset.images[person.image]["file_name"], person.label["bbox"]) for person in people]
    fingerprint = hashlib.sha256(json.dumps(names).encode()).hexdigest()[:16]
    return Patches(pixels, np.array([sizes[person.dataset] ** -0.5 for person in people]), fingerprint)


def _cut(
    person: Person, picture: np.ndarray, shape: Architecture, size: tuple[int, int], rng: np.random.Generator
) -> np.ndarray:
    box = left, top, width, height = person.label["bbox"]
    wanted = rng.uniform(shape.shortest, shape.tallest) if height > shape.tallest else max(height, shape.shortest)
    zoom = min(wanted / height, WIDEST * shape.width / width)
    if shape.guided:
        mask = mask_of(person, picture)
    else:
        mask = np.zeros(picture.shape[:2], np.uint8)
        mask[round(top) : round(top + height), round(left) : round(left + width)] = 1
    photo, region = (surroundings(image, box, zoom, *size) for image in (picture, mask * 255))
    if not shape.guided:
        return np.dstack([photo, photo, region])
    # Masks are never exact. A rim of the real person around a painted one would give the painting away.
    plate = cv2.inpaint(photo, cv2.dilate(region, _RIM), 2, cv2.INPAINT_TELEA)
    smooth = cv2.GaussianBlur(region.astype(np.float32), (0, 0), 1.0)
    return np.dstack([photo, plate, ((smooth - 150) * 2.2 + 128).clip(0, 255).astype(np.uint8)])
