"""Cuts windows of a fixed size in metres around anchors, so that no scale has to be searched."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..geometry.camera import Intrinsics
from ..kernels.compiler import kernel
from ..kernels.histograms import CELL
from ..kernels.simd import LANES, aligned_empty, if_less, load, maximum, minimum, pick, splat, sqrt, store

# Depth is clipped around the anchor, so that a far wall and a near one make the same edge.
NEARER_MM, FARTHER_MM = 450.0, 650.0

# A patch holds a code for each pixel: 0 to 252 for relative depth, then these two.
HOLE, OUTSIDE = 254, 255
_CODE_MIDDLE, _CODE_HALF_MM = 126, 500.0


@dataclass(frozen=True, eq=False)
class Layout:
    """Where a window's columns and rows lie, in metres from the anchor."""

    xs: np.ndarray
    ys: np.ndarray
    strips: int = 1  # lanes for each window. With several, a few large windows cost less than sixteen

    @classmethod
    def spanning(
        cls, width: int, height: int, half_width: float, above: float, below: float, focus: float = 0.0
    ) -> "Layout":
        """With a `focus` in metres, samples are densest within that distance of the head."""

        def spread(low: float, high: float, count: int, centre: float) -> np.ndarray:
            if not focus:
                return np.linspace(low, high, count, dtype=np.float32)
            ends = np.arcsinh((np.array([low, high]) - centre) / focus)
            return (np.sinh(np.linspace(ends[0], ends[1], count)) * focus + centre).astype(np.float32)

        return cls(spread(-half_width, half_width, width, 0.0), spread(-above, below, height, 0.15))

    @cached_property
    def strip_ys(self) -> np.ndarray:
        """(strips, rows). Strips overlap by one cell, and have a row more at each end, for the gradient."""
        last = len(self.ys) - 1
        step = (len(self.ys) - CELL) // self.strips
        rows = step * np.arange(self.strips)[:, None] + np.arange(-1, step + CELL + 1)
        return np.asarray(self.ys[last - np.abs(last - np.abs(rows))])


COARSE = Layout.spanning(20, 28, half_width=0.8, above=0.35, below=1.7, focus=0.3)
FINE = replace(Layout.spanning(64, 128, half_width=0.55, above=0.25, below=1.95), strips=5)
PATCH = Layout.spanning(32, 48, half_width=1.2, above=0.7, below=2.1, focus=0.3)


def depth_windows(depth: np.ndarray, anchors: np.ndarray, camera: Intrinsics, layout: Layout) -> np.ndarray:
    """(groups, rows, width, 16) millimetres relative to each anchor. A hole counts as far away."""
    windows = _gather(depth, anchors, camera.fx, camera.fy, layout.xs, layout.strip_ys)
    _make_relative(windows, anchors, layout.strips)
    return windows


def intensity_windows(grey: np.ndarray, anchors: np.ndarray, camera: Intrinsics) -> np.ndarray:
    """(groups, rows, 64, 16) grey levels, each window at the same exposure."""
    windows = _gather(grey, anchors, camera.fx, camera.fy, FINE.xs, FINE.strip_ys)
    _expose(windows, len(anchors), FINE.strips)
    return windows


def patches(depth: np.ndarray, anchors: np.ndarray, camera: Intrinsics) -> np.ndarray:
    """(N, height, width) codes for the verifier, which tell holes and the frame's edge from depth."""
    return _encode(depth, anchors, camera.fx, camera.fy, PATCH.xs, PATCH.ys)


def _code_channels() -> np.ndarray:
    """What the verifier sees for each code: fine shape, coarse depth, and why a reading is missing."""
    companded = (np.arange(256).clip(0, 2 * _CODE_MIDDLE) - _CODE_MIDDLE) / (_CODE_MIDDLE + 1)
    metres = _CODE_HALF_MM / 1000 * companded / (1 - np.abs(companded))
    channels = np.column_stack([np.tanh(metres / 0.2), np.tanh(metres / 0.9), np.zeros(256)])
    channels[HOLE], channels[OUTSIDE] = (1, 1, 1), (0, 0, -1)
    return channels.astype(np.float32)


CODE_CHANNELS = _code_channels()


@kernel
def _pixels(anchors: np.ndarray, axis: int, offsets: np.ndarray, focal: float) -> np.ndarray:
    """Each window's image columns or rows, which may lie outside the image."""
    pixels = np.empty((len(anchors), len(offsets)), np.int32)
    for n in range(len(anchors)):
        scale, centre = np.float32(focal / anchors[n, 2]), anchors[n, axis] + np.float32(0.5)
        for i in range(len(offsets)):
            pixels[n, i] = np.floor(centre + offsets[i] * scale)
    return pixels


