"""The windows and descriptors that are cut from a view. Training runs these very functions."""

from dataclasses import replace

import numpy as np

from ..kernels.histograms import HDD, HOG, Descriptor
from ..sensing.view import View
from . import windows
from .framing import Framing
from .windows import FARTHER_MM, HOLE_MM

COARSE_HDD = replace(HDD, cell=4, noise_floor=150.0)
COARSE_LENGTH = COARSE_HDD.length(len(windows.COARSE.ys), len(windows.COARSE.xs))
FINE_LENGTH = HDD.length(len(windows.FINE.ys), len(windows.FINE.xs))


def coarse_hdd(view: View, anchors: np.ndarray, hole_mm: float = HOLE_MM) -> np.ndarray:
    """In lanes, for the gate. From the grid, which is as fine as these windows and stays in the cache."""
    grid = view.grid
    places = windows.place(anchors, view.camera, grid.to_cells)
    return COARSE_HDD.of_lanes(windows.depth_windows(grid.millimetres, anchors, places, windows.COARSE, hole_mm))


def hdd(view: View, framing: Framing, hole_mm: float = HOLE_MM) -> np.ndarray:
    """(N, length)."""
    return fine_hdd(view.depth, framing.anchors, _places(view, framing), HDD, hole_mm)


def hog(view: View, grey: np.ndarray, framing: Framing) -> np.ndarray:
    return fine_hog(grey, _places(view, framing))


def fine_hdd(
    depth: np.ndarray, anchors: np.ndarray, places: np.ndarray, kind: Descriptor, hole_mm: float = FARTHER_MM
) -> np.ndarray:
    strips = windows.depth_windows(depth, anchors, places, windows.FINE, hole_mm)
    return kind.of_strips(strips)


def fine_hog(grey: np.ndarray, places: np.ndarray) -> np.ndarray:
    return HOG.of_strips(windows.intensity_windows(grey, places))


def patches(view: View, anchors: np.ndarray) -> np.ndarray:
    return windows.patches(view.depth, anchors, _places(view, Framing(anchors)), windows.PATCH)


def close_up_patches(view: View, framing: Framing) -> np.ndarray:
    return windows.patches(view.depth, framing.anchors, _places(view, framing), windows.CLOSE_UP)


def _places(view: View, framing: Framing) -> np.ndarray:
    return windows.place(framing.anchors, view.camera, view.upright.to_pixels, framing.stretches)
