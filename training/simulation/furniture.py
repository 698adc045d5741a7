"""Things that stand in rooms. Each is built around the origin, on z = 0, facing along x."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from depth_ped_detector.geometry.pose import Pose
from psgan_augmentor.render.mesh import Mesh, blob, box, lathe, rod
from psgan_augmentor.render.wheelchair import wheelchair

from .equipment import EQUIPMENT


def _legs(depth: float, width: float, height: float, thickness: float) -> list[Mesh]:
    corners = [(x * depth / 2, y * width / 2) for x in (-0.9, 0.9) for y in (-0.9, 0.9)]
    return [box((x, y, height / 2), (thickness, thickness, height)) for x, y in corners]


def crumpled(mesh: Mesh, amount: float, rng: Generator) -> Mesh:
    waves = np.sin(mesh.vertices @ rng.normal(0, 9, (3, 3)) + rng.uniform(0, 6, 3))
    return replace(mesh, vertices=mesh.vertices + amount * waves)


def chair(rng: Generator, seat: float = 0.45) -> Mesh:
    width, back, kind = rng.uniform(0.38, 0.55), rng.uniform(0.3, 0.6), rng.random()
    parts = [blob((0, 0, seat - 0.03), (0.45, width, 0.07), 0.4)]
    if kind < 0.45:  # an office chair, at times with a headrest
        parts += [rod((0, 0, 0.05), (0, 0, seat), 0.03), rod((-0.23, 0, seat), (-0.26, 0, seat + back), 0.025)]
        parts += [rod((0, 0, 0.1), (0.3 * np.cos(a), 0.3 * np.sin(a), 0.03), 0.02) for a in range(5)]
        parts.append(blob((-0.25, 0, seat + 0.08 + back / 2), (0.09, width, back), rng.uniform(0.3, 0.9)))
        if kind < 0.15:
            parts.append(blob((-0.26, 0, seat + back + 0.17), (0.08, 0.27, 0.17), 0.6))
    else:
        panel = back * rng.uniform(0.3, 1)
        parts += _legs(0.45, width, seat, rng.uniform(0.02, 0.045))
        parts += [rod((-0.2, y * width, seat), (-0.25, y * width, seat + back), 0.018) for y in (-0.45, 0.45)]
        parts.append(box((-0.24, 0, seat + back - panel / 2), (0.03, width, panel)))
    if rng.random() < 0.3:
        parts += [box((0, y * width, seat + 0.2), (0.35, 0.05, 0.04)) for y in (-0.55, 0.55)]
    if rng.random() < 0.12:  # a jacket over the back
        parts.append(crumpled(blob((-0.26, 0, seat + back - 0.25), (0.17, width + 0.1, 0.7), 0.6), 0.02, rng))
    return Mesh.join(parts)


def sofa(rng: Generator, seat: float = 0.42) -> Mesh:
    width, back, soft = rng.uniform(0.7, 2.3), rng.uniform(0.3, 0.6), rng.uniform(0.15, 0.5)
    parts = [blob((0, 0, seat / 2), (0.75, width, seat), soft)]
    parts.append(blob((-0.36, 0, (seat + back) / 2), (0.26, width, seat + back), soft))
    parts += [blob((-0.05, y * (width + 0.15), 0.31), (0.8, 0.22, 0.62), soft) for y in (-0.5, 0.5)]
    for _ in range(rng.integers(3)):
        centre = (-0.17, rng.uniform(-0.45, 0.45) * width, seat + 0.18)
        parts.append(crumpled(blob(centre, (0.17, 0.42, 0.42), 0.6), 0.02, rng))
    return Mesh.join(parts)


def small_thing(rng: Generator) -> Mesh:
    """A monitor, a vase, a box or a bag."""
    kind, size = rng.integers(4), rng.uniform(0.12, 0.5, 3)
    if kind == 0:
        screen = (float(rng.choice([0.04, 0.04, 0.35])), rng.uniform(0.35, 0.65), rng.uniform(0.25, 0.4))
        return Mesh.join([box((0, 0, 0.12 + screen[2] / 2), screen), box((0, 0, 0.08), (0.06, 0.1, 0.16))])
    if kind == 1:
        return lathe(np.linspace(0, size[2] * 1.3, 5), rng.uniform(0.02, 0.15, 5))
    if kind == 2:
        return box((0, 0, size[2] / 2), size)
    return crumpled(blob((0, 0, size[2] / 2), size * 1.15, rng.uniform(0.5, 1)), 0.02, rng)


def _cluttered(parts: list[Mesh], depth: float, width: float, height: float, rng: Generator) -> Mesh:
    for _ in range(rng.integers(5)):
        spot = Pose.on_floor(rng.uniform(-0.4, 0.4) * depth, rng.uniform(-0.45, 0.45) * width, rng.uniform(0, 6.3))
        parts.append(small_thing(rng).moved(spot).shifted((0, 0, height)))
    return Mesh.join(parts)


def table(rng: Generator) -> Mesh:
    depth, width = rng.uniform(0.5, 0.9), rng.uniform(0.7, 2)
    height = float(rng.choice([0.45, 0.74, 0.74, 0.9]))
    parts = [box((0, 0, height), (depth, width, 0.04)), *_legs(depth, width, height, rng.uniform(0.03, 0.07))]
    if rng.random() < 0.4:
        parts.append(box((0, 0, height * 0.6), (0.03, width * 0.95, height * 0.8)))
    return _cluttered(parts, depth, width, height, rng)


def cabinet(rng: Generator) -> Mesh:
    depth, width, height = rng.uniform(0.3, 0.7), rng.uniform(0.35, 1.5), rng.uniform(0.6, 2.1)
    return _cluttered([box((0, 0, height / 2), (depth, width, height))], depth, width, height, rng)


def shelves(rng: Generator) -> Mesh:
    width, height = rng.uniform(0.6, 1.6), rng.uniform(0.9, 2.3)
    parts = _legs(0.45, width, height, 0.04)
    for level in np.arange(0.15, height, rng.uniform(0.35, 0.6)):
        parts.append(_cluttered([box((0, 0, level), (0.45, width, 0.03))], 0.3, width, level, rng))
    return Mesh.join(parts)


def pillar(rng: Generator) -> Mesh:
    height, radius = float(rng.choice([rng.uniform(0.6, 1.9), 3.5])), rng.uniform(0.06, 0.32)
    return lathe([0, height], [radius, radius], sides=int(rng.choice([4, 12])))


def door(rng: Generator) -> Mesh:
    """An open door, a partition or a board on legs."""
    width, top, bottom = rng.uniform(0.45, 1.2), rng.uniform(1.3, 2.1), rng.choice([0, 0, 0.8])
    parts = [box((0, 0, (top + bottom) / 2), (0.05, width, top - bottom)), *_legs(0.05, width, top, 0.04)]
    return Mesh.join(parts)


def plant(rng: Generator) -> Mesh:
    height, spread, leaf = rng.uniform(0.7, 2.1), rng.uniform(0.1, 0.28), rng.uniform(0.05, 0.14)
    count = int(rng.integers(40, 220))
    centres = rng.normal(0, 1, (count, 1, 3)) * (spread, spread, height * 0.16) + (0, 0, height * 0.68)
    leaves = (centres + rng.normal(0, leaf, (count, 3, 3))).reshape(-1, 3)
    foliage = Mesh.plain(leaves, np.arange(3 * count).reshape(-1, 3))
    return Mesh.join([lathe([0, 0.35], [0.13, 0.2]), rod((0, 0, 0), (0, 0, height * 0.8), 0.025), foliage])


def coat_stand(rng: Generator) -> Mesh:
    height = rng.uniform(1.6, 1.95)
    parts = [rod((0, 0, 0), (0, 0, height), 0.022), lathe([0, 0.04], [0.22, 0.2])]
    for angle in rng.uniform(0, 6.3, rng.integers(1, 4)):
        hook, length = Pose.on_floor(0, 0, angle), rng.uniform(0.6, 1.2)
        coat = lathe(height - 0.1 - length * np.array([1, 0.6, 0.25, 0]), [0.22, 0.21, 0.17, 0.03], 0.55)
        parts.append(crumpled(coat, 0.02, rng).shifted((0.13, 0, 0)).moved(hook))
        parts.append(rod((0, 0, height - 0.2), (0.17, 0, height), 0.012).moved(hook))
    return Mesh.join(parts)


def stand(rng: Generator) -> Mesh:
    """A lamp, a fan, a sign or a camera on a tripod: a head with no shoulders."""
    height, size = rng.uniform(0.9, 1.85), rng.uniform(0.12, 0.45, 3)
    parts = [rod((0, 0, 0), (0, 0, height), 0.02), blob((0, 0, height), size, rng.uniform(0.2, 1))]
    hub = rng.uniform(0.1, 0.9) * height
    parts += [rod((0, 0, hub), (0.35 * np.cos(a), 0.35 * np.sin(a), 0), 0.018) for a in (0, 2.1, 4.2)]
    return Mesh.join(parts)


def pile(rng: Generator) -> Mesh:
    """Stacked boxes, bins, sacks or machinery."""
    parts, height = [], 0.0
    for _ in range(rng.integers(1, 5)):
        size = rng.uniform(0.2, 0.7, 3) * (1 - height / 3.5)
        centre = (*rng.normal(0, 0.06, 2), height + size[2] / 2)
        parts.append(box(centre, size) if rng.random() < 0.55 else blob(centre, size, rng.uniform(0.2, 0.7)))
        height += size[2] * 0.95
    return Mesh.join(parts)


def heap(rng: Generator) -> Mesh:
    """Bags, bedding or a rolled carpet on the floor."""
    parts = []
    for _ in range(rng.integers(1, 4)):
        size = rng.uniform((0.25, 0.25, 0.15), (0.7, 1.3, 0.45))
        parts.append(crumpled(blob((*rng.normal(0, 0.25, 2), size[2] / 2), size, rng.uniform(0.3, 1)), 0.025, rng))
    return Mesh.join(parts)


def frame(rng: Generator) -> Mesh:
    """A ladder, a railing, a trolley or pipes."""
    width, height = rng.uniform(0.4, 1.5), rng.uniform(0.8, 2)
    radius, lean = rng.uniform(0.015, 0.05), rng.uniform(0, 0.5)
    parts = [rod((x, y, 0), (0, y, height), radius) for x in (-lean, lean) for y in (-width / 2, width / 2)]
    for share in np.linspace(0, 0.85, rng.integers(1, 7)):
        x, z = lean * share, height * (1 - share)
        parts.append(rod((x, -width / 2, z), (x, width / 2, z), radius))
    return Mesh.join(parts)


def bed(rng: Generator, height: float = 0.0) -> Mesh:
    width, height = rng.uniform(0.9, 1.8), height or rng.uniform(0.35, 0.65)
    parts = [blob((0, 0, height / 2), (2, width, height), 0.2), box((-1, 0, 0.5), (0.06, width, 1))]
    parts.append(crumpled(blob((-0.75, 0, height + 0.06), (0.4, width * 0.6, 0.18), 0.6), 0.02, rng))
    return Mesh.join(parts)


def jumble(rng: Generator) -> Mesh:
    """Soft and hard shapes of about a body's size, in no body's order: whatever the other pieces leave out."""
    reach, parts = rng.uniform((0.08, 0.1, 0.5), (0.25, 0.5, 1.9)), []
    for _ in range(rng.integers(3, 11)):
        centre, size, kind = rng.uniform((-1, -1, 0.05), 1) * reach, rng.uniform(0.08, 0.75, 3) ** 1.3, rng.random()
        if kind < 0.25:
            parts.append(rod(centre, rng.uniform((-1, -1, 0), 1) * reach, rng.uniform(0.015, 0.07)))
        else:
            solid = box(0, size) if kind < 0.5 else crumpled(blob(0, size, rng.uniform(0.3, 1)), 0.025, rng)
            parts.append(solid.moved(Pose(Rotation.from_rotvec(rng.normal(0, 0.4, 3)).as_matrix(), centre)))
    return Mesh.join(parts)


def drape(rng: Generator) -> Mesh:
    """A curtain, towels or clothes on a rail."""
    top, length, parts = rng.uniform(1.1, 2.4), rng.uniform(0.4, 1), []
    for y in (np.arange(count := rng.integers(2, 8)) - count / 2) * rng.uniform(0.06, 0.16):
        fold = lathe([top * (1 - length * rng.uniform(0.8, 1)), top - 0.15, top], rng.uniform(0.03, 0.12, 3), 1.5)
        parts.append(crumpled(fold, 0.015, rng).shifted((rng.normal(0, 0.03), y, 0)))
    return Mesh.join(parts)


def sack(rng: Generator) -> Mesh:
    """A rucksack, a bin bag or a beanbag, with straps."""
    size = rng.uniform((0.2, 0.3, 0.35), (0.6, 0.7, 1.0))
    parts = [crumpled(blob((0, 0, size[2] / 2), size, rng.uniform(0.4, 1)), 0.025, rng)]
    for _ in range(rng.integers(4)):
        start, end = rng.uniform(-0.6, 0.6, (2, 3)) * size + (0, 0, size[2] / 2)
        parts.append(blob(start, size * rng.uniform(0.2, 0.6, 3), 0.7) if rng.random() < 0.5 else rod(start, end, 0.02))
    return Mesh.join(parts)


def any_piece(rng: Generator) -> Mesh:
    """Half of them are stretched, which makes shapes that no maker here has thought of."""
    piece = FURNITURE[rng.integers(len(FURNITURE))](rng)
    stretch = np.exp(rng.normal(0, 0.2, 3)) if rng.random() < 0.5 else 1
    return replace(piece, vertices=piece.vertices * stretch)


def toppled(rng: Generator) -> Mesh:
    mesh = FURNITURE[rng.integers(len(FURNITURE) - 1)](rng)
    tipped = mesh.moved(Pose(Rotation.from_euler("y", rng.uniform(0.2, 1.6)).as_matrix(), np.zeros(3)))
    return tipped.shifted((0, 0, -tipped.vertices[:, 2].min()))


FURNITURE: tuple[Callable[[Generator], Mesh], ...] = (
    *(chair, chair, chair, table, table, cabinet, cabinet, sofa, shelves, pillar, door, plant),
    *EQUIPMENT,
    *(coat_stand, stand, pile, pile, heap, frame, bed, small_thing, wheelchair, jumble, jumble, drape, sack, toppled),
)
