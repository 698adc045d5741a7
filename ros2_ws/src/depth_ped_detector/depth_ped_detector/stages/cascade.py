"""The steps from anchors to evidence. Training runs these very functions."""

from dataclasses import dataclass, replace

import numpy as np

from ..camera import Intrinsics
from . import windows
from .candidates import strongest
from .descriptors import HDD, HOG
from .svm import Gate

COARSE_HDD = replace(HDD, cell=4, noise_floor=150.0)
COARSE_LENGTH = COARSE_HDD.length(len(windows.COARSE.ys), len(windows.COARSE.xs))
FINE_LENGTH = HDD.length(len(windows.FINE.ys), len(windows.FINE.xs))

# How many anchors may leave each stage. They bound the time of the worst frame.
MAX_ANCHORS, MAX_AFTER_COARSE, MAX_AFTER_SCREEN = 512, 80, 28
COARSE_SPACING_M, SCREEN_SPACING_M = 0.12, 0.3
CLEAR_GATE_MARGIN, SCREEN_FLOOR = 2.0, -2.3  # logits

# The verifier's outputs. Lengths are metres from the anchor.
LOGIT, EDGES, BODY_DEPTH = 0, slice(1, 5), 5


@dataclass(frozen=True, eq=False)
class View:
    """One frame, in the form that the stages read."""

    depth: np.ndarray
    camera: Intrinsics

    def coarse_hdd(self, anchors: np.ndarray) -> np.ndarray:
        return COARSE_HDD.of_lanes(windows.depth_windows(self.depth, anchors, self.camera, windows.COARSE))

    def hdd(self, anchors: np.ndarray) -> np.ndarray:
        return HDD.of_lanes(windows.depth_windows(self.depth, anchors, self.camera, windows.FINE))

    def hog(self, grey: np.ndarray, anchors: np.ndarray) -> np.ndarray:
        return HOG.of_lanes(windows.intensity_windows(grey, anchors, self.camera))

    def patches(self, anchors: np.ndarray) -> np.ndarray:
        return windows.patches(self.depth, anchors, self.camera)

    def pass_coarse(self, anchors: np.ndarray, gate: Gate, doubtful: int = MAX_AFTER_COARSE) -> np.ndarray:
        """Indices of the anchors that are worth a closer look. Past the best `doubtful`, only clear ones."""
        margins = gate.margins(self.coarse_hdd(anchors), len(anchors))
        rows = strongest(anchors, margins, self.camera.fx, self.camera.fy, COARSE_SPACING_M, MAX_AFTER_COARSE)
        return rows[: max(doubtful, int(np.count_nonzero(margins[rows] > CLEAR_GATE_MARGIN)))]

    def pass_screen(self, anchors: np.ndarray, logits: np.ndarray) -> np.ndarray:
        margins = logits - np.float32(SCREEN_FLOOR)
        return strongest(anchors, margins, self.camera.fx, self.camera.fy, SCREEN_SPACING_M, MAX_AFTER_SCREEN)