@kernel
def _gather(image: np.ndarray, anchors: np.ndarray, fx: float, fy: float, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """Nearest pixels, since blending would invent surfaces at edges. The frame's edge repeats outwards."""
    (strips, height), width = ys.shape, len(xs)
    columns, rows = _pixels(anchors, 0, xs, fx), _pixels(anchors, 1, ys.reshape(-1), fy).reshape(-1, height)
    groups = -(-len(rows) // LANES)
    windows = aligned_empty(groups * height * width * LANES).reshape(groups, height, width * LANES)
    flat, inside, starts = image.reshape(-1), np.empty(width * LANES, np.uint32), np.empty(LANES, np.uint32)
    for group in range(groups):
        for lane in range(LANES):  # spare lanes repeat the last strip
            wanted = columns[min(group * LANES + lane, len(rows) - 1) // strips]
            for x in range(width):
                inside[np.uint64(x * LANES + lane)] = min(max(wanted[x], 0), image.shape[1] - 1)
        for y in range(height):
            for lane in range(LANES):
                row = rows[min(group * LANES + lane, len(rows) - 1), y]
                starts[lane] = min(max(row, 0), image.shape[0] - 1) * image.shape[1]
            for at in range(0, width * LANES, LANES):
                store(windows, (group * height + y) * width * LANES + at, pick(flat, starts, inside, at))
    return windows.reshape(groups, height, width, LANES)


@kernel
def _make_relative(windows: np.ndarray, anchors: np.ndarray, strips: int) -> None:
    depths = np.zeros(len(windows) * LANES, np.float32)
    for lane in range(len(anchors) * strips):
        depths[lane] = anchors[lane // strips, 2] * 1000
    for group in range(len(windows)):
        window, anchor = windows[group], load(depths, group * LANES)
        for at in range(0, window.size, LANES):
            value = load(window, at)
            clipped = minimum(maximum(value - anchor, -NEARER_MM), FARTHER_MM)
            store(window, at, if_less(value, 0.5, FARTHER_MM, clipped))


@kernel
def _expose(windows: np.ndarray, count: int, strips: int) -> None:
    """Square-root gamma around the window's mean, which also evens out 8-bit, 16-bit and dim images."""
    totals = np.empty(len(windows) * LANES, np.float32)
    for group in range(len(windows)):
        window, total = windows[group], splat(1e-3)
        for at in range(0, window.size, LANES):
            root = sqrt(load(window, at))
            store(window, at, root)
            total = total + root
        store(totals, group * LANES, total)
    for first in range(0, count * strips, strips):
        mean = totals[first : first + strips].mean()
        for lane in range(first, first + strips):
            totals[lane] = mean
    for group in range(len(windows)):
        window = windows[group]
        gain = (128.0 * window.size / LANES) / load(totals, group * LANES)
        for at in range(0, window.size, LANES):
            store(window, at, minimum(load(window, at) * gain, 255))


@kernel
def _encode(depth: np.ndarray, anchors: np.ndarray, fx: float, fy: float, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    columns, rows = _pixels(anchors, 0, xs, fx), _pixels(anchors, 1, ys, fy)
    codes = np.empty((len(anchors), rows.shape[1], columns.shape[1]), np.uint8)
    line, inside = np.empty(columns.shape[1], np.float32), np.empty(columns.shape[1], np.uint32)
    for n in range(len(anchors)):
        anchor, wanted = anchors[n, 2] * np.float32(1000), columns[n]
        for x in range(len(line)):
            inside[x] = min(max(wanted[x], 0), depth.shape[1] - 1)
        for y in range(rows.shape[1]):
            if not 0 <= rows[n, y] < depth.shape[0]:
                codes[n, y] = OUTSIDE
                continue
            row = np.uint32(rows[n, y])
            for x in range(len(line)):
                line[x] = depth[row, inside[x]]
            target = codes[n, y]
            for x in range(len(line)):
                value = line[x]
                relative = (value - anchor) / (abs(value - anchor) + np.float32(_CODE_HALF_MM))
                code = np.int32(relative * np.float32(_CODE_MIDDLE) + np.float32(_CODE_MIDDLE + 0.5))
                target[x] = OUTSIDE if wanted[x] != inside[x] else HOLE if (value == 0) | (value == 65535) else code
    return codes
