"""The byte products give exactly the sums of whole numbers, with each processor's instructions."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit, typeof

from depth_ped_detector.kernels.convolution import FIRST_INPUT, LARGEST, Filters, Route, convolve
from depth_ped_detector.kernels.sorting import list_falling
from depth_ped_detector.kernels.tiles import OUTPUTS, QUAD

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="for x86's instructions")


@njit
def multiply(inputs, weights, terms, tiles, runs, results):
    convolve(inputs, 1.0, Filters(weights, terms), Route(tiles, runs), results)


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(1, 9), st.sampled_from([32, 96]), st.sampled_from([0, 3, -3]), st.booleans(), st.integers(0, 99))
def test_sums_are_exact_even_for_the_largest_inputs(pixels, channels, mean, is_saturated, seed):
    rng, taps, outputs = np.random.default_rng(seed), 3, 64
    floats = rng.normal(mean, 1, (taps, channels, outputs))
    weights, terms = Filters.rounded(floats, np.zeros(outputs))
    whole = weights.reshape(len(terms), -1, OUTPUTS, QUAD).transpose(1, 3, 0, 2).reshape(floats.shape).astype(int)
    assert np.abs(whole - floats / terms[:, 0].ravel()).max() < 1.001

    image = rng.integers(LARGEST * is_saturated, LARGEST + 1, (5, channels))
    sources = rng.integers(-1, len(image), (pixels, taps))
    inputs = np.pad(image.ravel(), (FIRST_INPUT, 0)).astype(np.uint8)
    results, terms[:, 0] = np.empty((pixels, outputs), np.float32), 1
    multiply(inputs, weights, terms, *Route.of(sources * channels, channels, outputs), results)
    np.testing.assert_array_equal(results, np.tensordot(np.pad(image, ((0, 1), (0, 0)))[sources], whole))


def assembly():
    """It compiles the products, and runs nothing."""
    shapes = ((np.uint8, 1), (np.int8, 1), (np.float32, 3), (np.int32, 2), (np.int32, 2), (np.float32, 2))
    signature = tuple(typeof(np.empty((2,) * axes, kind)) for kind, axes in shapes)
    multiply.compile(signature)
    return multiply.inspect_asm(signature)


def as_processor(name, features, statement):
    program = "from depth_ped_detector.kernels.instructions import BEST; print(BEST.name)\n"
    program += f"from test_instructions import *; {statement}"
    environment = os.environ | {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features}
    here = Path(__file__).parent
    return subprocess.check_output([sys.executable, "-c", program], env=environment, cwd=here, text=True)


@on_x86
@pytest.mark.parametrize(("features", "name"), [("+sse2", "16-bit products"), ("+ssse3", "SSSE3")])
def test_older_processors_get_the_same_sums(features, name):
    assert as_processor("x86-64", features, "test_sums_are_exact_even_for_the_largest_inputs()") == f"{name}\n"


@on_x86
@pytest.mark.parametrize(
    ("features", "name", "instruction"),
    [
        ("+avx2,+avxvnni", "AVX-VNNI", "vpdpbusd"),
        ("+avx512bw", "AVX-512", "vpmaddubsw"),
        ("+avx512bw,+avx512vnni", "AVX-512 VNNI", "vpdpbusd"),
    ],
)
def test_newer_processors_get_their_own_instructions(features, name, instruction):
    chosen, code = as_processor("x86-64", features, "print(assembly())").split("\n", 1)
    assert chosen == name
    assert instruction in code


@given(st.lists(st.integers(-5, 5), max_size=30), st.integers(-6, 6))
def test_the_sort_equals_pythons(values, floor):
    rows = np.empty(len(values), np.intp)
    count = _falling(np.array(values, float), floor, rows)
    assert rows[:count].tolist() == sorted((n for n, v in enumerate(values) if v > floor), key=lambda n: -values[n])


@njit
def _falling(values, floor, rows):
    return list_falling(values, floor, rows)
