"""Runs the screen, the verifier and the refiner: stacks of convolutions, on one thread and in 8-bit integers."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..kernels.compiler import helper, kernel
from ..kernels.convolution import FIRST_INPUT, LARGEST, Filters, Route, convolve, rectify
from ..kernels.simd import aligned, aligned_empty
from ..kernels.tiles import QUAD, RUN
from .windows import CODE_CHANNELS

CHANNEL_STEP = 32  # the widest block that any processor's kernel takes
# The screen has only the first output. Lengths are metres from the anchor, but a close-up's edges are in its own units.
LOGIT, EDGES, BODY_DEPTH = 0, slice(1, 5), 5
# A code becomes one quad of bytes. The two channels of depth have the heaviest weights, so they are not neighbours.
_ORDER, _ZERO = [0, 2, 1, 3], LARGEST // 2
_BYTES_OF_CODE = np.rint(np.pad(CODE_CHANNELS, ((0, 0), (0, 1)))[:, _ORDER] * _ZERO + _ZERO)
_QUAD_OF_CODE = np.ascontiguousarray(_BYTES_OF_CODE, np.uint8).view(np.uint32).ravel()
_ZERO_QUAD = 0x01010101 * _ZERO
_ABSURD = 1e30  # a damaged model may overflow, and NaN must not become an index


@dataclass(frozen=True, eq=False)
class Layer:
    """A convolution. A dense layer is one whose kernel covers its whole input."""

    weights: np.ndarray  # (height, width, inputs, outputs); outputs are a multiple of CHANNEL_STEP
    bias: np.ndarray
    stride: int
    padding: int

    def pixels_under_taps(self, height: int, width: int) -> np.ndarray:
        """(rows, columns, taps), for an input of this size: flat indices, and -1 for padding."""
        padded = np.pad(np.arange(height * width).reshape(height, width), self.padding, constant_values=-1)
        windows = sliding_window_view(padded, self.weights.shape[:2])[:: self.stride, :: self.stride]
        return windows.reshape(*windows.shape[:2], -1)


class _Bands(NamedTuple):
    """The first layer's input: for each row of its output, the rows under it, column by column."""

    rows: int
    width: int  # with the padding
    height: int
    stride: int
    padding: int


class _Plan(NamedTuple):
    """The `Filters` and the `Route` of all layers, end to end."""

    weights: np.ndarray
    terms: np.ndarray
    tiles: np.ndarray
    runs: np.ndarray
    starts: np.ndarray  # (layers + 1, 4): of each layer, in those four
    sizes: np.ndarray  # how many results each layer has
    room: int  # the most of those
    bands: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Network:
    layers: tuple[Layer, ...]  # with ReLU between them
    _plans: dict[tuple[int, ...], tuple] = field(default_factory=dict, init=False, repr=False)

    def __call__(self, patches: np.ndarray) -> np.ndarray:
        """(N, height, width) codes to (N, outputs)."""
        shape = patches.shape[1:]
        if shape not in self._plans:
            self._plans[shape] = tuple(_plan(self.layers, *shape))  # numba reads a plain tuple far faster
        return _run(patches, self._plans[shape])

    def __reduce__(self) -> tuple:
        """Without the plans, which suit only this processor."""
        return Network, (self.layers,)


def _plan(layers: tuple[Layer, ...], height: int, width: int) -> _Plan:
    first = layers[0]
    rows, columns, taps = first.pixels_under_taps(height, width).shape
    bands = _Bands(rows, width + 2 * first.padding, len(first.weights), first.stride, first.padding)
    starts = (np.arange(rows)[:, None] * bands.width + np.arange(columns) * bands.stride) * bands.height * QUAD
    weights = np.pad(first.weights, ((0, 0), (0, 0), (0, 1), (0, 0)))[:, :, _ORDER].swapaxes(0, 1) / _ZERO
    filters = [Filters.rounded(weights.reshape(taps, QUAD, -1), first.bias, _ZERO)]
    routes = [Route.of(starts.reshape(-1, 1), taps * QUAD, len(first.bias))]
    sizes = [rows * columns * len(first.bias)]
    for layer in layers[1:]:
        pixels, (channels, outputs) = layer.pixels_under_taps(rows, columns), layer.weights.shape[2:]
        rows, columns, taps = pixels.shape
        filters.append(Filters.rounded(layer.weights.reshape(taps, channels, outputs), layer.bias))
        routes.append(Route.of(pixels.reshape(-1, taps) * channels, channels, outputs))
        sizes.append(rows * columns * outputs)
    parts = [(*each, *route) for each, route in zip(filters, routes, strict=True)]
    weights, terms, tiles, runs = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    starts = np.cumsum([[0] * 4] + [[len(array) for array in arrays] for arrays in parts], axis=0)
    return _Plan(aligned(weights), terms, tiles, runs, starts, np.array(sizes), max(sizes), tuple(bands))


@kernel
def _run(patches: np.ndarray, fields: tuple) -> np.ndarray:
    plan = _Plan(*fields)
    bands = _Bands(*plan.bands)
    quads = np.empty((FIRST_INPUT + RUN) // QUAD + bands.rows * bands.width * bands.height, np.uint32)
    for at in range(len(quads)):
        quads[at] = _ZERO_QUAD
    inputs, values = np.empty(FIRST_INPUT + plan.room, np.uint8), aligned_empty(plan.room)
    for at in range(FIRST_INPUT):
        inputs[at] = 0
    results = np.empty((len(patches), plan.sizes[-1]), np.float32)
    for n in range(len(patches)):
        _fill_bands(patches[n], bands, quads[FIRST_INPUT // QUAD :])
        _forward(plan, quads.view(np.uint8), inputs, values)
        for output in range(results.shape[1]):
            results[n, output] = values[output] if abs(values[output]) < _ABSURD else 0
    return results


@helper
def _fill_bands(codes: np.ndarray, bands: _Bands, quads: np.ndarray) -> None:
    """It leaves the padding as it is."""
    for band in range(bands.rows):
        top = band * bands.stride - bands.padding
        for y in range(max(top, 0), min(top + bands.height, len(codes))):
            at = (band * bands.width + bands.padding) * bands.height + y - top
            for x in range(codes.shape[1]):
                quads[np.uintp(at + x * bands.height)] = _QUAD_OF_CODE[codes[np.uintp(y), x]]


@helper
def _forward(plan: _Plan, first_inputs: np.ndarray, inputs: np.ndarray, values: np.ndarray) -> None:
    for layer in range(len(plan.sizes)):
        start, end = plan.starts[layer], plan.starts[layer + 1]
        filters = Filters(plan.weights[start[0] : end[0]], plan.terms[start[1] : end[1]])
        route = Route(plan.tiles[start[2] : end[2]], plan.runs[start[3] : end[3]])
        step = rectify(values, plan.sizes[layer - 1], inputs) if layer else 1.0
        convolve(inputs if layer else first_inputs, step, filters, route, values)
