import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import assert_same_places, doubled
from hypothesis import given
from hypothesis import strategies as st

from depth_ped_detector import Detector, InputError, Intrinsics
from depth_ped_detector.detect.bodies import merge
from ped_training.evaluation.conditions import CONDITIONS

VGA = Intrinsics(575, 575, 320, 240)


def test_units_and_memory_layout_change_nothing(detector, frame):
    expected = detector.detect(frame.depth, frame.camera)
    assert len(expected) == 3
    metres = np.where(frame.depth > 0, frame.depth / 1000, np.nan)
    for depth in (
        metres,
        metres.astype("f4"),
        np.asfortranarray(frame.depth),
        frame.depth.astype(">u2"),
        frame.depth[..., None],
    ):
        np.testing.assert_array_equal(detector.detect(depth, frame.camera).boxes, expected.boxes)


def test_resolution_changes_little(detector, frame):
    large = doubled(frame)
    assert_same_places(
        detector.detect(large.depth, large.camera).positions, detector.detect(frame.depth, frame.camera).positions, 0.06
    )


@pytest.mark.parametrize("condition", ["fused", "black", "saturated", "dotted", "unrelated"])
def test_intensity_never_removes_anybody(detector, clip, condition):
    for index, frame in enumerate(clip[::3]):
        alone = detector.detect(frame.depth, frame.camera)
        fused = detector.detect(
            frame.depth, frame.camera, CONDITIONS[condition](replace(frame, image_id=index)).intensity
        )
        assert len(fused) >= len(alone)
        assert (fused.scores[: len(alone)] >= alone.scores).all()
        if condition in ("black", "saturated"):
            np.testing.assert_array_equal(fused.scores, alone.scores)


def test_a_person_behind_another_survives_and_a_duplicate_does_not():
    bodies = np.array([[0, 0, 50, 150, 2.0], [2, 1, 52, 150, 2.1], [5, 0, 50, 140, 3.0]])
    scores, metres, steps = np.array([0.9, 0.8, 0.7]), np.ones((160, 60), np.float32), np.ones(2, np.float32)
    assert merge(bodies, scores, 0.5, metres, steps)[0].tolist() == [0, 2]
    # Without readings, a body's depth is only a guess.
    assert merge(bodies, scores, 0.5, 0 * metres, steps)[0].tolist() == [0]


def wall():
    return np.random.default_rng(0).integers(2990, 3010, (480, 640)).astype(np.uint16)


def with_hole(rows, columns):
    depth = wall()
    depth[rows, columns] = 0
    ragged = np.arange(480)[:, None] + np.random.default_rng(0).integers(-3, 4, 640)
    return np.take_along_axis(depth, ragged.clip(0, 479), axis=0)


@pytest.mark.parametrize(
    ("depth", "status"),
    [
        (wall(), "ok"),
        (with_hole(slice(0, 280), slice(None)), "ok"),  # the far half of a hall
        (with_hole(slice(300, None), slice(None)), "ok"),  # a black floor
        (with_hole(slice(None), slice(0, 70)), "ok"),  # a stereo camera's border
        (wall() * 0, "blind"),
        (wall() * 0 + 65535, "blind"),
        (wall() * np.nan, "blind"),
        (wall() * np.inf, "blind"),
        (wall() // 40, "blind"),  # a hand on the lens
        (wall().astype(np.float32), "blind"),  # millimetres passed as metres
        (np.random.default_rng(0).integers(500, 8000, (480, 640)).astype(np.uint16), "blind"),
        (with_hole(slice(None), slice(200, 450)), "blind"),  # an adult inside the minimum range
        (with_hole(slice(200, None), slice(200, 450)), "blind"),  # a child
        (with_hole(slice(330, None), slice(150, 450)), "blind"),  # the head of one who is lower than the camera
    ],
)
def test_blind_is_not_empty(detector, depth, status):
    people = detector.detect(depth, VGA)
    assert people.status == status
    if status == "ok":
        assert (people.boxes.shape, people.scores.shape, people.positions.shape) == ((0, 4), (0,), (0, 3))


@given(st.integers(16, 300), st.integers(16, 300), st.floats(1, 5000), st.integers(1, 40), st.integers(0, 99))
def test_any_image_gives_boxes_inside_it(height, width, focal, grain, seed):
    coarse = np.random.default_rng(seed).integers(-1000, 6000, (height // grain + 1, width // grain + 1))
    depth = cv2.resize(coarse.clip(0).astype(np.uint16), (width, height), interpolation=cv2.INTER_NEAREST)
    people = EAGER.detect(depth, Intrinsics(focal, focal, width / 2, height / 2), depth)
    boxes = people.boxes
    assert (boxes >= 0).all() and (boxes[:, :2] + boxes[:, 2:] <= (width + 1e-6, height + 1e-6)).all()
    assert (people.positions[:, 2] > 0).all()
    assert (np.diff(people.scores) <= 0).all()


EAGER = Detector(min_score=0)


@pytest.mark.parametrize(
    ("depth", "intensity", "cause"),
    [
        (wall().astype(np.uint8), None, "uint8"),
        (wall().astype(np.int32), None, "int32"),
        (np.dstack([wall()] * 3), None, "one channel"),
        (np.zeros((0, 0), np.uint16), None, "limit"),
        (np.zeros((5000, 16), np.uint16), None, "limit"),
        (wall(), np.zeros((240, 320), np.uint8), "pixels"),
        (wall(), np.zeros((480, 640)), "8-bit or 16-bit"),
    ],
)
def test_bad_images_are_refused_by_name(detector, depth, intensity, cause):
    with pytest.raises(InputError, match=cause):
        detector.detect(depth, VGA, intensity)


def test_detecting_imports_neither_torch_nor_ros():
    program = "import sys, depth_ped_detector as d; d.Detector().warm_up(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "numba" in modules
    assert not {"torch", "rclpy", "rosbags", "sklearn"} & set(modules)
