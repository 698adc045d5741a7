"""Cuts windows of a fixed size in metres around anchors, so that no scale has to be searched."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..geometry.camera import Intrinsics
from ..kernels.channels import store_run
from ..kernels.compiler import helper, kernel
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
    total,
)
from ..kernels.tiles import RUN
from ..sensing import readings
from .anchors import COLUMN, DEPTH, ROW
from .framing import UNSTRETCHED, stretch_of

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
    strips: int = 1  # lanes for each window. With all of them, a lone large window leaves none idle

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
        """(strips, rows). Strips have a row more at each end, for the gradient."""
        last = len(self.ys) - 1
        step = len(self.ys) // self.strips
        rows = step * np.arange(self.strips)[:, None] + np.arange(-1, step + 1)
        return np.asarray(self.ys[last - np.abs(last - np.abs(rows))])


COARSE = Layout.spanning(20, 28, half_width=0.8, above=0.35, below=1.7, focus=0.3)
FINE = replace(Layout.spanning(64, 128, half_width=0.55, above=0.25, below=1.95), strips=LANES)
PATCH = Layout.spanning(32, 48, half_width=1.2, above=0.7, below=2.1, focus=0.3)
CLOSE_UP = Layout.spanning(48, 48, half_width=1, above=1, below=1)  # stretched over a box


def place(
    anchors: np.ndarray, camera: Intrinsics, to_pixels: np.ndarray = _UNTURNED, stretches: np.ndarray = UNSTRETCHED
) -> np.ndarray:
    """(N, 2, 3): for each anchor, the map from metres across and down to the image's column and row.

    `stretches` (N, 2) make each window that many times as wide and as high.
    """
    return _place(anchors, stretches, camera.fx, camera.fy, to_pixels)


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
    _expose(windows)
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
def _place(anchors: np.ndarray, stretches: np.ndarray, fx: float, fy: float, to_pixels: np.ndarray) -> np.ndarray:
    places = np.empty((len(anchors), 2, 3), np.float32)
    for n in range(len(anchors)):
        column, row, z = anchors[n, COLUMN], anchors[n, ROW], anchors[n, DEPTH]
        for axis in range(2):
            across, down, shift = to_pixels[axis, 0], to_pixels[axis, 1], to_pixels[axis, 2]
            places[n, axis, 0] = across * fx / z * stretch_of(stretches, n, 0)
            places[n, axis, 1] = down * fy / z * stretch_of(stretches, n, 1)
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
    image_height, image_width = image.shape
    sources = np.empty(width * LANES, np.uint32)
    for group in range(groups):
        for lane in range(LANES):  # spare lanes repeat the last strip
            window, strip = divmod(min(group * LANES + lane, count - 1), strips)
            for term in range(3):
                terms[0, term, lane], terms[1, term, lane] = places[window, 0, term], places[window, 1, term]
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
                store(windows, (group * height + y) * width * LANES + at, pick(image, 0, sources, at))
    return windows.reshape(groups, height, width, LANES)


@kernel
def _make_relative(windows: np.ndarray, anchors: np.ndarray, strips: int, hole_mm: float) -> None:
    depths, length = np.empty(LANES, np.float32), windows.shape[1] * windows.shape[2] * LANES
    for group in range(len(windows)):
        for lane in range(LANES):
            depths[lane] = anchors[min((group * LANES + lane) // strips, len(anchors) - 1), DEPTH] * 1000
        anchor = load(depths, 0)
        for at in range(group * length, (group + 1) * length, LANES):
            value = load(windows, at)
            clipped = minimum(maximum(value - anchor, -NEARER_MM), FARTHER_MM)
            store(windows, at, if_less(value, 0.5, hole_mm, clipped))


@kernel
def _expose(windows: np.ndarray) -> None:
    """Square-root gamma around the window's mean, which also evens out 8-bit, 16-bit and dim images."""
    length = windows.shape[1] * windows.shape[2] * LANES
    for n in range(len(windows)):
        sums = splat(1e-3)
        for at in range(n * length, (n + 1) * length, LANES):
            root = sqrt(load(windows, at))
            store(windows, at, root)
            sums = sums + root
        gain = 128.0 * length / total(sums)
        for at in range(n * length, (n + 1) * length, LANES):
            store(windows, at, minimum(load(windows, at) * gain, 255))


@kernel
def _encode(depth: np.ndarray, anchors: np.ndarray, places: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    size, (height, width) = len(ys) * len(xs), depth.shape
    codes, values = np.empty((len(anchors), len(ys), len(xs)), np.uint8), np.empty(size, np.float32)
    sources, overshoots = np.empty(len(xs), np.uint32), np.empty(len(xs), np.float32)
    for n in range(len(anchors)):
        column_step, column_down, first_column = places[n, 0, 0], places[n, 0, 1], places[n, 0, 2]
        row_step, row_down, first_row = places[n, 1, 0], places[n, 1, 1], places[n, 1, 2]
        is_rolled = column_down != 0 or row_step != 0  # if not, all rows share one list of columns
        for y in range(len(ys)):
            middle_row = first_row + row_down * ys[y]
            shared_row = 0.0 if is_rolled else middle_row
            for x in range(0, len(xs) if is_rolled or y == 0 else 0, LANES):
                column = load(xs, x) * column_step + (first_column + column_down * ys[y])
                row = load(xs, x) * row_step + (middle_row - shared_row)
                near_column = minimum(maximum(column, 0), width - 0.01)
                near_row = minimum(maximum(row, 0), height - 0.01)
                store_indices(sources, x, near_row, near_column, width)
                store(overshoots, x, absolute(near_column - column) + absolute(near_row - row))
            is_inside = 0 <= shared_row < height
            start = int(shared_row) * width if is_inside else 0
            for x in range(0, len(xs), LANES):
                value = pick(depth, start, sources, x) if is_inside else splat(readings.OUTSIDE)
                store(values, y * len(xs) + x, if_less(0, load(overshoots, x), readings.OUTSIDE, value))
        anchor = anchors[n, DEPTH] * np.float32(1000)
        for at in range(0, size, LANES):
            store(values, at, _code(load(values, at), anchor))
        for at in range(0, size, RUN):
            store_run(codes, n * size + at, values, at, 1)
    return codes


@helper
def _code(millimetres: Any, anchor: float) -> Any:
    relative = (millimetres - anchor) / (absolute(millimetres - anchor) + _CODE_HALF_MM)
    code = if_less(millimetres, 1, HOLE, relative * _CODE_MIDDLE + _CODE_MIDDLE)
    code = if_less(readings.MAX_READING_MM, millimetres, HOLE, code)
    return if_less(absolute(millimetres - readings.OUTSIDE), 1, OUTSIDE, code)
