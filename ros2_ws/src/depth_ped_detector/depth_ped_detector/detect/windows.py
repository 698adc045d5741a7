"""Cuts windows of a fixed size in metres around anchors, so that no scale has to be searched."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..geometry.camera import Intrinsics
from ..kernels.compiler import kernel
from ..kernels.histograms import CELL
from ..kernels.simd import (
    LANES,
    absolute,
    aligned_empty,
    if_less,
    load,
    maximum,
    minimum,
    pick,
    splat,
    sqrt,
    store,
    store_indices,
)
from ..sensing import readings
from .anchors import DEPTH

# Depth is clipped around the anchor, so that a far wall and a near one make the same edge.
NEARER_MM, FARTHER_MM = 450.0, 650.0
# Halfway back, a hole has a body's outline both where it is the dark body and where it is the far background.
HOLE_MM = 280.0

# A patch holds a code for each pixel: 0 to 252 for relative depth, then these two.
HOLE, OUTSIDE = 254, 255
_CODE_MIDDLE, _CODE_HALF_MM = 126, 500.0
_UNTURNED = np.eye(2, 3)


@dataclass(frozen=True, eq=False)
class Layout:
    """Where a window's columns and rows lie, in metres from the anchor."""

    xs: np.ndarray
    ys: np.ndarray
    strips: int = 1  # lanes for each window. With several, a few large windows cost less than a full group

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
CLOSE_UP = Layout.spanning(48, 48, half_width=1, above=1, below=1)  # stretched over a box


def place(
    anchors: np.ndarray, camera: Intrinsics, to_pixels: np.ndarray = _UNTURNED, stretches: np.ndarray | None = None
) -> np.ndarray:
    """(N, 2, 3): for each anchor, the map from metres across and down to the image's column and row.

    `stretches` (N, 2) make each window that many times as wide and as high.
    """
    places = np.asarray(_place(anchors, camera.fx, camera.fy, to_pixels))
    if stretches is not None:
        places[:, :, :2] *= stretches[:, None]
    return places


def depth_windows(
    depth: np.ndarray, anchors: np.ndarray, places: np.ndarray, layout: Layout, hole_mm: float
) -> np.ndarray:
    """(groups, rows, width, lanes) millimetres relative to each anchor."""
    windows = _gather(depth, places, layout.xs, layout.strip_ys)
    _make_relative(windows, anchors, layout.strips, hole_mm)
    return windows


def intensity_windows(grey: np.ndarray, places: np.ndarray) -> np.ndarray:
    """(groups, rows, 64, lanes) grey levels, each window at the same exposure."""
    windows = _gather(grey, places, FINE.xs, FINE.strip_ys)
    _expose(windows, len(places), FINE.strips)
    return windows


def patches(depth: np.ndarray, anchors: np.ndarray, places: np.ndarray, layout: Layout) -> np.ndarray:
    """(N, height, width) codes for the networks, which tell holes and the frame's edge from depth."""
    return _encode(depth, anchors, places, layout.xs, layout.ys)


def _code_channels() -> np.ndarray:
    """What a network sees for each code: fine shape, coarse depth, and why a reading is missing."""
    companded = (np.arange(256).clip(0, 2 * _CODE_MIDDLE) - _CODE_MIDDLE) / (_CODE_MIDDLE + 1)
    metres = _CODE_HALF_MM / 1000 * companded / (1 - np.abs(companded))
    channels = np.column_stack([np.tanh(metres / 0.2), np.tanh(metres / 0.9), np.zeros(256)])
    channels[HOLE], channels[OUTSIDE] = (1, 1, 1), (0, 0, -1)
    return channels.astype(np.float32)


CODE_CHANNELS = _code_channels()


@kernel
def _place(anchors: np.ndarray, fx: float, fy: float, to_pixels: np.ndarray) -> np.ndarray:
    places = np.empty((len(anchors), 2, 3), np.float32)
    for n, (column, row, z) in enumerate(anchors):
        for axis, (across, down, shift) in enumerate(to_pixels):
            places[n, axis, 0], places[n, axis, 1] = across * fx / z, down * fy / z
            places[n, axis, 2] = across * (column + 0.5) + down * (row + 0.5) + shift
    return places


