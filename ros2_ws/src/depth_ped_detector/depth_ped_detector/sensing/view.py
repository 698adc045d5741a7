"""One frame as every later stage sees it: metric, through a pinhole, and with up known."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..geometry.camera import Intrinsics
from ..geometry.lens import Straightening, straightening
from ..geometry.roll import Upright, upright
from .frame import Frame
from .grid import Grid
from .images import as_grey, read_only
from .readings import OUTSIDE
from .specks import is_speckled, without_specks

# Points on a box's outline, as shares of its sides. A body leaves the corners empty.
_OUTLINE = np.array([(0.15, 0), (0.85, 0), (0, 0.1), (1, 0.1), (0, 0.5), (1, 0.5), (0, 1), (1, 1), (0.5, 0), (0.5, 1)])


@dataclass(frozen=True, eq=False)
class View:
    """Anchors, windows and boxes are in the pixels of `camera`, which is upright however the real one is rolled."""

    frame: Frame
    coded: np.ndarray  # the frame's millimetres, with the codes of `readings`
    depth: np.ndarray  # the same through a pinhole lens, with specks filled. It is not turned
    upright: Upright
    grid: Grid
    lens: Straightening | None

    @classmethod
    def of(cls, frame: Frame, roll: int = 0, body: np.ndarray | None = None) -> View:
        """`body` holds, for each pixel on the robot's own body, the depth up to which that reaches."""
        depth, camera = frame.depth, frame.camera
        on_body = None if body is None else (body > 0) & (depth <= body)
        if frame.gaps is not None:
            depth = depth | frame.gaps
        if on_body is not None:
            depth = np.maximum(depth, on_body * np.uint16(OUTSIDE))
        coded = depth = read_only(depth, np.uint16)
        lens = straightening(camera, frame.distortion, depth.shape) if frame.distortion else None
        if lens:
            depth, camera = read_only(lens.apply(depth, OUTSIDE), np.uint16), lens.camera
        turned = upright(camera, depth.shape, roll)
        grid = Grid.thin(depth, turned)
        if is_speckled(grid.metres):
            depth = without_specks(depth, camera.fx)
            grid = Grid.thin(depth, turned)
        return cls(frame, coded, depth, turned, grid, lens)

    @property
    def camera(self) -> Intrinsics:
        return self.upright.camera

    @property
    def shape(self) -> tuple[int, int]:
        return self.upright.shape

    def grey(self) -> np.ndarray:
        """The frame's intensity, on the pixels of `depth`."""
        assert self.frame.intensity is not None
        grey = as_grey(self.frame.intensity)
        return read_only(self.lens.apply(grey, 0), grey.dtype) if self.lens else grey

    def image_boxes(self, boxes: np.ndarray) -> np.ndarray:
        """Upright boxes (N, 4) as x, y, width and height in the image as it came."""
        turn, shift = self.upright.to_pixels[:, :2], self.upright.to_pixels[:, 2]
        if not len(boxes) or (turn[0, 0] == 1 and not self.lens):
            return boxes
        points = (boxes[:, None, :2] + boxes[:, None, 2:] * _OUTLINE) @ turn.T + shift
        if self.lens:
            points = self.lens.to_raw(points)
        size = np.array(self.frame.depth.shape[::-1])
        low = points.min(1).clip(0, size - 1)
        high = points.max(1).clip(low + 1, size)
        return np.hstack([low, high - low])
