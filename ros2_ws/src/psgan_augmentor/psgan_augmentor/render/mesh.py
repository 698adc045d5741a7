"""Triangle meshes, and the solids that furniture is built from."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from depth_ped_detector.geometry.pose import Pose


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: np.ndarray  # (V, 3) metres, z up
    faces: np.ndarray  # (F, 3)
    parts: np.ndarray  # (F,): faces of one part share a material

    @classmethod
    def plain(cls, vertices: np.ndarray, faces: np.ndarray) -> Mesh:
        return cls(vertices, faces, np.zeros(len(faces), np.int64))

    @classmethod
    def join(cls, meshes: Iterable[Mesh]) -> Mesh:
        vertices, faces, parts = [], [], []
        vertex_count = part_count = 0
        for mesh in meshes:
            vertices.append(mesh.vertices)
            faces.append(mesh.faces + vertex_count)
            parts.append(mesh.parts + part_count)
            vertex_count += len(mesh.vertices)
            part_count += int(mesh.parts.max()) + 1
        return cls(np.concatenate(vertices), np.concatenate(faces), np.concatenate(parts))

    def moved(self, pose: Pose) -> Mesh:
        return replace(self, vertices=pose.apply(self.vertices))

    def shifted(self, offset: ArrayLike) -> Mesh:
        return replace(self, vertices=self.vertices + np.asarray(offset))


_CORNERS = np.array([[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
_BOX = Mesh.plain(_CORNERS, ConvexHull(_CORNERS).simplices.astype(np.int64))


def box(centre: ArrayLike, size: ArrayLike) -> Mesh:
    return replace(_BOX, vertices=_CORNERS * np.asarray(size) + np.asarray(centre))


@cache
def _ring(sides: int) -> np.ndarray:
    angles = np.arange(sides) * 2 * np.pi / sides
    return np.column_stack([np.cos(angles), np.sin(angles)])


@cache
def _tube_faces(rings: int, sides: int) -> np.ndarray:
    here = np.arange((rings - 1) * sides)
    beside = here // sides * sides + (here + 1) % sides
    return np.concatenate([np.c_[here, beside, here + sides], np.c_[beside, beside + sides, here + sides]])


def lathe(heights: ArrayLike, radii: ArrayLike, squash: float = 1.0, sides: int = 12) -> Mesh:
    """A solid of revolution about z, with its x axis scaled by `squash`."""
    heights, radii = np.asarray(heights, float), np.asarray(radii, float)
    vertices = np.empty((len(heights) + 2, sides, 3))
    vertices[[0, -1], :, :2] = 0
    vertices[1:-1, :, :2] = radii[:, None, None] * _ring(sides) * (squash, 1)
    vertices[..., 2] = heights[[0, *range(len(heights)), -1], None]
    return Mesh.plain(vertices.reshape(-1, 3), _tube_faces(len(vertices), sides))


_SPHERE = lathe(-np.cos(np.linspace(0.3, np.pi - 0.3, 7)), np.sin(np.linspace(0.3, np.pi - 0.3, 7)))


def blob(centre: ArrayLike, size: ArrayLike, roundness: float = 1.0) -> Mesh:
    """An ellipsoid; towards a `roundness` of 0, a cushion and then a box."""
    unit = np.sign(_SPHERE.vertices) * np.abs(_SPHERE.vertices.round(6)) ** roundness
    return replace(_SPHERE, vertices=unit * np.asarray(size) / 2 + np.asarray(centre))


def rod(start: ArrayLike, end: ArrayLike, radius: float) -> Mesh:
    start, end = np.asarray(start, float), np.asarray(end, float)
    x, y, z = end - start
    turn, lean = np.arctan2(y, x), np.arctan2(np.hypot(x, y), z)
    across = np.array([[-np.sin(turn), np.cos(turn), 0], [np.cos(turn), np.sin(turn), 0]])
    across[1] = across[1] * np.cos(lean) - (0, 0, np.sin(lean))
    ring = _ring(5) @ across * radius
    return Mesh.plain(np.concatenate([start + ring, end + ring]), _tube_faces(2, 5))
