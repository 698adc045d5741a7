"""Machines and look-alikes: what a workshop holds that has legs, a trunk or a head, and is nobody."""

import numpy as np
from numpy.random import Generator

from psgan_augmentor.render.mesh import Mesh, blob, box, lathe, rod


def _feet(hub: float, spread: float, count: int, radius: float, rng: Generator) -> list[Mesh]:
    angles = rng.uniform(0, 6.3) + np.arange(count) * 2 * np.pi / count
    return [rod((0, 0, hub), (spread * np.cos(angle), spread * np.sin(angle), 0.03), radius) for angle in angles]


def _arm(shoulder: np.ndarray, rng: Generator) -> list[Mesh]:
    parts, radius = [], rng.uniform(0.03, 0.09)
    for _ in range(rng.integers(2, 5)):
        elbow = shoulder + rng.normal((0.05, 0, -0.08), 0.22)
        elbow[2] = max(elbow[2], 0.1)
        parts += [rod(shoulder, elbow, radius), blob(elbow, np.full(3, radius * rng.uniform(2, 3.2)), 0.6)]
        shoulder = elbow
    return parts


def tripod(rng: Generator) -> Mesh:
    hub, top = rng.uniform(0.5, 1.5), rng.uniform(0.05, 0.5)
    parts = _feet(hub, hub * rng.uniform(0.25, 0.55), 3, rng.uniform(0.012, 0.045), rng)
    parts.append(rod((0, 0, hub - 0.2), (0, 0, hub + top), 0.02))
    parts.append(blob((0, 0, hub + top), rng.uniform(0.08, 0.35, 3), rng.uniform(0.2, 1)))
    return Mesh.join(parts)


def pedestal(rng: Generator) -> Mesh:
    """A column on splayed feet, under a table top, a machine or a robot's arms."""
    height, radius = rng.uniform(0.6, 1.4), rng.uniform(0.04, 0.16)
    parts = _feet(
        rng.uniform(0.1, 0.35), rng.uniform(0.3, 0.65), int(rng.integers(3, 6)), rng.uniform(0.025, 0.06), rng
    )
    parts.append(lathe([0.1, height], [radius, radius], sides=int(rng.choice([4, 12]))))
    parts.append(blob((0, 0, height), rng.uniform((0.25, 0.25, 0.05), (0.7, 0.7, 0.6)), rng.uniform(0.15, 0.6)))
    for side in (-1, 1)[: rng.integers(3)]:
        parts += _arm(np.array([0, side * 0.25, height]), rng)
    return Mesh.join(parts)


def robot(rng: Generator) -> Mesh:
    base, height = rng.uniform((0.35, 0.35, 0.15), (0.8, 0.6, 0.5)), rng.uniform(0.5, 1.5)
    parts = [blob((0, 0, base[2] / 2), base, rng.uniform(0.15, 0.7))]
    if rng.random() < 0.85:
        parts.append(blob((0, 0, height / 2), (*rng.uniform(0.06, 0.36, 2), height), rng.uniform(0.1, 0.4)))
        parts.append(box((0.03, 0, height + 0.06), rng.uniform((0.04, 0.12, 0.06), (0.25, 0.4, 0.28))))
    if rng.random() < 0.5:
        parts += _arm(np.array([0.1, 0, 0.7 * height]), rng)
    return Mesh.join(parts)


def cart(rng: Generator) -> Mesh:
    """Its handle is at the low end of x."""
    length, width, handle = rng.uniform(0.6, 1.1), rng.uniform(0.4, 0.65), rng.uniform(0.85, 1.1)
    sides = (-width / 2, width / 2)
    parts = [rod((-length / 2, y, 0.05), (-length / 2, y, handle), 0.018) for y in sides]
    parts += [rod((length / 2, y, 0.05), (length / 2, y, handle * 0.85), 0.018) for y in sides]
    parts.append(rod((-length / 2, sides[0], handle), (-length / 2, sides[1], handle), 0.018))
    parts += [box((0, 0, level), (length, width, 0.04)) for level in (0.2, 0.8)[: rng.integers(1, 3)]]
    if rng.random() < 0.7:
        load = rng.uniform((0.4, 0.6, 0.3), (1, 1, 1.1)) * (length, width, 1)
        parts.append(box((0, 0, 0.22 + load[2] / 2), load))
    return Mesh.join(parts)


def posts(rng: Generator) -> Mesh:
    """Bollards, gas bottles, rolls or a trestle: from low down they look like legs."""
    height, radius, parts = rng.uniform(0.5, 1.7), rng.uniform(0.035, 0.12), []
    for index in range(rng.integers(1, 5)):
        foot = np.array([rng.normal(0, 0.06), index * rng.uniform(0.18, 0.45), 0])
        if rng.random() < 0.5:
            parts.append(rod(foot, foot + rng.normal((0, 0, height), 0.1), radius))
        else:
            profile = radius * np.array([rng.uniform(1, 1.8), 1, 1, rng.uniform(0.3, 1)])
            parts.append(lathe(height * np.array([0, 0.06, 0.85, 1]), profile).shifted(foot))
    return Mesh.join(parts).shifted((0, -0.25, 0))


def globe(rng: Generator) -> Mesh:
    """A ball, a helmet, a fan or a lamp, on a box or a stool."""
    support, size = rng.uniform((0.25, 0.25, 0.3), (0.6, 0.8, 1.2)), rng.uniform(0.15, 0.4)
    neck = rng.choice([0, rng.uniform(0, 0.3)])
    parts = [blob((0, 0, support[2] / 2), support, rng.uniform(0.05, 0.4))]
    parts.append(rod((0, 0, support[2]), (0, 0, support[2] + neck + 0.05), rng.uniform(0.01, 0.05)))
    shape = size * rng.uniform((0.4, 0.8, 0.8), (1.1, 1.1, 1.3))
    parts.append(blob((0, 0, support[2] + neck + shape[2] / 2), shape, rng.uniform(0.5, 1)))
    return Mesh.join(parts)


def barrel(rng: Generator) -> Mesh:
    """A bin, a drum, a cone or a tall vase."""
    height = rng.uniform(0.4, 1.3)
    return lathe(np.linspace(0, height, 4), rng.uniform(0.12, 0.32) * rng.uniform(0.5, 1.1, 4))


def bicycle(rng: Generator) -> Mesh:
    radius, parts = rng.uniform(0.2, 0.35), []
    for x in (-1.5 * radius, 1.5 * radius):
        rim = [(x + radius * np.cos(a), 0, radius + radius * np.sin(a)) for a in np.linspace(0, 2 * np.pi, 10)]
        parts += [rod(rim[i], rim[i + 1], 0.022) for i in range(9)]
        parts.append(rod((x, 0, radius), (0.6 * x, 0, 2.8 * radius), 0.025))
    parts.append(rod((-radius, 0, 2.3 * radius), (radius, 0, 2.3 * radius), 0.025))
    parts.append(rod((0.9 * radius, -0.28, 2.8 * radius), (0.9 * radius, 0.28, 2.8 * radius), 0.018))
    return Mesh.join([*parts, blob((-0.9 * radius, 0, 2.8 * radius), (0.27, 0.16, 0.07))])


EQUIPMENT = (tripod, pedestal, pedestal, robot, cart, posts, posts, globe, barrel, bicycle)
