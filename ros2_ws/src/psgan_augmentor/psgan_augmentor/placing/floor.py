"""Places people by depth: on floor that is seen to be free."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from depth_ped_detector.geometry.camera import Intrinsics
from depth_ped_detector.geometry.floor import fit_floor
from depth_ped_detector.geometry.pose import Pose
from depth_ped_detector.sensing.frame import Frame

from .figures import Placement, Spot

NEAREST_M, FARTHEST_M = 0.8, 7.5
_SAMPLES_ACROSS = 96
_CLEARANCE_M, _TRUNK_M, _HEADROOM_M = 0.07, 0.17, 2.0
_CELL_M, _CELLS = 0.05, 240
_UNSEEN_SHARE = 0.3  # of the tries go to floor that may be out of view, or too dark or shiny to measure
MOUNT_FRAMES = 24


def _same_mount(a: Pose, b: Pose) -> bool:
    return bool(abs(a.translation[2] - b.translation[2]) < 0.08 and a.rotation[2] @ b.rotation[2] > math.cos(0.04))


def steady_mount(frames: Iterable[Frame]) -> Pose | None:
    """The mount that most of these frames agree on. It serves where the floor is hidden; a hand has none."""
    fits = [fit for frame in frames if (fit := fit_floor(frame.depth, frame.camera))]
    votes = [sum(_same_mount(fit, other) for other in fits) for fit in fits]
    return fits[int(np.argmax(votes))] if fits and max(votes) >= max(0.7 * len(fits), 3) else None


class FloorSite:
    def __init__(self, depth: np.ndarray, camera: Intrinsics, mount: Pose, walkable: np.ndarray | None) -> None:
        self._depth, self._camera, self._mount = depth, camera, mount
        step = max(depth.shape[1] // _SAMPLES_ACROSS, 1)
        rows, columns = (axis * step for axis in np.nonzero(depth[::step, ::step]))
        metres = depth[rows, columns] / 1000
        points = mount.apply(camera.unproject(columns, rows, metres))
        tolerance = 0.04 + 0.015 * metres
        # Whatever is above or below a limb counts: nobody stands through a table's top.
        obstacles = points[(points[:, 2] > 1.5 * tolerance) & (points[:, 2] < _HEADROOM_M)]
        counts = np.bincount(_cells(obstacles), minlength=_CELLS**2).reshape(_CELLS, _CELLS)
        free = (counts < 2).view(np.uint8)  # one may be a flying pixel
        self._clearance = cv2.distanceTransform(free, cv2.DIST_L2, 3).ravel() * _CELL_M

        is_floor = (np.abs(points[:, 2]) < tolerance) & (metres > NEAREST_M) & (metres < FARTHEST_M)
        is_floor &= self._has_room(points) & (True if walkable is None else walkable[rows, columns])
        self._floor = points[is_floor, :2]
        # Far floor has few pixels, and would otherwise stay empty.
        self._shares = np.cumsum(metres[is_floor] ** 2)
        self._unseen = self._open_places() if walkable is None else self._floor[:0]

    def _has_room(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(self._clearance[_cells(points)] > _TRUNK_M + _CLEARANCE_M)

    def _open_places(self) -> np.ndarray:
        """Where the camera sees through a chest's height to something behind, whether or not it sees floor."""
        rows, columns = np.nonzero(np.ones((_CELLS // 2, _CELLS // 2), bool))
        chests = np.column_stack([rows * 2 * _CELL_M, (columns * 2 - _CELLS / 2) * _CELL_M, np.full(len(rows), 1.1)])
        points = self._mount.inverse().apply(chests)
        in_range = (points[:, 2] > NEAREST_M) & (points[:, 2] < 0.7 * FARTHEST_M)
        chests, points = chests[in_range], points[in_range]
        u, v = self._camera.project(points).round().astype(int).T
        height, width = self._depth.shape
        behind = self._depth[v.clip(0, height - 1), u.clip(0, width - 1)] > 1000 * points[:, 2]
        return np.asarray(chests[behind & (u >= 0) & (u < width) & self._has_room(chests), :2])

    def propose(self, rng: np.random.Generator) -> Spot | None:
        if len(self._unseen) and (rng.random() < _UNSEEN_SHARE or not len(self._floor)):
            position, seen = self._unseen[rng.integers(len(self._unseen))], False
        elif len(self._floor):
            position, seen = self._floor[np.searchsorted(self._shares, rng.random() * self._shares[-1])], True
        else:
            return None
        return Spot(self._camera, self._mount, position + rng.normal(0, 0.03, 2), seen)

    def accepts(self, placement: Placement) -> bool:
        clearance = self._clearance[_cells(placement.on_floor.apply(placement.outline))]
        return clearance.min() > _CLEARANCE_M and self._is_in_sight(placement)

    def _is_in_sight(self, placement: Placement) -> bool:
        pixels = placement.pixels.round().astype(int)
        in_view = ((pixels >= 0) & (pixels < self._depth.shape[::-1])).all(1)
        readings = self._depth[pixels[in_view, 1], pixels[in_view, 0]] / 1000
        hidden = np.count_nonzero((readings > 0) & (readings < placement.points[in_view, 2] - 0.1))
        if placement.spot.seen:
            return bool(hidden < 0.45 * len(readings))
        # Where the floor itself isn't seen, only a clear line of sight shows that the place is free.
        return bool(hidden == 0 and np.count_nonzero(readings) > 0.5 * len(readings))


def _cells(points: np.ndarray) -> np.ndarray:
    """Indices into a map of the floor ahead of the camera."""
    x, y = (points[:, :2] / _CELL_M + (0, _CELLS / 2)).clip(0, _CELLS - 1).astype(int).T
    return np.asarray(x * _CELLS + y)
