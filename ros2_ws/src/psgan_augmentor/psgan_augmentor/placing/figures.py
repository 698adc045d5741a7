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
from ..postures import POSTURES, posture_shares
from ..render.bodies import HAIR, Body, Figure
from ..render.mesh import Mesh
from ..render.postures import random_joints
from ..render.raster import Canvas
from ..render.wheelchair import wheelchair
from ..settings import Settings

ADULT_M = 1.72
BODY, PROP = 1, 2  # owners on a placement's canvas
# Posing a body takes as long as painting three, so they are reused, from every side and in new clothes.
_BODIES = 192
_CALM_POSTURES, _POSING_TRIES = "walking=2,standing=1", 6
_SMOOTH_BELOW_PX = 200
_PELVIS_M = 0.1  # above the seat


@dataclass(frozen=True, eq=False)
class Person:
    body: Body
    posture: str
    prop: Mesh | None = None

    @cached_property
    def outline(self) -> np.ndarray:
        """Few enough points to try many places: the extremes, and a sample of the rest."""
        vertices = (Mesh.join([self.body.mesh, self.prop]) if self.prop else self.body.mesh).vertices
        return np.asarray(np.vstack([vertices[ConvexHull(vertices).vertices], vertices[::10]]))


def seat_height(body: Body) -> float:
    return max(float(body.joints["root"][2]) - _PELVIS_M, 0.2)


@lru_cache(maxsize=_BODIES)
def _person(seed: int, number: int, mix: str, children: float, calm: bool) -> Person:
    rng = np.random.default_rng([seed, number])
    figure = Figure(rng, child=rng.random() < children)
    for _ in range(_POSING_TRIES):
        posture = str(rng.choice(POSTURES, p=posture_shares(_CALM_POSTURES if calm else mix)))
        body = figure.posed(random_joints(posture, rng))
        if not calm or _is_calm(body):
            break
    return Person(body, posture, wheelchair(rng, seat_height(body)) if posture == "wheelchair" else None)


def _is_calm(body: Body) -> bool:
    """Upright with the hands low, like nearly everybody that a generator has seen."""
    size, hands = np.ptp(body.mesh.vertices, axis=0), max(body.joints[f"wrist.{side}"][2] for side in "LR")
    return bool(size[:2].max() < 0.53 * size[2] and hands < 0.72 * size[2] and size[2] > 0.92 * body.stature)


def random_person(settings: Settings, rng: np.random.Generator, calm: bool) -> Person:
    return _person(settings.seed, int(rng.integers(_BODIES)), settings.postures, settings.children, calm)


@dataclass(frozen=True, eq=False)
class Spot:
    """A point on the floor, and the camera that looks at it from above the origin."""

    camera: Intrinsics
    mount: Pose
    position: np.ndarray  # x and y
    seen: bool = True  # whether the frame shows the ground there
    lift: float = 0.0  # of the body's lowest point, on a seat or a bed
    is_snug: bool = False  # whether the body may touch what stands beside it


@dataclass(frozen=True, eq=False)
class Placement:
    person: Person
    spot: Spot
    heading: float
    in_black: tuple[int, ...] = ()  # parts of the body that return no depth

    @cached_property
    def on_floor(self) -> Pose:
        x, y = self.spot.position
        return Pose(Pose.on_floor(x, y, self.heading).rotation, np.array([x, y, self.spot.lift]))

    @cached_property
    def to_camera(self) -> Pose:
        return self.spot.mount.inverse() @ self.on_floor

    @property
    def outline(self) -> np.ndarray:
        return self.person.outline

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
        """The body and its prop alone, in a window of the frame."""
        camera = self.spot.camera
        camera = replace(camera, cx=camera.cx - left, cy=camera.cy - top).scaled(zoom, zoom)
        canvas = Canvas.empty(height * zoom, width * zoom, camera, self.spot.mount)
        parts = canvas.draw(self.person.body.mesh.moved(self.on_floor), BODY)
        canvas.dark_parts.append(parts[HAIR])
        canvas.black_parts += [parts[part] for part in self.in_black]
        if self.person.prop:
            canvas.draw(self.person.prop.moved(self.on_floor), PROP)
        return canvas

    def silhouette(self) -> Cutout:
        left, top, width, height = self.box.tolist()
        zoom = -(-_SMOOTH_BELOW_PX // max(height, width))
        covered = (self.draw(left, top, width, height, zoom).owner == BODY).astype(np.float32)
        alpha = cv2.resize(covered, (width, height), interpolation=cv2.INTER_AREA)
        # No lens draws an edge as sharp as a pixel.
        return Cutout(left, top, cv2.GaussianBlur(alpha, (3, 3), 0.4 + height / 800, borderType=cv2.BORDER_CONSTANT))
