"""Moves a picture from its own camera onto the pixels of a depth camera beside it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from .camera import Intrinsics
from .lens import Distortion, pixel_rays, straightening
from .pose import Pose

_NEAR_M, _FAR_M = 1.0, 10.0  # the common view holds for what lies between
_OUTSIDE = -10_000  # so far that a blend with it is outside too


@dataclass(frozen=True)
class Optics:
    """A raw image's whole calibration."""

    camera: Intrinsics
    distortion: Distortion | None
    shape: tuple[int, int]

    def outline_rays(self) -> np.ndarray:
        """x / z and y / z at the middles of the image's edges, and half way to its corners."""
        height, width = self.shape
        shares = np.array([(0, 2), (4, 2), (2, 0), (2, 4), (1, 1), (3, 1), (1, 3), (3, 3)]) / 4
        columns, rows = (shares * (width, height) - 0.5).T
        rays = self.camera.unproject(columns, rows, np.ones(len(shares)))
        return (self.distortion.correct(rays) if self.distortion else rays)[:, :2]

    def shrunk(self, focal_length: float) -> Optics:
        """At about this focal length, where its own is much longer."""
        if self.camera.fx < 1.5 * focal_length:
            return self
        height, width = (max(round(side * focal_length / self.camera.fx), 1) for side in self.shape)
        camera = self.camera.scaled(width / self.shape[1], height / self.shape[0])
        return Optics(camera, self.distortion, (height, width))


class Registration:
    def __init__(self, depth: Optics, picture: Optics, to_picture: Pose) -> None:
        """`to_picture` takes a point from the depth's optical frame to the picture's."""
        self.shapes = depth.shape, picture.shape
        # Sampling a much finer picture as it is would turn its detail into noise.
        self._picture = picture.shrunk(depth.camera.fx)
        pinhole, self._through_lens = _pinhole_of(self._picture)
        matrix = pinhole.matrix()
        rays = pixel_rays(depth.camera, depth.distortion, depth.shape)
        # A pixel at depth z lies at `_at_infinity + _parallax / z` in that pinhole, in homogeneous coordinates.
        self._at_infinity = np.moveaxis(rays @ (matrix @ to_picture.rotation).T, 2, 0).astype(np.float32, order="C")
        self._parallax = (matrix @ to_picture.translation).astype(np.float32)

    def apply(self, picture: np.ndarray, depth: np.ndarray) -> np.ndarray:
        """`depth` is in millimetres. The result is black where the picture doesn't reach."""
        picture = np.ascontiguousarray(picture, picture.dtype.newbyteorder("="))
        if picture.shape[:2] != self._picture.shape:
            picture = cv2.resize(picture, self._picture.shape[::-1], interpolation=cv2.INTER_AREA)
        some = depth[::8, ::8]
        in_holes = np.median(some[some > 0]) if some.any() else 1000 * _FAR_M
        metres = np.where(depth > 0, depth, np.float32(in_holes)).astype(np.float32) / 1000
        columns, rows = self._places(metres)
        moved = cv2.remap(picture, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        moved[~self._is_inside(columns, rows)] = 0
        return np.asarray(moved)

    @cached_property
    def common_view(self) -> tuple[slice, slice]:
        """The rows and columns of the depth that the picture covers. They are empty where it looks elsewhere."""
        covered = self._is_inside(*self._places(_NEAR_M)) & self._is_inside(*self._places(_FAR_M))
        left, top, width, height = cv2.boundingRect(covered.view(np.uint8))
        right, bottom = left + width, top + height
        while top < bottom and left < right:
            window = covered[top:bottom, left:right]
            edges = {"top": window[0], "bottom": window[-1], "left": window[:, 0], "right": window[:, -1]}
            emptiest = min(edges, key=lambda name: edges[name].mean())
            if edges[emptiest].all():
                break
            top += emptiest == "top"
            bottom -= emptiest == "bottom"
            left += emptiest == "left"
            right -= emptiest == "right"
        return slice(top, bottom), slice(left, right)

    def _places(self, metres: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """The picture's column and row for each pixel of the depth; outside it for what is behind its camera."""
        x, y, z = (plane + shift / metres for plane, shift in zip(self._at_infinity, self._parallax, strict=True))
        columns, rows = (np.divide(part, z, out=np.full_like(z, _OUTSIDE), where=z > 1e-3) for part in (x, y))
        if self._through_lens is None:
            return columns, rows
        bent = cv2.remap(self._through_lens, columns, rows, cv2.INTER_LINEAR, borderValue=(_OUTSIDE, _OUTSIDE))
        return bent[..., 0], bent[..., 1]

    def _is_inside(self, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        height, width = self._picture.shape
        return np.asarray((columns >= -0.5) & (columns <= width - 0.5) & (rows >= -0.5) & (rows <= height - 0.5))


def _pinhole_of(optics: Optics) -> tuple[Intrinsics, np.ndarray | None]:
    """A pinhole with this view. Where the lens bends, also the raw column and row for each of the pinhole's pixels."""
    lens = straightening(optics.camera, optics.distortion, optics.shape) if optics.distortion else None
    if lens is None or optics.distortion is None:
        return optics.camera, None
    rays = pixel_rays(lens.camera, None, lens.sources.shape[:2])
    rays[..., :2] = optics.distortion.bend(rays[..., :2].reshape(-1, 2)).reshape(lens.sources.shape)
    return lens.camera, optics.camera.project(rays).astype(np.float32)
