"""The backdrop of the map: the cameras' ways, and what stood beside them."""

import math
from collections import Counter, defaultdict

import numpy as np

from ..report import Report
from .tracks import Spot, extend_path

CELL_M = 0.1
_INTERVAL_S, _SAMPLES_ACROSS = 0.5, 64
_LOWEST_M, _HIGHEST_M, _FARTHEST_MM = 0.3, 1.8, 6000
_BODY_REACH_M = 0.7
_LASTING_LOOKS = 4  # somebody who walks by fills a cell for fewer


class Surroundings:
    def __init__(self) -> None:
        self.camera_paths: dict[int, list[Spot]] = defaultdict(list)
        self.has_odometry = False
        self._looks = Counter[tuple[int, int]]()
        self._looked_at: dict[int, float] = {}

    def add(self, time: float, report: Report) -> None:
        frame = report.frame
        x, y, _ = report.to_world.translation.tolist()
        extend_path(self.camera_paths[frame.source], (x, y))
        self.has_odometry = self.has_odometry or frame.pose is not None
        is_due = time - self._looked_at.get(frame.source, -math.inf) >= _INTERVAL_S
        if not is_due or frame.pose is None or report.floor is None or report.people.is_broken:
            return
        self._looked_at[frame.source] = time
        step = max(frame.depth.shape[1] // _SAMPLES_ACROSS, 1)
        some = frame.depth[::step, ::step]
        rows, columns = np.nonzero((some > 0) & (some < _FARTHEST_MM))
        points = report.to_world.apply(frame.camera.unproject(columns * step, rows * step, some[rows, columns] / 1000))
        heights = points[:, 2] - report.floor
        spots = points[(heights > _LOWEST_M) & (heights < _HIGHEST_M), :2]
        for track in report.tracks:  # or a busy way would look like a wall
            spots = spots[np.linalg.norm(spots - track.position[:2], axis=1) > _BODY_REACH_M]
        cells = np.floor(spots / CELL_M).astype(int)
        self._looks.update(set(map(tuple, cells.tolist())))

    def filled_spots(self) -> np.ndarray:
        """(N, 2), in metres."""
        cells = [cell for cell, looks in self._looks.items() if looks >= _LASTING_LOOKS]
        return (np.reshape(cells, (-1, 2)) + 0.5) * CELL_M
