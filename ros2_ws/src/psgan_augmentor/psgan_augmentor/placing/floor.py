"""Places people by depth: on floor that is seen to be free, and on the seats and beds that are there."""

from dataclasses import replace

import cv2
import numpy as np

from depth_ped_detector.geometry.camera import Intrinsics
from depth_ped_detector.geometry.pose import Pose

from ..render.bodies import CHILD_BELOW_M
from .figures import Person, Placement, Spot, seat_height
from .mounts import sampled_points

NEAREST_M, FARTHEST_M = 0.8, 7.5
_CLEARANCE_M, _TRUNK_M, _HEADROOM_M = 0.07, 0.17, 2.0
_CELL_M, _CELLS, _BEHIND_M = 0.05, 240, 3.0  # a camera that looks down sees floor behind itself
_UNSEEN_SHARE = 0.3  # of the tries go to floor that may be out of view, or too dark or shiny to measure
_SNUG_M = 0.33  # from a body's middle to a wall that it stands against
_LOWEST_SEAT_M, _HIGHEST_SEAT_M, _SEAT_CELLS, _SEAT_UNEVENNESS_M = 0.28, 0.75, 5, 0.1
_DANGLING_M, _SINKING_M, _SUNK_SHARE = 0.2, 0.08, 0.04
_BED_SHARE, _SUPPORTED_SHARE = 0.5, 0.7


