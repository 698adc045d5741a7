from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from depth_ped_detector import Intrinsics
from depth_ped_detector.detect.features import hdd
from depth_ped_detector.detect.framing import Framing
from depth_ped_detector.kernels.histograms import HDD, HOG, from_lanes
from depth_ped_detector.kernels.simd import LANES
from depth_ped_detector.sensing.frame import Frame
from depth_ped_detector.sensing.readings import as_millimetres
from depth_ped_detector.sensing.view import View


def describe(descriptor, windows):
    """(N, height, width) to (N, length), with each window in a lane of its own."""
    padded = np.pad(np.pad(windows, ((0, 0), (1, 1), (0, 0)), "reflect"), ((0, -len(windows) % LANES), (0, 0), (0, 0)))
    lanes = np.moveaxis(padded.reshape(-1, LANES, *padded.shape[1:]), 1, -1)
    return from_lanes(descriptor.of_lanes(np.ascontiguousarray(lanes, np.float32)), len(windows))


def reference(window, descriptor):
    """The definition, one block at a time."""
    bins, cell, padded = descriptor.bins, descriptor.cell, np.pad(window.astype(float), 1, "reflect")
    dx = (padded[1:-1, 2:] - padded[1:-1, :-2]) * descriptor.gradient_scale
    dy = (padded[2:, 1:-1] - padded[:-2, 1:-1]) * descriptor.gradient_scale
    position = np.degrees(np.arctan2(dy, dx)) % descriptor.degrees * bins / descriptor.degrees
    distance = np.abs((position[..., None] - np.arange(bins) - 0.5 + bins / 2) % bins - bins / 2)
    votes = np.hypot(dx, dy)[..., None] * (1 - distance).clip(0)
    offsets = np.arange(2 * cell)
    shares = [(1 - np.abs(offsets + 0.5 - centre) / cell).clip(0) for centre in (cell / 2, 1.5 * cell)]
    shares = np.array(shares) * np.exp(-((offsets - cell) ** 2) / (2 * (cell / 2) ** 2))
    blocks = []
    for x in range(0, window.shape[1] - cell, cell):
        for y in range(0, window.shape[0] - cell, cell):
            block = np.einsum("yxb,ix,jy->ijb", votes[y : y + 2 * cell, x : x + 2 * cell], shares, shares).ravel()
            block = (block / (np.linalg.norm(block) + descriptor.noise_floor)).clip(max=0.2)
            blocks.append(block / (np.linalg.norm(block) + 1e-3))
    return np.concatenate(blocks)


@given(
    st.integers(0, 999),
    st.sampled_from([9, 18]),
    st.sampled_from([180, 360]),
    st.sampled_from([4, 8]),
    st.integers(1, 20),
)
def test_kernel_equals_the_definition(seed, bins, degrees, cell, count):
    descriptor = replace(HDD, bins=bins, degrees=degrees, cell=cell)
    windows = np.random.default_rng(seed).normal(0, 300, (count, 32, 24)).clip(-200, 200).round()
    np.testing.assert_allclose(describe(descriptor, windows)[-1], reference(windows[-1], descriptor), atol=1e-3)


@pytest.mark.parametrize("count", [1, 4, 7])
def test_a_window_that_is_spread_over_lanes_equals_the_definition(count):
    depth = as_millimetres(np.random.default_rng(count).integers(800, 1400, (128, 64 + count)).astype(np.uint16))
    camera = Intrinsics(63 / 1.1, 127 / 2.2, 0, 0)  # one pixel for each sample, at 1 m
    anchors = np.array([(31.5 + n, 0.25 * camera.fy, 1) for n in range(count)], np.float32)
    expected = [reference(depth[:, n : n + 64], HDD) for n in range(count)]
    np.testing.assert_allclose(hdd(View.of(Frame(depth, camera)), Framing(anchors)), expected, atol=1e-3)


def test_lengths_are_the_papers():
    window = np.zeros((1, 128, 64))
    assert describe(HDD, window).shape == describe(HOG, window).shape == (1, 3780)
    assert describe(replace(HDD, bins=18), window).shape == (1, 7560)


@pytest.mark.skipif(not hasattr(cv2, "HOGDescriptor"), reason="OpenCV 5 has no HOGDescriptor")
def test_hog_equals_opencvs(frame):
    oracle = cv2.HOGDescriptor((64, 128), (16, 16), (8, 8), (8, 8), 9, 1, -1, 0, 0.2, False)
    window = np.ascontiguousarray(frame.intensity[60:188, 100:164])
    np.testing.assert_allclose(describe(HOG, window[None])[0], oracle.compute(window).ravel(), atol=1e-3)


def test_only_hdd_tells_near_from_far():
    step = np.zeros((1, 128, 64))
    step[..., 30:] = 200
    assert np.abs(describe(HDD, step) - describe(HDD, 200 - step)).max() > 0.3
    np.testing.assert_allclose(describe(HOG, step), describe(HOG, 200 - step), atol=1e-4)
