"""Draws meshes into a depth buffer."""

from dataclasses import dataclass, field

import numpy as np

from depth_ped_detector.geometry.camera import Intrinsics
from depth_ped_detector.geometry.pose import Pose
from depth_ped_detector.kernels.compiler import kernel

from .mesh import Mesh

NEAR_PLANE_M = 0.05


@dataclass(eq=False)
class Canvas:
    """What a perfect camera sees. Nearer surfaces cover farther ones, in any order of drawing."""

    camera: Intrinsics
    pose: Pose
    depth: np.ndarray  # metres; inf where nothing is
    owner: np.ndarray  # the person that a pixel shows, from 1; 0 for anything else
    part: np.ndarray  # the material that a pixel shows, from 1; 0 where nothing was drawn
    facing: np.ndarray  # cosine between the surface normal and the ray
    part_count: int = 1
    dark_parts: list[int] = field(default_factory=list)  # such as hair, which often returns nothing
    black_parts: list[int] = field(default_factory=list)  # that never return anything
    glossy_parts: list[int] = field(default_factory=list)  # that mirror the light away, unless they face the camera

    @classmethod
    def empty(cls, height: int, width: int, camera: Intrinsics, pose: Pose) -> "Canvas":
        shape = (height, width)
        far, head_on = np.full(shape, np.inf, np.float32), np.ones(shape, np.float32)
        return cls(camera, pose, far, np.zeros(shape, np.uint8), np.zeros(shape, np.int32), head_on)

    def draw(self, mesh: Mesh, owner: int = 0) -> range:
        """Returns the numbers that the mesh's parts have been given."""
        points, first = self.pose.inverse().apply(mesh.vertices), self.part_count
        lens = (self.camera.fx, self.camera.fy, self.camera.cx, self.camera.cy)
        buffers = (self.depth, self.owner, self.part, self.facing)
        _draw(points, mesh.faces, mesh.parts + self.part_count, owner, lens, buffers)
        self.part_count += int(mesh.parts.max()) + 1
        return range(first, self.part_count)


@kernel
def _cross(a: np.ndarray, b: np.ndarray) -> tuple[float, float, float]:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def _draw(
    points: np.ndarray,
    faces: np.ndarray,
    parts: np.ndarray,
    owner: int,
    lens: tuple[float, float, float, float],
    buffers: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Tests rays against the three planes through the lens and a triangle's edges, so nothing is clipped."""
    fx, fy, cx, cy = lens
    depth, owners, part, facing = buffers
    height, width = depth.shape
    for face in range(len(faces)):
        a, b, c = points[faces[face, 0]], points[faces[face, 1]], points[faces[face, 2]]
        if max(a[2], b[2], c[2]) < NEAR_PLANE_M:
            continue
        top, bottom, left, right = 0.0, height - 1.0, 0.0, width - 1.0
        if min(a[2], b[2], c[2]) > NEAR_PLANE_M:
            us, vs = (a[0] / a[2], b[0] / b[2], c[0] / c[2]), (a[1] / a[2], b[1] / b[2], c[1] / c[2])
            top, bottom = max(min(vs) * fy + cy, top), min(max(vs) * fy + cy, bottom)
            left, right = max(min(us) * fx + cx, left), min(max(us) * fx + cx, right)
        if top > bottom or left > right:
            continue
        edges = (_cross(a, b), _cross(b, c), _cross(c, a))
        volume = edges[0][0] * c[0] + edges[0][1] * c[1] + edges[0][2] * c[2]
        if abs(volume) < 1e-12:
            continue
        nx = (edges[0][0] + edges[1][0] + edges[2][0]) / volume
        ny = (edges[0][1] + edges[1][1] + edges[2][1]) / volume
        nz = (edges[0][2] + edges[1][2] + edges[2][2]) / volume
        for v in range(int(np.ceil(top)), int(bottom) + 1):
            y = (v - cy) / fy
            first, last = left, right
            for edge in edges:
                slope, offset = edge[0] / volume, (edge[1] * y + edge[2]) / volume
                if slope > 0:
                    first = max(first, -offset / slope * fx + cx)
                elif slope < 0:
                    last = min(last, -offset / slope * fx + cx)
                elif offset < 0:
                    last = -1.0
            if first > last:
                continue
            # The margin keeps rounding from opening cracks between triangles.
            for u in range(int(np.ceil(first - 1e-6)), int(last + 1e-6) + 1):
                x = (u - cx) / fx
                z = 1 / (nx * x + ny * y + nz)
                if NEAR_PLANE_M < z < depth[v, u]:
                    depth[v, u], owners[v, u], part[v, u] = z, owner, parts[face]
                    facing[v, u] = 1 / (z * np.sqrt((nx * nx + ny * ny + nz * nz) * (x * x + y * y + 1)))
