"""Places people by depth: on floor that is seen to be free."""

import math

import numpy as np

from depth_ped_detector.camera import Intrinsics, Pose

from .figures import Placement, Spot

NEAREST_M, FARTHEST_M = 0.8, 7.5
_SAMPLES_ACROSS = 96
_CLEARANCE_M = 0.15
_UNDER_THE_CAMERA_SHARE = 0.2  # of the tries: near people, whose feet are below the frame


class FloorSite:
    def __init__(self, depth: np.ndarray, camera: Intrinsics, mount: Pose, walkable: np.ndarray | None) -> None:
        self._depth, self._camera, self._mount = depth, camera, mount
        step = max(depth.shape[1] // _SAMPLES_ACROSS, 1)
        rows, columns = (axis * step for axis in np.nonzero(depth[::step, ::step]))
        metres = depth[rows, columns] / 1000
        points = mount.apply(camera.unproject(columns, rows, metres))
        tolerance = 0.04 + 0.015 * metres
        self._obstacles = points[points[:, 2] > 1.5 * tolerance]
        is_floor = (np.abs(points[:, 2]) < tolerance) & (metres > NEAREST_M) & (metres < FARTHEST_M)
        self._restricted = walkable is not None
        if walkable is not None:
            is_floor &= walkable[rows, columns]
        self._floor = points[is_floor, :2]
        # Far floor has few pixels, and would otherwise stay empty.
        self._shares = np.cumsum(metres[is_floor] ** 2)

    def propose(self, rng: np.random.Generator) -> Spot | None:
        if not self._restricted and (rng.random() < _UNDER_THE_CAMERA_SHARE or not len(self._floor)):
            half_view = math.atan(self._depth.shape[1] / 2 / self._camera.fx)
            position = rng.uniform(NEAREST_M, 3.5) * np.array([1, math.tan(half_view * rng.uniform(-1, 1))])
            feet = self._mount.inverse().apply(np.append(position, 0))
            below_frame = feet[2] < 0.1 or self._camera.project(feet)[1] >= len(self._depth)
            return Spot(self._camera, self._mount, position) if below_frame else None
        if not len(self._floor):
            return None
        position = self._floor[np.searchsorted(self._shares, rng.random() * self._shares[-1])]
        return Spot(self._camera, self._mount, position + rng.normal(0, 0.03, 2))

    def accepts(self, placement: Placement) -> bool:
        on_floor = placement.on_floor.apply(placement.body.mesh.vertices[::24])
        near = self._obstacles[np.abs(self._obstacles[:, :2] - placement.spot.position).max(1) < 1]
        near = near[near[:, 2] < on_floor[:, 2].max() + _CLEARANCE_M]
        # Whatever is above or below a limb counts too: nobody stands through a table's top.
        gaps = np.linalg.norm(near[:, None, :2] - on_floor[None, :, :2], axis=2)
        if np.count_nonzero((gaps < _CLEARANCE_M).any(1)) > 1:  # one may be a flying pixel
            return False
        pixels = placement.pixels[::6].round().astype(int)
        in_view = ((pixels >= 0) & (pixels < self._depth.shape[::-1])).all(1)
        readings = self._depth[pixels[in_view, 1], pixels[in_view, 0]] / 1000
        hidden = ((readings > 0) & (readings < placement.points[::6][in_view, 2] - 0.1)).sum()
        if self._camera.project(placement.to_camera.translation)[1] < len(self._depth):
            return bool(hidden < 0.45 * len(readings))
        # With the floor out of view, only a clear line of sight shows that the place is free.
        return bool(hidden == 0 and (readings > 0).sum() > 0.5 * len(readings))
