"""Random rooms and cameras, and where people and furniture go in them."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from depth_ped_detector.geometry.camera import Intrinsics
from depth_ped_detector.geometry.pose import Pose
from psgan_augmentor.render.bodies import HAIR
from psgan_augmentor.render.mesh import Mesh, box
from psgan_augmentor.render.raster import Canvas

from .cast import Actor

NEAREST_M, FARTHEST_M = 0.6, 8.0
_FOOTPRINTS_M = {"lying": 0.8, "wheelchair": 0.45, "sitting": 0.36, "bending": 0.35, "crouching": 0.33}


@dataclass(frozen=True)
class Lens:
    """A camera's image. Most are at half of the real size: the detector's windows need no more."""

    kind: str
    width: int
    height: int
    focal: float

    def intrinsics(self) -> Intrinsics:
        return Intrinsics(self.focal, self.focal, (self.width - 1) / 2, (self.height - 1) / 2)


LENSES = {
    "kinect1": Lens("structured_light", 320, 240, 287),
    "kinect1_small": Lens("structured_light", 176, 144, 160),
    "realsense": Lens("active_stereo", 424, 240, 215),
    "realsense_narrow": Lens("active_stereo", 320, 240, 305),
    "kinect2": Lens("tof", 256, 212, 183),
    "sr4000": Lens("tof", 176, 144, 220),
    "kinect1_vga": Lens("structured_light", 640, 480, 575),
    "realsense_hd": Lens("active_stereo", 1280, 720, 645),
}
LENS_SHARES = (0.42, 0.08, 0.15, 0.13, 0.14, 0.08, 0, 0)


def random_mount(rng: Generator, askew: bool = False) -> Pose:
    """From 0.2 m up and tilted 20 degrees up, to 2.8 m up and tilted 45 down."""
    height = rng.uniform(0.2, 2.8)
    pitch = np.clip(rng.normal(17 * (height - 0.8), 11), -20, 45)
    return Pose.from_mount(height, math.radians(pitch), math.radians(rng.normal(0, 35 if askew else 3.5)))


@dataclass
class Stage:
    """A scene under construction. The camera is above the origin and looks along x."""

    canvas: Canvas
    walls: list[tuple[np.ndarray, float]] = field(default_factory=list)  # outward normal and distance
    footprints: list[tuple[np.ndarray, float]] = field(default_factory=list)  # centre and radius
    cast: list[tuple[Actor, Pose]] = field(default_factory=list)

    def build_room(self, rng: Generator) -> None:
        turn, ceiling = rng.uniform(-0.8, 0.8), max(rng.uniform(2.3, 4.5), self.canvas.pose.translation[2] + 0.2)
        sides = rng.uniform(0.5, 1.5, 2) if rng.random() < 0.22 else rng.uniform(1.2, 7, 2)
        meshes = [box((0, 0, -0.05), (60, 60, 0.1)), box((0, 0, ceiling), (60, 60, 0.1))]
        for angle, distance in ((0, rng.uniform(1.75, 3.7) ** 2), (np.pi / 2, sides[0]), (-np.pi / 2, sides[1])):
            wall = [box((distance + 0.05, 0, 2.5), (0.1, 60, 5))]
            for _ in range(rng.integers(9)):  # door frames, radiators, cupboards and ducts
                size = (rng.exponential(0.25) % 0.8 + 0.03, rng.uniform(0.1, 1.6), rng.uniform(0.2, 2.3))
                lift = rng.choice([0, rng.uniform(0.3, 2)])
                wall.append(box((distance, rng.uniform(-7, 7), size[2] / 2 + lift), size))
            meshes.append(Mesh.join(wall).moved(Pose.on_floor(0, 0, turn + angle)))
            self.walls.append((np.array([math.cos(turn + angle), math.sin(turn + angle)]), distance))
        self.canvas.draw(Mesh.join(meshes))

    def random_spot(self, rng: Generator, nearest: float, farthest: float = FARTHEST_M) -> np.ndarray:
        """A place on the floor, in view or just beside it."""
        half_view = math.atan(self.canvas.camera.cx / self.canvas.camera.fx)
        distance = rng.uniform(nearest, farthest)
        spot = distance * np.array([1, math.tan(half_view * rng.uniform(-1.12, 1.12))])
        for normal, wall in self.walls:
            if spot @ normal > wall - 0.25 and rng.random() < 0.25:  # right against the wall
                spot -= normal * (spot @ normal - wall + rng.uniform(0.25, 0.4))
        return spot

    def claim(self, spot: np.ndarray, radius: float) -> bool:
        """Takes a circle of floor, if it is free."""
        if any(spot @ normal > wall - 0.24 for normal, wall in self.walls) or math.hypot(*spot) < radius + 0.3:
            return False
        if any(math.dist(spot, centre) < radius + taken for centre, taken in self.footprints):
            return False
        self.footprints.append((spot, radius))
        return True

    def put(self, actor: Actor, place: Pose) -> None:
        self.cast.append((actor, place))
        self.canvas.dark_parts.append(self.canvas.part_count + HAIR)
        self.canvas.draw(actor.worn.moved(place), owner=len(self.cast))
        for prop in actor.props:
            self.canvas.draw(prop.moved(place))

    def add_people(self, actors: list[Actor], rng: Generator, grouping: float) -> None:
        for actor in actors:
            for _ in range(12):
                spot = self.random_spot(rng, NEAREST_M)
                if self.cast and rng.random() < grouping:
                    spot = self.cast[-1][1].translation[:2] + rng.normal(0, 0.55, 2)
                place = Pose.on_floor(spot[0], spot[1], rng.uniform(0, 2 * np.pi))
                if self._has_room(actor, place) and self.claim(spot, _FOOTPRINTS_M.get(actor.posture, 0.24)):
                    self.put(actor, place)
                    break

    def add_in_the_open(self, actor: Actor, farthest: float, rng: Generator) -> None:
        """Whole, and with nothing in front."""
        for _ in range(40):
            spot = self.random_spot(rng, 2.0, farthest)
            place = Pose.on_floor(spot[0], spot[1], rng.uniform(0, 2 * np.pi))
            if self._has_room(actor, place, least_in_view=1, most_hidden=0.03) and self.claim(spot, 0.24):
                self.put(actor, place)
                return

    def add_furniture(self, pieces: list[Mesh], rng: Generator) -> None:
        for piece in pieces:
            radius = 0.65 * np.abs(piece.vertices[:, :2]).max()
            for _ in range(2):
                # A few near things would hide everything else.
                spot = self.random_spot(rng, NEAREST_M if rng.random() < 0.3 else 2.0)
                if self.claim(spot, radius):
                    self.canvas.draw(piece.moved(Pose.on_floor(spot[0], spot[1], rng.uniform(0, 2 * np.pi))))
                    break

    def _has_room(self, actor: Actor, place: Pose, least_in_view: float = 0.12, most_hidden: float = 0.6) -> bool:
        """Whether enough of a person would be in view, and in front of what is there already."""
        points = (self.canvas.pose.inverse() @ place).apply(actor.body.mesh.vertices[::12])
        on_floor = place.apply(actor.body.mesh.vertices[::12])[:, :2]
        if points[:, 2].min() < 0.3 or any((on_floor @ normal).max() > wall + 0.03 for normal, wall in self.walls):
            return False
        u, v = self.canvas.camera.project(points).round().astype(int).T
        height, width = self.canvas.depth.shape
        in_view = (u >= 0) & (u < width) & (v >= 0) & (v < height)
        if in_view.mean() < least_in_view:
            return False
        behind = points[in_view, 2] - self.canvas.depth[v[in_view], u[in_view]]
        return bool((behind > 0).mean() < most_hidden and ((behind > 0) & (behind < 0.3)).mean() < 0.15)
