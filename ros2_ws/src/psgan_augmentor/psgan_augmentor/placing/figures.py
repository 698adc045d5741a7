"""The people to choose from, and what each looks like from a camera."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import cv2
import numpy as np
from scipy.spatial import ConvexHull

from depth_ped_detector.geometry.camera import Intrinsics
from depth_ped_detector.geometry.pose import Pose

from ..painting.cutouts import Cutout
from ..render.bodies import HAIR, Body, Figure
from ..render.postures import random_joints
from ..render.raster import Canvas

ADULT_M = 1.72
# Posing a body takes as long as painting three, so they are reused, from every side and in new clothes.
_BODIES = 128
_POSTURES = {"walking": 0.62, "standing": 0.32, "bending": 0.03, "crouching": 0.03}
_CHILD_SHARE, _POSING_TRIES = 0.08, 6
_SMOOTH_BELOW_PX = 200


@lru_cache(maxsize=_BODIES)
def _body(seed: int, number: int, calm: bool) -> Body:
    rng = np.random.default_rng([seed, number])
    posture = str(rng.choice(list(_POSTURES), p=list(_POSTURES.values())))
    figure = Figure(rng, child=rng.random() < _CHILD_SHARE)
    body = figure.posed(random_joints(posture, rng))
    for _ in range(_POSING_TRIES if calm else 0):
        if _is_calm(body):
            break
        body = figure.posed(random_joints(str(rng.choice(["walking", "standing"])), rng))
    return body


def _is_calm(body: Body) -> bool:
    """Upright with the hands low, like nearly everybody that a generator has seen."""
    size, hands = np.ptp(body.mesh.vertices, axis=0), max(body.joints[f"wrist.{side}"][2] for side in "LR")
    return bool(size[:2].max() < 0.53 * size[2] and hands < 0.72 * size[2] and size[2] > 0.92 * body.stature)


@lru_cache(maxsize=_BODIES)
def _outline(body: Body) -> np.ndarray:
    """Few enough points to try many places: the body's extremes, and a sample of the rest."""
    vertices = body.mesh.vertices
    return np.asarray(np.vstack([vertices[ConvexHull(vertices).vertices], vertices[::10]]))


def random_body(seed: int, rng: np.random.Generator, calm: bool) -> Body:
    return _body(seed, int(rng.integers(_BODIES)), calm)


@dataclass(frozen=True, eq=False)
class Spot:
    """A point on the floor, and the camera that looks at it from above the origin."""

    camera: Intrinsics
    mount: Pose
    position: np.ndarray  # x and y
    seen: bool = True  # whether the frame shows the ground there


@dataclass(frozen=True, eq=False)
class Placement:
    body: Body
    spot: Spot
    heading: float

    @cached_property
    def on_floor(self) -> Pose:
        return Pose.on_floor(self.spot.position[0], self.spot.position[1], self.heading)

    @cached_property
    def to_camera(self) -> Pose:
        return self.spot.mount.inverse() @ self.on_floor

    @property
    def outline(self) -> np.ndarray:
        return _outline(self.body)

    @cached_property
    def points(self) -> np.ndarray:
        """The outline in the optical frame."""
        return self.to_camera.apply(self.outline)

    @cached_property
    def pixels(self) -> np.ndarray:
        return self.spot.camera.project(self.points)

    @cached_property
    def box(self) -> np.ndarray:
        """Left, top, width and height of the whole body, in whole pixels."""
        low, high = np.floor(self.pixels.min(0) + 0.5), np.ceil(self.pixels.max(0) + 0.5)
        return np.concatenate([low, high - low]).astype(int)

    @property
    def distance(self) -> float:
        return math.hypot(*self.spot.position)

    def draw(self, left: int, top: int, width: int, height: int, zoom: int = 1) -> Canvas:
        """The body alone, in a window of the frame."""
        camera = self.spot.camera
        camera = replace(camera, cx=camera.cx - left, cy=camera.cy - top).scaled(zoom, zoom)
        canvas = Canvas.empty(height * zoom, width * zoom, camera, self.spot.mount)
        canvas.dark_parts.append(canvas.part_count + HAIR)
        canvas.draw(self.body.mesh.moved(self.on_floor), owner=1)
        return canvas

    def silhouette(self) -> Cutout:
        left, top, width, height = self.box.tolist()
        covered = self.draw(left, top, width, height, -(-_SMOOTH_BELOW_PX // height)).owner.astype(np.float32)
        alpha = cv2.resize(covered, (width, height), interpolation=cv2.INTER_AREA)
        # No lens draws an edge as sharp as a pixel.
        return Cutout(left, top, cv2.GaussianBlur(alpha, (3, 3), 0.4 + height / 800, borderType=cv2.BORDER_CONSTANT))
