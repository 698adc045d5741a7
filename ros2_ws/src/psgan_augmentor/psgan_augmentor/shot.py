"""One frame on its way through the augmentor."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from depth_ped_detector.geometry.camera import Intrinsics
from depth_ped_detector.geometry.pose import Pose

Label = dict[str, Any]  # a COCO annotation, without its ids
PERSON = 1
# Values of `labelled_by`.
DEPTH_DETECTOR, COLOUR_NETWORK, HINDSIGHT, CORRECTION = "depth_detector", "colour_network", "hindsight", "correction"


@dataclass(frozen=True, eq=False)
class Shot:
    picture: np.ndarray | None  # BGR or grey, 8 or 16 bits
    depth: np.ndarray | None = None  # millimetres, on the same pixels
    camera: Intrinsics | None = None
    labels: list[Label] | None = None  # None where nobody has said who is in it
    walkable: np.ndarray | None = None
    places: np.ndarray | None = None  # where people stand in this sequence: see `places_of`
    mount: Pose | None = None  # over the floor, where this sequence's frames agree on one
    record: dict[str, Any] = field(default_factory=dict)  # for COCO's image entry: sequence, stamp and so on
    split: str = "train"
    key: tuple[int, ...] = ()  # input, frame and copy: they name its files and seed its people

    @property
    def shape(self) -> tuple[int, int]:
        image = self.depth if self.picture is None else self.picture
        assert image is not None
        return image.shape[0], image.shape[1]


def white_level(picture: np.ndarray) -> float:
    """Infrared images use little of their 16 bits, apart from glints."""
    return 255.0 if picture.dtype == np.uint8 else max(float(np.percentile(picture[::4, ::4], 99)), 1.0)


def eight_bits(picture: np.ndarray) -> np.ndarray:
    if picture.dtype == np.uint8:
        return picture
    return (picture * np.float32(255 / white_level(picture))).clip(0, 255).astype(np.uint8)
