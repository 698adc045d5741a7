"""Places people without depth: on a walkable area, or beside the people who are there already."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from depth_ped_detector.geometry.camera import Intrinsics
from depth_ped_detector.geometry.pose import Pose

from ..shot import PERSON, Label
from .figures import ADULT_M, Person, Placement, Spot

_USUAL_VIEW = math.radians(60)  # across the picture; it shapes perspective, and sizes only under a given mount
_USUAL_HEIGHT_M = 1.45
_WALKABLE_SHARE = 0.9  # of the ground around the feet


def places_of(labels: Sequence[Label], image_height: float | None) -> np.ndarray:
    """(N, 3): the feet's column and row, and the height in pixels, of the real people who stand in full view."""
    real = [p for p in labels if not (p["iscrowd"] or p.get("synthetic")) and p.get("visibility", 1) > 0.5]
    left, top, width, height = np.reshape([person["bbox"] for person in real], (-1, 4)).T
    whole = (top > 1) & (top + height < float(image_height or np.inf) - 2) & (height > 1.8 * width)
    return np.column_stack([left + width / 2, top + height, height])[whole]


def usual_camera(shape: tuple[int, int]) -> Intrinsics:
    focal = max(shape) / 2 / math.tan(_USUAL_VIEW / 2)
    return Intrinsics(focal, focal, (shape[1] - 1) / 2, (shape[0] - 1) / 2)


def _level(camera: Intrinsics, horizon: float) -> Intrinsics:
    return Intrinsics(camera.fx, camera.fy, camera.cx, horizon)


def _spot_at(camera: Intrinsics, mount: Pose, column: float, row: float) -> Spot | None:
    ray = mount.rotation @ camera.unproject(np.array(column), np.array(row), np.array(1.0))
    return Spot(camera, mount, ray[:2] * mount.translation[2] / -ray[2]) if ray[2] < -1e-3 else None


class GroundSite:
    """A flat walkable area. Without a known mount, it is taken to reach up to the horizon."""

    def __init__(self, camera: Intrinsics, mount: Pose | None, walkable: np.ndarray) -> None:
        self._walkable = walkable
        self._rows, self._columns = (axis * 4 for axis in np.nonzero(self._walkable[::4, ::4]))
        if mount is None and len(self._rows):
            camera = _level(camera, np.quantile(self._rows, 0.002) - 0.025 * len(walkable))
        self._camera, self._mount = camera, mount or Pose.from_mount(_USUAL_HEIGHT_M, 0)

    def propose(self, person: Person, rng: np.random.Generator) -> Spot | None:
        if not len(self._rows):
            return None
        # The higher of two picks, since near ground has most of the pixels and little of the room.
        pick = rng.integers(len(self._rows), size=2).min()
        return _spot_at(self._camera, self._mount, self._columns[pick], self._rows[pick])

    def accepts(self, placement: Placement) -> bool:
        return _stands_on(self._walkable, placement)


def _stands_on(walkable: np.ndarray, placement: Placement) -> bool:
    left, top, width, height = placement.box
    ground = walkable[max(top + height - height // 12 - 1, 0) : top + height + 1, max(left, 0) : left + width]
    return bool(ground.size and ground.mean() >= _WALKABLE_SHARE)


class CompanySite:
    """Near where real people stand, at the size that they have there."""

    def __init__(self, places: np.ndarray, camera: Intrinsics, walkable: np.ndarray | None) -> None:
        self._places, self._camera, self._walkable = places, camera, walkable
        # On flat ground, a person's height in pixels grows in step with their feet's row.
        self._growth = 1.0
        if len(places) >= 5 and np.ptp(places[:, 1]) > 0.2 * np.median(places[:, 2]):
            across, up = cv2.fitLine(places[:, 1:].astype(np.float32), cv2.DIST_HUBER, 0, 0.01, 0.01)[:2, 0]
            self._growth = float(np.clip(up / (across or 1e-6), 0.15, 2.5))

    def propose(self, person: Person, rng: np.random.Generator) -> Spot | None:
        column, row, height = self._places[rng.integers(len(self._places))]
        horizon, mount = row - height / self._growth, Pose.from_mount(ADULT_M / self._growth, 0)
        column, row = column + height * rng.normal(0, 0.6), row + height * rng.normal(0.03, 0.07)
        return _spot_at(_level(self._camera, horizon), mount, column, row)

    def accepts(self, placement: Placement) -> bool:
        return self._walkable is None or _stands_on(self._walkable, placement)


def people_in(labels: Sequence[Label]) -> list[Label]:
    return [label for label in labels if label["category_id"] == PERSON]
