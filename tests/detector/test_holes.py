from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from depth_ped_detector import Intrinsics
from depth_ped_detector.detect import cascade
from depth_ped_detector.detect.holes import DEPTH_GUESS, propose_in_holes
from depth_ped_detector.sensing.frame import Frame
from depth_ped_detector.sensing.view import View

CAMERA = Intrinsics(287, 287, 159.5, 119.5)


def wall(millimetres=7000):
    return np.random.default_rng(0).integers(millimetres - 10, millimetres + 10, (240, 320)).astype(np.uint16)


@given(st.floats(1, 6), st.integers(60, 260), st.integers(5, 90))
def test_a_hole_of_a_persons_shape_gets_an_anchor_at_its_head_and_depth(distance, column, top):
    depth, metre = wall(), CAMERA.fx / distance
    cv2.circle(depth, (column, round(top + 0.11 * metre)), round(0.11 * metre), 0, -1)
    corners = np.rint([column, top] + metre * np.array([(-0.23, 0.22), (0.23, 1.7)])).astype(int)
    cv2.rectangle(depth, *corners.tolist(), 0, -1)
    u, v, z = propose_in_holes(View.of(Frame.of(depth, CAMERA)).grid).T
    assert ((np.hypot(u - column, v - top) < 0.2 * metre) & (np.abs(np.log(z / distance)) < np.log(DEPTH_GUESS))).any()


def test_a_missing_half_of_the_view_gets_no_anchors():
    depth = wall()
    depth[120:] = 0
    assert len(propose_in_holes(View.of(Frame.of(depth, CAMERA)).grid)) == 0


def test_specks_are_filled_and_readings_and_real_holes_stay():
    depth = wall(3000)
    depth[np.random.default_rng(1).random(depth.shape) < 0.3] = 0
    depth[100:140, 100:140] = 0
    filled = View.of(Frame.of(depth, CAMERA)).depth
    np.testing.assert_array_equal(filled[depth > 0], depth[depth > 0])
    assert not filled[102:138, 102:138].any()
    assert np.abs(filled[:90] - 3000.0).max() <= 10


@pytest.mark.parametrize(("limit", "value"), [("MAX_VERIFIED", 4), ("MAX_GATED", 2)])
def test_near_people_for_whom_the_cascade_has_no_room_are_unseen(detector, frame, monkeypatch, limit, value):
    nearest = detector.detect(frame.depth, frame.camera)
    left, _, width, _ = nearest.boxes[nearest.positions[:, 2].argmin()].astype(int)
    distance = nearest.positions[:, 2].min()
    crowd = np.tile(frame.depth[:, max(left - 12, 0) : left + width + 12], 9) * (2.4 / distance)
    focal = frame.camera.fx * 2.4 / distance  # so that they keep their size
    camera = replace(frame.camera, fx=focal, fy=focal, cx=crowd.shape[1] / 2)
    everybody = detector.detect(crowd.astype(np.uint16), camera)
    assert (len(everybody), everybody.blind_reason) == (9, "")
    monkeypatch.setattr(cascade, limit, value)
    some = detector.detect(crowd.astype(np.uint16), camera)
    assert len(some) < 9
    assert (some.status, some.is_broken) == ("blind", False)
    assert "than can be checked" in some.blind_reason


def test_a_damaged_body_is_unseen_just_where_the_users_threshold_leaves_it_out(detector, frame):
    people = detector.detect(frame.depth, frame.camera)
    left, top, width, height = people.boxes[people.positions[:, 2].argmin()].astype(int)
    depth = frame.depth.copy()
    depth[top + height // 3 : top + height // 2, left : left + width] = 0
    seen = detector.suspect(depth, frame.camera)
    score = seen.scores[np.abs(seen.boxes[:, :2] - (left, top)).sum(1).argmin()]
    assert seen.above(score).people().status == "ok"
    strict = seen.above(np.nextafter(score, 1)).people()
    assert "lost some of its readings" in strict.blind_reason
    np.testing.assert_allclose(strict.unseen[:, :2], [(left, top)], atol=5)
