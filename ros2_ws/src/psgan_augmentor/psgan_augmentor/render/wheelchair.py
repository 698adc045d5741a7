"""A wheelchair, which faces along x."""

import numpy as np
from numpy.random import Generator

from .mesh import Mesh, blob, box, rod


def wheelchair(rng: Generator, seat: float = 0.48) -> Mesh:
    parts = [box((0.03, 0, seat - 0.03), (0.45, 0.45, 0.06)), box((-0.21, 0, seat + 0.22), (0.04, 0.45, 0.44))]
    rim = [(-0.1 + 0.3 * np.cos(a), 0.3 + 0.3 * np.sin(a)) for a in np.linspace(0, 2 * np.pi, 11)]
    for y in (-0.3, 0.3):
        parts += [rod((rim[i][0], y, rim[i][1]), (rim[i + 1][0], y, rim[i + 1][1]), 0.02) for i in range(10)]
        parts += [rod((0.25, y * 0.7, seat), (0.45, y * 0.7, 0.05), 0.018), rod((-0.1, y, 0.3), (0.3, y, 0.1), 0.018)]
        parts.append(box((0, y * 0.85, seat + 0.2), (0.35, 0.05, 0.04)))
        if rng.random() < 0.3:
            parts.append(blob((-0.1, y, 0.3), (0.58, 0.03, 0.58)))
    return Mesh.join(parts)
