"""Lens distortion, and the pinhole image that undoes it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from ..errors import InputError
from .camera import Intrinsics

WIDEST_DEGREES = 70  # from the axis: a pinhole image grows without bound towards 90
FISHEYE_LENGTHS, PINHOLE_LENGTHS = (4,), (4, 5, 8, 12, 14)  # how many coefficients a model may have
_MAX_GROWTH = 1.6  # of a side, past which the straight image gets a shorter focal length
_NEGLIGIBLE = 0.003  # as a tangent: under a centimetre at 3 m


@dataclass(frozen=True)
class Distortion:
    """A raw image's lens distortion, as OpenCV models it."""

    coefficients: tuple[float, ...]
    fisheye: bool = False

    def __post_init__(self) -> None:
        lengths = FISHEYE_LENGTHS if self.fisheye else PINHOLE_LENGTHS
        if len(self.coefficients) not in lengths or not math.isfinite(sum(self.coefficients)):
            raise InputError(f"the camera info has unusable distortion coefficients: {self.coefficients}")

    def correct(self, points: np.ndarray) -> np.ndarray:
        """Where points (N, 3) really are that were unprojected as if the lens were a pinhole."""
        undistort = cv2.fisheye.undistortPoints if self.fisheye else cv2.undistortPoints
        rays = undistort((points[:, :2] / points[:, 2:])[:, None], np.eye(3), np.array(self.coefficients))
        return np.column_stack([rays.reshape(-1, 2) * points[:, 2:], points[:, 2]])

    def bend(self, tangents: np.ndarray) -> np.ndarray:
        """Where the lens shows rays (N, 2), each given as x / z and y / z."""
        coefficients = np.array(self.coefficients)
        if self.fisheye:
            bent = cv2.fisheye.distortPoints(np.ascontiguousarray(tangents[:, None]), np.eye(3), coefficients)
        else:
            rays = np.column_stack([tangents, np.ones(len(tangents))])
            bent = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), np.eye(3), coefficients)[0]
        return np.asarray(bent).reshape(-1, 2)


@lru_cache(maxsize=8)
def inverted(inverse: Distortion, camera: Intrinsics, shape: tuple[int, ...]) -> Distortion:
    """The lens whose coefficients were given from the pixel to the ray, fitted over an image of this shape."""
    columns, rows = (grid.ravel() for grid in np.meshgrid(np.linspace(0, shape[1], 24), np.linspace(0, shape[0], 18)))
    shown = camera.unproject(columns, rows, np.ones(len(rows)))[:, :2]
    if inverse.fisheye:
        radii = np.hypot(*shown.T)
        angles = radii * np.polyval([*inverse.coefficients[::-1], 1], radii**2)
        is_used = np.abs(angles) < math.radians(WIDEST_DEGREES)
        terms, wanted = angles[is_used, None] ** (3, 5, 7, 9), (radii - angles)[is_used]
    else:
        rays = inverse.bend(shown)
        is_used = np.hypot(*rays.T) < math.tan(math.radians(WIDEST_DEGREES))
        if not is_used.any():
            raise InputError(f"the distortion coefficients can't be right: {inverse.coefficients}")
        rays, shown = rays[is_used], shown[is_used]
        # Five coefficients each add a term of their own.
        terms = np.column_stack([(Distortion(tuple(unit)).bend(rays) - rays).ravel() for unit in np.eye(5)])
        wanted = (shown - rays).ravel()
    return Distortion(tuple(np.linalg.lstsq(terms, wanted, rcond=None)[0].tolist()), inverse.fisheye)


@dataclass(frozen=True, eq=False)
class Straightening:
    """A pinhole camera with the raw one's view, and the raw pixel for each of its own."""

    camera: Intrinsics
    sources: np.ndarray  # (height, width, 2) int16: column and row

    def apply(self, image: np.ndarray, outside: int) -> np.ndarray:
        """Nearest pixels, since blending would invent surfaces at edges."""
        return np.asarray(cv2.remap(image, self.sources, None, cv2.INTER_NEAREST, borderValue=outside))

    def to_raw(self, pixels: np.ndarray) -> np.ndarray:
        """Points (..., 2), measured from the image's corner."""
        height, width = self.sources.shape[:2]
        columns, rows = np.moveaxis(pixels.clip(0, (width - 1, height - 1)).astype(int), -1, 0)
        return np.asarray(self.sources[rows, columns] + 0.5)


@lru_cache(maxsize=8)
def straightening(camera: Intrinsics, distortion: Distortion, shape: tuple[int, int]) -> Straightening | None:
    """None where the lens is as good as a pinhole."""
    height, width = shape
    corners = camera.unproject(np.array([0, width, 0, width]), np.array([0, 0, height, height]), np.ones(4))[:, :2]
    probes = np.vstack([corners, corners / 2])
    if np.abs(distortion.bend(probes) - probes).max() < _NEGLIGIBLE:
        return None
    left = _reach(distortion, (-1, 0), camera.cx / camera.fx)
    right = _reach(distortion, (1, 0), (width - 1 - camera.cx) / camera.fx)
    top = _reach(distortion, (0, -1), camera.cy / camera.fy)
    bottom = _reach(distortion, (0, 1), (height - 1 - camera.cy) / camera.fy)
    spans = np.array([(left + right) * camera.fx, (top + bottom) * camera.fy])
    if not (spans > np.array([width, height]) / 2).all():
        raise InputError(f"the distortion coefficients can't be right: {distortion.coefficients}")
    zoom = min(1, *(_MAX_GROWTH * np.array([width, height]) / spans))
    fx, fy = camera.fx * zoom, camera.fy * zoom
    straight = Intrinsics(fx, fy, left * fx, top * fy)
    size = tuple(int(side) + 1 for side in spans * zoom)
    make_maps = cv2.fisheye.initUndistortRectifyMap if distortion.fisheye else cv2.initUndistortRectifyMap
    coefficients = np.array(distortion.coefficients)
    maps = make_maps(camera.matrix(), coefficients, np.eye(3), straight.matrix(), size, cv2.CV_32FC1)
    return Straightening(straight, np.rint(np.nan_to_num(np.dstack(maps), nan=-1).clip(-1, 2**14)).astype(np.int16))


def _reach(distortion: Distortion, direction: tuple[int, int], edge: float) -> float:
    """The tangent of the widest ray in one direction that the lens shows inside the image's `edge`."""
    tangents = np.tan(np.radians(np.linspace(0, WIDEST_DEGREES, 1400)))
    shown = distortion.bend(np.outer(tangents, direction)) @ direction
    # Far outside the image that it was fitted to, a polynomial folds back.
    is_shown = (shown[1:] <= edge) & (np.diff(shown) > 0)
    return float(tangents[np.count_nonzero(np.logical_and.accumulate(is_shown))])


def pixel_rays(camera: Intrinsics, distortion: Distortion | None, shape: tuple[int, ...]) -> np.ndarray:
    """(height, width, 3): each raw pixel's point at a depth of 1."""
    columns, rows = np.meshgrid(np.arange(shape[1]), np.arange(shape[0]))
    rays = camera.unproject(columns, rows, np.ones(shape))
    return distortion.correct(rays.reshape(-1, 3)).reshape(rays.shape) if distortion else rays