@kernel
def _gather(image: np.ndarray, places: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """Nearest pixels, since blending would invent surfaces at edges. The frame's edge repeats outwards."""
    (strips, height), width = ys.shape, len(xs)
    count = len(places) * strips
    groups = -(-count // LANES)
    windows = aligned_empty(groups * height * width * LANES)
    terms, downs = np.empty((2, 3, LANES), np.float32), np.empty((height, LANES), np.float32)
    pixels, (image_height, image_width) = image.reshape(-1), image.shape
    sources = np.empty(width * LANES, np.uint32)
    for group in range(groups):
        for lane in range(LANES):  # spare lanes repeat the last strip
            window, strip = divmod(min(group * LANES + lane, count - 1), strips)
            for axis, term in np.ndindex(2, 3):
                terms[axis, term, lane] = places[window, axis, term]
            for y in range(height):
                downs[y, lane] = ys[strip, y]
        column_step, row_step = load(terms, 0), load(terms, 3 * LANES)
        for y in range(height):
            down = load(downs, y * LANES)
            middle_column = load(terms, LANES) * down + load(terms, 2 * LANES)
            middle_row = load(terms, 4 * LANES) * down + load(terms, 5 * LANES)
            for x in range(width):
                column = minimum(maximum(middle_column + column_step * xs[x], 0), image_width - 1)
                row = minimum(maximum(middle_row + row_step * xs[x], 0), image_height - 1)
                store_indices(sources, x * LANES, row, column, image_width)
            for at in range(0, width * LANES, LANES):
                store(windows, (group * height + y) * width * LANES + at, pick(pixels, sources, at))
    return windows.reshape(groups, height, width, LANES)


@kernel
def _make_relative(windows: np.ndarray, anchors: np.ndarray, strips: int, hole_mm: float) -> None:
    depths = np.zeros(len(windows) * LANES, np.float32)
    for lane in range(len(anchors) * strips):
        depths[lane] = anchors[lane // strips, DEPTH] * 1000
    for group in range(len(windows)):
        window, anchor = windows[group], load(depths, group * LANES)
        for at in range(0, window.size, LANES):
            value = load(window, at)
            clipped = minimum(maximum(value - anchor, -NEARER_MM), FARTHER_MM)
            store(window, at, if_less(value, 0.5, hole_mm, clipped))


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
def _encode(depth: np.ndarray, anchors: np.ndarray, places: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    codes = np.empty((len(anchors), len(ys), len(xs)), np.uint8)
    pixels, (height, width) = depth.reshape(-1), depth.shape
    sources, values = np.empty(codes[:1].size, np.uint32), np.empty(codes[:1].size, np.float32)
    for n in range(len(anchors)):
        (column_step, column_down, first_column), (row_step, row_down, first_row) = places[n, 0], places[n, 1]
        for y in range(len(ys)):
            for x in range(0, len(xs), LANES):
                column = load(xs, x) * column_step + (first_column + column_down * ys[y])
                row = load(xs, x) * row_step + (first_row + row_down * ys[y])
                near_column = minimum(maximum(column, 0), width - 0.01)
                near_row = minimum(maximum(row, 0), height - 0.01)
                store_indices(sources, y * len(xs) + x, near_row, near_column, width)
                store(values, y * len(xs) + x, absolute(near_column - column) + absolute(near_row - row))
        for at in range(0, len(values), LANES):
            store(values, at, if_less(0, load(values, at), readings.OUTSIDE, pick(pixels, sources, at)))
        anchor, target = anchors[n, DEPTH] * np.float32(1000), codes[n].reshape(-1)
        for at in range(len(values)):
            value = values[at]
            relative = (value - anchor) / (abs(value - anchor) + np.float32(_CODE_HALF_MM))
            code = np.int32(relative * np.float32(_CODE_MIDDLE) + np.float32(_CODE_MIDDLE + 0.5))
            missing = OUTSIDE if value == np.float32(readings.OUTSIDE) else HOLE
            target[at] = code if readings.is_reading(value) else missing
    return codes
