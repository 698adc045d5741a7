"""Projects a depth camera's point cloud into an image. A cloud comes with no calibration, so it is inferred."""

import math
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..geometry.camera import Intrinsics
from ..geometry.lens import WIDEST_DEGREES
from ..kernels.compiler import kernel
from ..pictures import MIN_SIDE, check_size
from .readings import as_millimetres

LIDAR = "this cloud is from a spinning lidar, or not in its camera's frame: only depth cameras are read"
_SAMPLES, _FEWEST_POINTS = 4000, 200
_WIDEST = math.tan(math.radians(WIDEST_DEGREES))
_NARROWEST = np.array([0.38, 0.3])  # tangents: a ToF camera's 43 by 34 degrees
_DENSITY_CELL = 0.08  # as a tangent
_SHARPEST_FOCAL = 300.0  # the detector's windows need no more
_SPARE = 0.9  # pixels a little larger than the points' spacing, so that none stays empty


@dataclass(frozen=True, eq=False)
class Projection:
    depth: np.ndarray  # millimetres
    camera: Intrinsics
    x_forward: bool


class CloudProjector:
    """For one stream. It remembers the widest view so far: an empty side must stay a hole, and not shrink the image."""

    def __init__(self) -> None:
        self._x_forward = False
        self._reach = _NARROWEST
        self._focal = 0.0
        self._lattice: tuple[tuple[int, ...], Intrinsics] | None = None  # of an organised cloud

    def project(self, axes: tuple[np.ndarray, np.ndarray, np.ndarray], unit: float = 0.0) -> Projection:
        """`axes` are x, y and z, each (height, width). `unit` is their metres, where that isn't 1."""
        shape = axes[0].shape
        picks = np.random.default_rng(0).integers(max(axes[0].size, 1), size=min(_SAMPLES, axes[0].size))
        rows, columns = np.unravel_index(picks, shape) if len(picks) else (picks, picks)
        sample = np.column_stack([axis[rows, columns] for axis in axes]).astype(float)
        is_point = np.isfinite(sample).all(1) & sample.any(1)
        if np.count_nonzero(is_point) >= _FEWEST_POINTS:
            pixels = np.column_stack([columns, rows])[is_point]
            self._learn(sample[is_point], pixels, shape, axes[0].size / len(picks))
        right, down, forward = (axes[1], axes[2], axes[0]) if self._x_forward else axes
        if self._lattice and self._lattice[0] == shape:
            return Projection(as_millimetres(forward.astype(np.float32), unit), self._lattice[1], self._x_forward)
        focal = self._focal or _SHARPEST_FOCAL / 3
        width, height = np.maximum(np.rint(2 * self._reach * focal), MIN_SIDE).astype(int).tolist()
        camera = Intrinsics(focal, focal, (width - 1) / 2, (height - 1) / 2)
        nearest = np.full((height, width), np.inf, np.float32)
        flat = (np.require(axis, np.float32, ["C", "A", "W"]).ravel() for axis in (right, down, forward))
        _keep_nearest(*flat, -focal if self._x_forward else focal, nearest)
        return Projection(as_millimetres(nearest, unit), camera, self._x_forward)

    def _learn(self, points: np.ndarray, pixels: np.ndarray, shape: tuple[int, ...], weight: float) -> None:
        """From a sample of the points, each of which stands for `weight` of them."""
        directions = points / np.linalg.norm(points, axis=1, keepdims=True)
        # In any one frame the points may all lie to one side, but never behind.
        along_x, _, along_z = np.quantile(directions, 0.02, axis=0)
        if max(along_x, along_z) < 0.1:
            raise InputError(LIDAR)
        if min(along_x, along_z) < 0.1 or not self._focal:
            self._x_forward = bool(along_x > along_z)
        if self._x_forward:
            points = points[:, [1, 2, 0]] * (-1, -1, 1)
        ahead = points[:, 2] > 0
        tangents, pixels = points[ahead, :2] / points[ahead, 2:], pixels[ahead]
        self._focal = self._focal_for(tangents, weight)
        if min(shape) >= MIN_SIDE and (camera := _pinhole(tangents, pixels)):
            check_size(*shape)
            if not self._lattice or self._lattice[0] != shape or not _is_alike(camera, self._lattice[1]):
                self._lattice = (shape, camera)
            return
        self._lattice = None
        reach = np.minimum(np.quantile(np.abs(tangents), 0.998, axis=0), _WIDEST)
        self._reach = np.where(reach > 1.02 * self._reach, reach, self._reach)

    def _focal_for(self, tangents: np.ndarray, weight: float) -> float:
        """One that gives each pixel a point. It changes only when the cloud's density really has."""
        cells = np.floor(tangents.clip(-_WIDEST, _WIDEST) / _DENSITY_CELL).astype(int) + 64
        counts = np.bincount(cells[:, 0] * 128 + cells[:, 1])
        # The cell of a typical point, not a typical cell: many cells are half hole.
        density = (counts @ counts / counts.sum() - 1) * weight / _DENSITY_CELL**2
        focal = min(max(_SPARE * math.sqrt(density), 30), _SHARPEST_FOCAL)
        return self._focal if 0.93 * self._focal < focal < 1.3 * self._focal else focal


def _pinhole(tangents: np.ndarray, pixels: np.ndarray) -> Intrinsics | None:
    """The camera of an organised cloud, unless its lens bends or mirrors the rows and columns."""
    centred = tangents - tangents.mean(0)
    focals = (centred * pixels).sum(0) / np.maximum((centred**2).sum(0), 1e-12)
    centre = pixels.mean(0) - focals * tangents.mean(0)
    if focals.min() <= 0 or np.abs(tangents * focals + centre - pixels).max() > 1:
        return None
    return Intrinsics(*focals, *centre)


def _is_alike(one: Intrinsics, other: Intrinsics) -> bool:
    return bool(np.abs(one.matrix() - other.matrix()).max() < 0.5)


@kernel
def _keep_nearest(right: np.ndarray, down: np.ndarray, forward: np.ndarray, focal: float, nearest: np.ndarray) -> None:
    height, width = nearest.shape
    for n in range(len(forward)):
        z = forward[n]
        scale = np.float32(focal) / z
        column, row = right[n] * scale + np.float32(width / 2), down[n] * scale + np.float32(height / 2)
        if z > 0 and 0 <= column < width and 0 <= row < height:
            nearest[int(row), int(column)] = min(nearest[int(row), int(column)], z)
