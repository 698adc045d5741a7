"""Convolutions in 8-bit integers. Weights are rounded once, and inputs to the range that they have each time."""

from typing import NamedTuple

import numpy as np

from .channels import store_run
from .compiler import helper
from .simd import LANES, aligned, largest, load, maximum, splat
from .tiles import OUTPUTS, PIXELS, QUAD, RUN, add_run, empty_tile, store_tile

LARGEST = 127  # of a weight and of an input
# Where a processor has no dot products, half of a run's products are summed in 16 bits. Rounding adds to the weights.
_HEAVIEST_HALF_RUN = np.iinfo(np.int16).max // LARGEST - RUN // 2
FIRST_INPUT = RUN  # the bytes before it are zeros, which stand for all padding


class Filters(NamedTuple):
    weights: np.ndarray  # int8, flat: for each block of outputs, its runs as `add_run` reads them
    terms: np.ndarray  # (blocks, 2, OUTPUTS): each output's step, and its bias

    @classmethod
    def rounded(cls, weights: np.ndarray, bias: np.ndarray, zero: int = 0) -> "Filters":
        """From weights (taps, channels, outputs). `zero` is the byte that stands for an input of 0.

        Inputs and outputs are filled up to whole runs and blocks. No sum can overflow, whatever the inputs are.
        """
        spare = (0, -len(bias) % OUTPUTS)
        weights, bias = np.pad(weights.astype(float), ((0, 0), (0, 0), spare)), np.pad(bias, spare)
        halves = _in_runs(weights).reshape(-1, RUN // QUAD, 2, 2, len(bias))
        heaviest = np.maximum(halves.clip(0).sum((1, 3)), (-halves).clip(0).sum((1, 3))).max((0, 1))
        steps = np.maximum(heaviest / _HEAVIEST_HALF_RUN, np.abs(weights).max((0, 1)) / LARGEST) + 1e-20
        whole = _in_runs(_round_together((weights / steps).clip(-LARGEST, LARGEST)))
        terms = np.array([steps, bias - zero * steps * whole.sum(0)], np.float32).reshape(2, -1, OUTPUTS)
        blocks = whole.astype(np.int8).reshape(-1, QUAD, terms.shape[1], OUTPUTS).transpose(2, 0, 3, 1)
        return cls(aligned(blocks.ravel()), terms.swapaxes(0, 1).copy())


def _in_runs(weights: np.ndarray) -> np.ndarray:
    flat = weights.reshape(-1, weights.shape[-1])
    return np.pad(flat, ((0, -len(flat) % RUN), (0, 0)))


def _round_together(weights: np.ndarray) -> np.ndarray:
    """Keeps each channel's sum over the taps: neighbouring pixels are alike, so their errors would add up."""
    floors = np.floor(weights)
    ranks = (floors - weights).argsort(0, kind="stable").argsort(0)
    return floors + (ranks < np.rint((weights - floors).sum(0)))


class Route(NamedTuple):
    """The runs of a convolution, listed once, so that its kernel needs no geometry and multiplies little padding."""

    tiles: np.ndarray  # (tiles, 1 + PIXELS): how many runs each has, and where its pixels' results start
    runs: np.ndarray  # (runs, 1 + PIXELS): where the weights start in a block, and each pixel's inputs

    @classmethod
    def of(cls, starts: np.ndarray, length: int, outputs: int) -> "Route":
        """A pixel's inputs lie in stretches of `length` bytes. `starts` (pixels, stretches) is negative for padding."""
        order = np.lexsort((starts < 0).T)  # pixels with the same padding share a tile
        pixels = np.pad(order, (0, -len(order) % PIXELS), "edge").reshape(-1, PIXELS)
        inputs = np.where(starts[..., None] < 0, 0, FIRST_INPUT + starts[..., None] + np.arange(0, length, RUN))
        inputs = inputs.reshape(len(starts), -1)[pixels].swapaxes(1, 2)
        runs = np.insert(inputs, 0, np.arange(inputs.shape[1]) * RUN * OUTPUTS, axis=2)
        is_needed = inputs.any(2)
        tiles = np.column_stack([is_needed.sum(1), pixels * outputs])
        return cls(tiles.astype(np.int32), runs[is_needed].astype(np.int32))


@helper
def rectify(values: np.ndarray, count: int, inputs: np.ndarray) -> float:
    """The ReLU of the first values, as the next convolution's inputs. Returns the size of their step."""
    a = b = splat(1e-20)  # apart, so that neither waits for its last comparison
    for at in range(0, count, 2 * LANES):
        a, b = maximum(a, load(values, at)), maximum(b, load(values, at + LANES))
    step = largest(maximum(a, b)) / LARGEST
    for at in range(0, count, RUN):
        store_run(inputs, FIRST_INPUT + at, values, at, 1 / step)
    return step


@helper
def convolve(inputs: np.ndarray, step: float, filters: Filters, route: Route, results: np.ndarray) -> None:
    """From bytes (pixels, channels) that count steps, to floats (pixels, outputs)."""
    block_length = len(filters.weights) // len(filters.terms)
    for block in range(len(filters.terms)):
        weights, run = filters.weights[block * block_length :], 0
        for tile in range(len(route.tiles)):
            sums = empty_tile()
            for _ in range(route.tiles[tile, 0]):
                sums = add_run(sums, inputs, weights, route.runs, run)
                run += 1 + PIXELS
            store_tile(results, route.tiles, tile * (1 + PIXELS) + 1, block * OUTPUTS, sums, filters.terms, step)
