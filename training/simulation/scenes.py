"""Random rooms and cameras, and where people and furniture go in them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from depth_ped_detector.geometry.camera import Intrinsics
from depth_ped_detector.geometry.pose import Pose
from psgan_augmentor.render.bodies import HAIR, SHOES, SKIN, TOP, TROUSERS
from psgan_augmentor.render.mesh import Mesh, box
from psgan_augmentor.render.raster import Canvas
from psgan_augmentor.render.sensors import PHONE_LIDAR

from .cast import Actor

NEAREST_M, FARTHEST_M = 0.6, 8.0
_FOOTPRINTS_M = {"lying": 0.8, "wheelchair": 0.45, "sitting": 0.36, "bending": 0.35, "crouching": 0.33}
_OUTFITS_IN_BLACK = (
    (TOP,),
    (TROUSERS, SHOES),
    (HAIR,),
    (TOP, TROUSERS, SHOES, HAIR),
    (SKIN, TOP, TROUSERS, SHOES, HAIR),
)
_STEEP_DEGREES = 28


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
    "phone": Lens(PHONE_LIDAR, 256, 192, 212),
    "kinect1_vga": Lens("structured_light", 640, 480, 575),
    "realsense_hd": Lens("active_stereo", 1280, 720, 645),
}
LENS_SHARES = (0.33, 0.05, 0.2, 0.14, 0.18, 0.06, 0.04, 0, 0)


# Each kind of mount: its share, its heights in metres, and its pitches in degrees downwards.
MOUNTS = {
    "robot": (0.53, (0.2, 2.8), (-30, 45)),
    "knee-high": (0.16, (0.1, 0.6), (-30, 35)),
    "floor-facing": (0.07, (0.5, 1.5), (25, 55)),
    "steep": (0.13, (1.9, 4.5), (35, 78)),
    "overhead": (0.11, (2.3, 4.8), (78, 90)),
}


def mount_kind(height: float | None, pitch: float) -> str:
    """The narrowest of MOUNTS that a camera fits. Without a height, its pitch decides."""
    for kind in ("overhead", "steep", "knee-high", "floor-facing"):
        _, (lowest, highest), (least, most) = MOUNTS[kind]
        fits_height = kind != "knee-high" if height is None else lowest <= height <= highest
        if fits_height and least <= pitch <= most:
            return kind
    return "robot"


def random_mount(rng: Generator, askew: bool = False, kind: str | None = None) -> Pose:
    kind = kind or str(rng.choice(list(MOUNTS), p=[share for share, _, _ in MOUNTS.values()]))
    _, heights, pitches = MOUNTS[kind]
    height = rng.uniform(*heights)
    pitch = np.clip(rng.normal(17 * (height - 0.8), 11), *pitches) if kind == "robot" else rng.uniform(*pitches)
    roll = rng.uniform(0, 360) if kind == "overhead" else rng.normal(0, 35 if askew else 3.5)
    return Pose.from_mount(height, math.radians(pitch), math.radians(roll))


@dataclass
class Stage:
    """A scene under construction. The camera is above the origin and looks along x."""

    canvas: Canvas
    walls: list[tuple[np.ndarray, float]] = field(default_factory=list)  # outward normal and distance
    footprints: list[tuple[np.ndarray, float]] = field(default_factory=list)  # centre and radius
    cast: list[tuple[Actor, Pose]] = field(default_factory=list)
    black_share: float = 0.0  # of the people and things that are wholly or partly of a material that returns nothing

    def build_room(self, rng: Generator, floor: str = "plain", far_wall: str = "plain", is_hall: bool = False) -> None:
        """A surface is plain, glossy or black. The walls of a hall are mostly out of range."""
        turn = rng.uniform(-0.8, 0.8)
        ceiling = max(rng.uniform(3, 12) if is_hall else rng.uniform(2.3, 4.5), self.canvas.pose.translation[2] + 0.2)
        sides = rng.uniform(0.5, 1.5, 2) if rng.random() < 0.22 else rng.uniform(1.2, 7, 2)
        distances = rng.uniform((10, 3, 3), 25) if is_hall else (rng.uniform(1.75, 3.7) ** 2, *sides)
        self._finish(self.canvas.draw(box((0, 0, -0.05), (60, 60, 0.1))), floor)
        self.canvas.draw(box((0, 0, ceiling), (60, 60, 0.1)))
        for angle, distance in zip((0, np.pi / 2, -np.pi / 2), distances, strict=True):
            place = Pose.on_floor(0, 0, turn + angle)
            self._build_wall(place, distance, "plain" if angle else far_wall, rng)
            self.walls.append((place.rotation[:2, 0], distance))

    def _build_wall(self, place: Pose, distance: float, surface: str, rng: Generator) -> None:
        wall = [box((distance + 0.05, 0, 6), (0.1, 60, 12))]
        for _ in range(rng.integers(9)):  # door frames, radiators, cupboards and ducts
            size = (rng.exponential(0.25) % 0.8 + 0.03, rng.uniform(0.1, 1.6), rng.uniform(0.2, 2.3))
            lift = rng.choice([0, rng.uniform(0.3, 2)])
            wall.append(box((distance, rng.uniform(-7, 7), size[2] / 2 + lift), size))
        parts = self.canvas.draw(Mesh.join(wall).moved(place))
        self._finish(parts[:1], surface)
        # Windows, screens and dark doors.
        self.canvas.black_parts += [part for part in parts[1:] if rng.random() < 2 * self.black_share]

    def _finish(self, parts: range, surface: str) -> None:
        if surface == "black":
            self.canvas.black_parts += parts
        elif surface == "glossy":
            self.canvas.glossy_parts += parts

    def add_glass(self, rng: Generator) -> None:
        """A glass door or front across the way. Its frame gives readings, and its panes none."""
        distance, width, top = rng.uniform(1.2, 4), rng.uniform(0.8, 1.3), rng.uniform(2, 2.6)
        count, place = int(rng.integers(1, 6)), Pose.on_floor(0, rng.normal(0, 0.3), rng.normal(0, 0.25))
        span, sill = count * width, float(rng.choice([0.02, 0.1, 0.3]))
        self._finish(self.canvas.draw(box((distance, 0, top / 2), (0.01, span, top)).moved(place)), "black")
        frame = [box((distance, y * width - span / 2, top / 2), (0.06, 0.07, top)) for y in range(count + 1)]
        frame += [box((distance, 0, sill / 2), (0.06, span, sill)), box((distance, 0, top + 2), (0.1, 30, 4))]
        frame += [box((distance, side * (span / 2 + 8), 2), (0.1, 16, 4)) for side in (-1, 1)]
        self.canvas.draw(Mesh.join(frame).moved(place))
        self.walls.append((place.rotation[:2, 0], distance - 0.3))

    def random_spot(self, rng: Generator, nearest: float, farthest: float = FARTHEST_M) -> np.ndarray:
        """A place on the floor, in view or just beside it."""
        camera, pose = self.canvas.camera, self.canvas.pose
        half_view = math.atan(camera.cx / camera.fx)
        spot = rng.uniform(nearest, farthest) * np.array([1, math.tan(half_view * rng.uniform(-1.12, 1.12))])
        if -pose.up[2] > math.sin(math.radians(_STEEP_DEGREES)):  # most of those places would be out of view
            ray = pose.rotation @ (*rng.uniform(-1.1, 1.1, 2) * (camera.cx / camera.fx, camera.cy / camera.fy), 1)
            drop = pose.translation[2] * rng.uniform(0.65, 1)
            if -ray[2] * farthest > drop:
                spot = ray[:2] * drop / -ray[2]
        for normal, wall in self.walls:
            if spot @ normal > wall - 0.25 and rng.random() < 0.25:  # right against the wall
                spot -= normal * (spot @ normal - wall + rng.uniform(0.25, 0.4))
        return spot

    def claim(self, spot: np.ndarray, radius: float, leeway: float = 0.25) -> bool:
        """Takes a circle of floor, if it is free and leaves the camera this much room."""
        is_at_the_camera = math.hypot(*spot) < radius + leeway and self.canvas.pose.translation[2] < 2.3
        if is_at_the_camera or any(spot @ normal > wall - 0.24 for normal, wall in self.walls):
            return False
        if any(math.dist(spot, centre) < radius + taken for centre, taken in self.footprints):
            return False
        self.footprints.append((spot, radius))
        return True

    def put(self, actor: Actor, place: Pose, in_black: Sequence[int] = ()) -> None:
        """`in_black` are parts of the body."""
        self.cast.append((actor, place))
        parts = self.canvas.draw(actor.worn.moved(place), owner=len(self.cast))
        self.canvas.dark_parts.append(parts[HAIR])
        self.canvas.black_parts += [parts[part] for part in in_black]
        for prop in actor.props:
            self.canvas.draw(prop.moved(place))

    def add_people(self, actors: list[Actor], rng: Generator, grouping: float, nearest: float = NEAREST_M) -> None:
        for actor in actors:
            for _ in range(12):
                spot = self.random_spot(rng, nearest, nearest + 1.5 if rng.random() < 0.06 else FARTHEST_M)
                if self.cast and rng.random() < grouping:
                    spot = self.cast[-1][1].translation[:2] + rng.normal(0, 0.55, 2)
                place = Pose.on_floor(spot[0], spot[1], rng.uniform(0, 2 * np.pi))
                radius = _FOOTPRINTS_M.get(actor.posture, 0.24)
                if self._has_room(actor, place) and self.claim(spot, radius, leeway=nearest - 0.35):
                    self.put(actor, place, self._outfit(rng))
                    break

    def _outfit(self, rng: Generator) -> Sequence[int]:
        return _OUTFITS_IN_BLACK[rng.integers(len(_OUTFITS_IN_BLACK))] if rng.random() < self.black_share else ()

    def add_up_close(self, actor: Actor, rng: Generator) -> None:
        """With the middle of what shows of them 0.3 to 0.8 m from the lens."""
        for _ in range(60):
            spot = self.random_spot(rng, 0.3, 1.2)
            place = Pose.on_floor(spot[0], spot[1], rng.uniform(0, 2 * np.pi))
            height, width = self.canvas.depth.shape
            trial = Canvas.empty(height, width, self.canvas.camera, self.canvas.pose)
            trial.draw(actor.worn.moved(place))
            depths = trial.depth[np.isfinite(trial.depth)]
            shows = len(depths) > 0.08 * trial.depth.size and depths.min() > 0.12
            if shows and 0.3 <= np.median(depths) <= 0.8 and self.claim(spot, 0.24, leeway=0.05):
                self.put(replace(actor, props=[]), place)
                return

    def add_in_the_open(self, actor: Actor, farthest: float, rng: Generator) -> None:
        """Whole, and with nothing in front."""
        for _ in range(40):
            spot = self.random_spot(rng, 2.0, farthest)
            place = Pose.on_floor(spot[0], spot[1], rng.uniform(0, 2 * np.pi))
            if self._has_room(actor, place, least_in_view=1, most_hidden=0.03) and self.claim(spot, 0.24):
                self.put(actor, place)
                return

    def add_furniture(self, pieces: list[Mesh], rng: Generator, nearest: float = NEAREST_M) -> None:
        near_share = rng.choice([0.02, 0.02, 0.2])
        for piece in pieces:
            radius = 0.65 * np.abs(piece.vertices[:, :2]).max()
            for _ in range(2):
                # A few near things would hide everything else.
                reach = (nearest, nearest + 2) if rng.random() < near_share else (max(nearest, 2.0), FARTHEST_M)
                spot = self.random_spot(rng, *reach)
                if self.claim(spot, radius, leeway=nearest - 0.45 + 0.4 * radius):
                    parts = self.canvas.draw(piece.moved(Pose.on_floor(spot[0], spot[1], rng.uniform(0, 2 * np.pi))))
                    if rng.random() < self.black_share:
                        share = rng.choice([0.5, 1])
                        self.canvas.black_parts += [part for part in parts if rng.random() < share]
                    break

    def _has_room(self, actor: Actor, place: Pose, least_in_view: float = 0.06, most_hidden: float = 0.6) -> bool:
        """Whether enough of a person would be in view, and in front of what is there already."""
        points = (self.canvas.pose.inverse() @ place).apply(actor.body.mesh.vertices[::12])
        on_floor = place.apply(actor.body.mesh.vertices[::12])[:, :2]
        if np.linalg.norm(points, axis=1).min() < 0.3 or any(
            (on_floor @ normal).max() > wall + 0.03 for normal, wall in self.walls
        ):
            return False
        points[:, 2] = points[:, 2].clip(0.01)  # behind the lens is out of view
        u, v = self.canvas.camera.project(points).round().astype(int).T
        height, width = self.canvas.depth.shape
        in_view = (u >= 0) & (u < width) & (v >= 0) & (v < height)
        if in_view.mean() < least_in_view:
            return False
        behind = points[in_view, 2] - self.canvas.depth[v[in_view], u[in_view]]
        return bool((behind > 0).mean() < most_hidden and ((behind > 0) & (behind < 0.3)).mean() < 0.15)
