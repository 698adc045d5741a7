"""One frame, and the windows and descriptors that are cut from it. Training runs these very functions."""

from dataclasses import replace

import numpy as np

from ..geometry.camera import Intrinsics
from ..kernels.histograms import HDD, HOG, Descriptor
from ..sensing.grid import Grid
from . import windows

COARSE_HDD = replace(HDD, cell=4, noise_floor=150.0)
COARSE_LENGTH = COARSE_HDD.length(len(windows.COARSE.ys), len(windows.COARSE.xs))
FINE_LENGTH = HDD.length(len(windows.FINE.ys), len(windows.FINE.xs))


def fine_hdd(depth: np.ndarray, anchors: np.ndarray, camera: Intrinsics, kind: Descriptor = HDD) -> np.ndarray:
    """(N, length)."""
    return kind.of_strips(
        windows.depth_windows(depth, anchors, camera, windows.FINE), len(anchors), windows.FINE.strips
    )


def fine_hog(grey: np.ndarray, anchors: np.ndarray, camera: Intrinsics) -> np.ndarray:
    return HOG.of_strips(windows.intensity_windows(grey, anchors, camera), len(anchors), windows.FINE.strips)


class View:
    def __init__(self, depth: np.ndarray, camera: Intrinsics) -> None:
        self.depth, self.camera, self.grid = depth, camera, Grid.thin(depth, camera)

    def coarse_hdd(self, anchors: np.ndarray) -> np.ndarray:
        """In lanes, for the gate. From the grid, which is as fine as these windows and stays in the cache."""
        grid = self.grid
        return COARSE_HDD.of_lanes(
            windows.depth_windows(grid.millimetres, grid.cells(anchors), grid.camera, windows.COARSE)
        )

    def hdd(self, anchors: np.ndarray) -> np.ndarray:
        return fine_hdd(self.depth, anchors, self.camera)

    def hog(self, grey: np.ndarray, anchors: np.ndarray) -> np.ndarray:
        return fine_hog(grey, anchors, self.camera)

    def patches(self, anchors: np.ndarray) -> np.ndarray:
        return windows.patches(self.depth, anchors, self.camera)
