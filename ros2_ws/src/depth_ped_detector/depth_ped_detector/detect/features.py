"""The windows and descriptors that are cut from a view. Training runs these very functions."""

from dataclasses import replace

import numpy as np

from ..kernels.histograms import HDD, HOG, Descriptor
from ..sensing.view import View
from . import windows

COARSE_HDD = replace(HDD, cell=4, noise_floor=150.0)
COARSE_LENGTH = COARSE_HDD.length(len(windows.COARSE.ys), len(windows.COARSE.xs))
FINE_LENGTH = HDD.length(len(windows.FINE.ys), len(windows.FINE.xs))


def coarse_hdd(view: View, anchors: np.ndarray) -> np.ndarray:
    """In lanes, for the gate. From the grid, which is as fine as these windows and stays in the cache."""
    grid = view.grid
    places = windows.place(anchors, view.camera, grid.to_cells)
    return COARSE_HDD.of_lanes(windows.depth_windows(grid.millimetres, anchors, places, windows.COARSE))


def hdd(view: View, anchors: np.ndarray) -> np.ndarray:
    """(N, length)."""
    return fine_hdd(view.depth, anchors, _places(view, anchors))


def hog(view: View, grey: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    return fine_hog(grey, _places(view, anchors))


def fine_hdd(depth: np.ndarray, anchors: np.ndarray, places: np.ndarray, kind: Descriptor = HDD) -> np.ndarray:
    strips = windows.depth_windows(depth, anchors, places, windows.FINE)
    return kind.of_strips(strips, len(anchors), windows.FINE.strips)


def fine_hog(grey: np.ndarray, places: np.ndarray) -> np.ndarray:
    return HOG.of_strips(windows.intensity_windows(grey, places), len(places), windows.FINE.strips)


def patches(view: View, anchors: np.ndarray) -> np.ndarray:
    return windows.patches(view.depth, anchors, _places(view, anchors))


def _places(view: View, anchors: np.ndarray) -> np.ndarray:
    return windows.place(anchors, view.camera, view.upright.to_pixels)
