"""Where the robot drives. It starts at the origin, and its goal lies along x."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from ped_training.simulation.clips import hall
from psgan_augmentor.render.mesh import Mesh, box

from .people import Person

FAULTS = ("killed_node", "dead_camera", "no_transform")
_HEIGHT_M = 2.4
_BY_THE_DOOR = ((0.8, 2.75), (3.65, 4.8))


@dataclass(frozen=True, eq=False)
class Scene:
    solids: Mesh
    people: list[Person] = field(default_factory=list)
    glass: Mesh | None = None  # on the map, but neither the lidar nor the camera gets a reading from it
    yaw: float = 0.0  # of the robot at the start
    goal: float = 5.5
    fault: str = ""
    seconds: float = 60.0  # after which the run has failed


def _wall(x0: float, x1: float, y0: float, y1: float, height: float = _HEIGHT_M) -> Mesh:
    return box(((x0 + x1) / 2, (y0 + y1) / 2, height / 2), (abs(x1 - x0), abs(y1 - y0), height))


def _room(rng: Generator, *walls: Mesh, clear: float = 4.0) -> Mesh:
    return Mesh.join([hall(7.5, clear, 8, rng), *walls])


def _sides(x0: float, x1: float, width: float, middle: float = 0.0) -> list[Mesh]:
    """A passage along x, which is the only way."""
    return [_wall(x0, x1, middle + side * width / 2, side * 4.5) for side in (-1, 1)]


def door(rng: Generator) -> Scene:
    return Scene(_room(rng, *_sides(2.7, 2.85, 0.9, rng.uniform(-0.7, 0.7))))


def corridor(rng: Generator) -> Scene:
    return Scene(_room(rng, *_sides(1.2, 4.6, 1.2, rng.uniform(-0.4, 0.4))))


def glass(rng: Generator) -> Scene:
    """A glass front with an open door."""
    middle, width = rng.uniform(-0.7, 0.7), rng.uniform(1.1, 1.5)
    posts = [middle + side * (width / 2 + 1.1 * pane) for side in (-1, 1) for pane in range(4)]
    frame = [_wall(2.97, 3.03, y - 0.035, y + 0.035) for y in posts] + [box((3, 0, _HEIGHT_M + 1), (0.1, 9, 2))]
    return Scene(_room(rng, *frame), glass=Mesh.join(_sides(2.995, 3.005, width, middle)))


def dock(rng: Generator) -> Scene:
    """The robot stands in a bay, with its nose at the wall."""
    nose, half = rng.uniform(0.32, 0.4), rng.uniform(0.42, 0.5)
    bay = [_wall(-1.9, -nose, -4.5, 4.5), *(_wall(-nose, 0.4, side * half, side * 1.2, 1.8) for side in (-1, 1))]
    return Scene(_room(rng, *bay), yaw=math.pi, goal=2.5)


def standing(rng: Generator) -> Scene:
    return Scene(_room(rng), [Person(rng, (rng.uniform(2.5, 3.3), rng.normal(0, 0.12)))])


def lying(rng: Generator) -> Scene:
    """Under the lidar's plane."""
    while True:
        person = Person(rng, (rng.uniform(2.7, 3.2), rng.normal(0, 0.15)), posture="lying")
        if not len(person.section()):
            return Scene(_room(rng, clear=4.6), [person])


def _crosser(rng: Generator, speed: float, child: bool = False) -> Person:
    """Timed to meet a robot that drives on at 0.5 m/s."""
    x, side = rng.uniform(2.3, 3.2), rng.choice([-1, 1])
    sets_off = (x - rng.uniform(0.1, 0.7)) / 0.5 + 0.4 - 2.4 / speed
    return Person(rng, (x, 2.4 * side), [(x + rng.normal(0, 0.2), -2.4 * side)], speed, sets_off, child=child)


def crossing(rng: Generator) -> Scene:
    return Scene(_room(rng, clear=5.6), [_crosser(rng, rng.uniform(0.8, 1.4))])


def child(rng: Generator) -> Scene:
    return Scene(_room(rng, clear=5.6), [_crosser(rng, rng.uniform(0.7, 1.6), child=True)])


def head_on(rng: Generator) -> Scene:
    y = rng.normal(0, 0.15)
    person = Person(rng, (7, y), [(-1.5, y)], rng.uniform(0.8, 1.3), rng.uniform(0.5, 2))
    return Scene(hall(9.5, 4, 8, rng), [person], goal=8.0)


def doorway(rng: Generator) -> Scene:
    """Somebody steps out into a passage of 2.4 m, and walks off the way that the robot came."""
    side, speed = rng.choice([-1, 1]), rng.uniform(0.7, 1.1)
    walls = [_wall(0.8, 4.8, -side * 1.2, -side * 5.3), *(_wall(*x, side * 1.2, side * 5.3) for x in _BY_THE_DOOR)]
    way = [(3.2, -side * 0.65), (-1.5, -side * 0.65)]
    sets_off = (3.2 - rng.uniform(0.8, 1.5)) / 0.5 + 0.4 - 2.0 / speed
    return Scene(_room(rng, *walls, clear=5.6), [Person(rng, (3.2, side * 2.0), way, speed, sets_off)])


def group(rng: Generator) -> Scene:
    count, centre = int(rng.integers(3, 5)), np.array([2.9, rng.normal(0, 0.2)])
    angles = rng.uniform(0, 2 * math.pi) + 2 * math.pi * np.arange(count) / count
    spots = centre + 0.62 * np.column_stack([np.cos(angles), np.sin(angles)])
    return Scene(_room(rng, clear=5.0), [Person(rng, spot) for spot in spots])


def blocked(rng: Generator) -> Scene:
    """Somebody stands in the only door for 45 s."""
    person = Person(rng, (2.6, 0), [(3.6, 0), (3.8, 1.7)], sets_off_s=45)
    return Scene(_room(rng, *_sides(2.7, 2.85, 0.9)), [person], seconds=90)


def _with_fault(fault: str) -> Callable[[Generator], Scene]:
    return lambda rng: Scene(_room(rng), goal=3.5, fault=fault)


EMPTY = {build.__name__: build for build in (door, corridor, glass, dock)}
PEOPLED = {build.__name__: build for build in (standing, crossing, head_on, doorway, child, lying, group, blocked)}
SCENES = EMPTY | PEOPLED | {fault: _with_fault(fault) for fault in FAULTS}