class FloorSite:
    def __init__(
        self,
        depth: np.ndarray,
        camera: Intrinsics,
        mount: Pose,
        walkable: np.ndarray | None,
        against_walls: float,
        is_guessed: bool = False,
    ) -> None:
        """Where the floor `is_guessed`, people stand only where their feet are out of view."""
        self._depth, self._camera, self._mount = depth, camera, mount
        self._against_walls, self.is_guessed = against_walls, is_guessed
        rows, columns, points = sampled_points(depth, camera)
        metres, points = points[:, 2], mount.apply(points)
        tolerance = 0.04 + 0.015 * metres
        # Whatever is above or below a limb counts: nobody stands through a table's top.
        obstacles = points[(points[:, 2] > 1.5 * tolerance) & (points[:, 2] < _HEADROOM_M)]
        counts = np.bincount(_cells(obstacles), minlength=_CELLS**2).reshape(_CELLS, _CELLS)
        free = (counts < 2).view(np.uint8)  # one may be a flying pixel
        self._clearance = cv2.distanceTransform(free, cv2.DIST_L2, 3).ravel() * _CELL_M
        self._tops = np.zeros(_CELLS**2, np.float32)
        np.maximum.at(self._tops, _cells(obstacles), obstacles[:, 2])

        is_usable = (metres > NEAREST_M) & (metres < FARTHEST_M) & (not is_guessed)
        is_usable &= True if walkable is None else walkable[rows, columns]
        is_floor = is_usable & (np.abs(points[:, 2]) < tolerance) & self._has_room(points)
        self._floor = points[is_floor, :2]
        # Far floor has few pixels, and would otherwise stay empty.
        self._shares = np.cumsum(metres[is_floor] ** 2)
        self._unseen = self._open_places() if walkable is None else self._floor[:0]
        self._snug = self._floor[self._clearance[_cells(self._floor)] < _SNUG_M]
        self._seats = points[is_usable & self._is_seat(points)]

    def _has_room(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(self._clearance[_cells(points)] > _TRUNK_M + _CLEARANCE_M)

    def _is_seat(self, points: np.ndarray) -> np.ndarray:
        """On a level surface at a seat's height, which is wide enough and has nothing on it."""
        tops, around = self._tops.reshape(_CELLS, _CELLS), (_SEAT_CELLS, _SEAT_CELLS)
        highest = cv2.dilate(tops, np.ones((3, 3), np.uint8))
        is_level = (tops > _LOWEST_SEAT_M) & (highest - tops < _SEAT_UNEVENNESS_M) & (highest < _HIGHEST_SEAT_M)
        is_wide = cv2.blur(is_level.astype(np.float32), around) > 0.5
        cells = _cells(points)
        return np.asarray((is_level & is_wide).ravel()[cells] & (self._tops[cells] - points[:, 2] < _CELL_M))

    def _open_places(self) -> np.ndarray:
        """Where the camera sees through a chest's height to something behind, whether or not it sees floor."""
        rows, columns = np.nonzero(np.ones((_CELLS // 2, _CELLS // 2), bool))
        across = (columns * 2 - _CELLS / 2) * _CELL_M
        chests = np.column_stack([rows * 2 * _CELL_M - _BEHIND_M, across, np.full(len(rows), 1.1)])
        points = self._mount.inverse().apply(chests)
        in_range = (points[:, 2] > NEAREST_M) & (points[:, 2] < 0.7 * FARTHEST_M)
        chests, points = chests[in_range], points[in_range]
        u, v = self._camera.project(points).round().astype(int).T
        height, width = self._depth.shape
        behind = self._depth[v.clip(0, height - 1), u.clip(0, width - 1)] > 1000 * points[:, 2]
        return np.asarray(chests[behind & (u >= 0) & (u < width) & self._has_room(chests), :2])

    def propose(self, person: Person, rng: np.random.Generator) -> Spot | None:
        is_lying = person.posture == "lying"
        if person.posture == "sitting" or (is_lying and len(self._seats) and rng.random() < _BED_SHARE):
            return self._propose_seat(person, rng)
        if len(self._snug) and rng.random() < self._against_walls:
            return Spot(self._camera, self._mount, self._snug[rng.integers(len(self._snug))], is_snug=True)
        if len(self._unseen) and (rng.random() < _UNSEEN_SHARE or not len(self._floor)):
            position, seen = self._unseen[rng.integers(len(self._unseen))], False
        elif len(self._floor):
            position, seen = self._floor[np.searchsorted(self._shares, rng.random() * self._shares[-1])], True
        else:
            return None
        return Spot(self._camera, self._mount, position + rng.normal(0, 0.03, 2), seen)

    def _propose_seat(self, person: Person, rng: np.random.Generator) -> Spot | None:
        if not len(self._seats):
            return None
        *position, height = self._seats[rng.integers(len(self._seats))]
        spot = Spot(self._camera, self._mount, np.array(position), lift=height - _SINKING_M / 2)
        if person.posture == "lying":
            return spot
        lift = height - seat_height(person.body)
        is_child = person.body.stature < CHILD_BELOW_M
        return replace(spot, lift=lift) if -_SINKING_M < lift < _DANGLING_M * (1 + is_child) else None

    def accepts(self, placement: Placement) -> bool:
        points, spot = placement.on_floor.apply(placement.outline), placement.spot
        cells = _cells(points)
        if spot.lift:
            fits = self._rests(points[:, 2], self._tops[cells], placement)
        else:
            fits = self._clearance[cells].min() > (0 if spot.is_snug else _CLEARANCE_M)
        if self.is_guessed and (placement.pixels[points[:, 2] < _DANGLING_M, 1] < len(self._depth)).any():
            return False
        return fits and self._is_in_sight(placement)

    def _rests(self, heights: np.ndarray, tops: np.ndarray, placement: Placement) -> bool:
        """On top of the furniture, and not inside it."""
        is_supported = np.mean(np.abs(tops - placement.spot.lift) < 2 * _SINKING_M) > _SUPPORTED_SHARE
        is_sunk = np.mean(heights < tops - _SINKING_M) > _SUNK_SHARE
        return not is_sunk and bool(is_supported or placement.person.posture == "sitting")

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
    """Indices into a map of the floor around the camera."""
    x, y = (points[:, :2] / _CELL_M + (_BEHIND_M / _CELL_M, _CELLS / 2)).clip(0, _CELLS - 1).astype(int).T
    return np.asarray(x * _CELLS + y)
