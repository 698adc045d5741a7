"""Tracks, headings and predictions, from exact observations."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from depth_ped_detector import Intrinsics, Pose
from depth_ped_detector.detect.observations import Observations
from depth_ped_detector.io.forecasts import predicted_points, track_points
from depth_ped_detector.io.messages import Messages
from depth_ped_detector.report import Report
from depth_ped_detector.sensing.frame import Frame
from depth_ped_detector.sensing.mount import Mount
from depth_ped_detector.world.heading import ANY_WAY_VARIANCE
from depth_ped_detector.world.world import World

CAMERA = Pose.from_mount(1, 0.1)
MOUNT = Mount(CAMERA, CAMERA, CAMERA, Pose.identity(), 0, "tf")
FRAME = Frame.of(np.ones((16, 16)), Intrinsics(16, 16, 8, 8))
START = np.array([4.0, 0, 1])
PLAIN = Messages(lambda kind, **fields: SimpleNamespace(**fields))


def report_after(positions):
    """Of one person, at 10 Hz and in the world's frame. None is a frame without them."""
    world = World()
    for index, position in enumerate(positions):
        seen = Observations.none()
        if position is not None:
            local = CAMERA.inverse().apply(position)[None]
            seen = Observations(np.ones((1, 4)), np.full(1, 9.0), local, np.array([[0.6, 1.7]]))
        update = world.update(seen, 1 + index / 10, MOUNT)
    poses = (CAMERA, Pose.identity(), CAMERA)
    return Report(FRAME, update.people, update.tracks, update.hidden(), "odom", *poses, 0.0, "tf", True)


def walk(angle, speed, frames=20):
    return [START + np.array([np.cos(angle), np.sin(angle), 0]) * speed * index / 10 for index in range(frames)]


@given(st.floats(-3, 3), st.floats(0.5, 1.5))
def test_a_walkers_rings_lie_where_they_will_be(angle, speed):
    way = walk(angle, speed, 40)
    points = predicted_points(report_after(way[:20]))
    for seconds, frame in ((0, 19), (1, 29), (2, 39)):
        ring = points[points["t"] == seconds]
        distances = np.hypot(ring["x"] - way[frame][0], ring["y"] - way[frame][1])
        np.testing.assert_allclose(distances, 0.3 + 0.15 * seconds, atol=0.03)
    assert set(points["z"]) == {0.25} and set(points["id"]) == {1}


def test_somebody_who_stands_or_whose_speed_is_a_guess_is_predicted_nowhere_else():
    shaky = list(START + np.random.default_rng(0).normal(0, 0.02, (30, 3)))
    for positions in (shaky, [START, START + np.array([0.08, 0, 0])]):
        assert set(predicted_points(report_after(positions))["t"]) == {0}


def test_a_track_says_how_sure_it_is_and_for_how_long_it_was_unseen():
    (seen,), (hidden,) = (track_points(report_after(walk(0.5, 1) + [None] * misses)) for misses in (0, 5))
    np.testing.assert_allclose([seen["vx"], seen["vy"], seen["radius"]], [np.cos(0.5), np.sin(0.5), 0.3], atol=0.01)
    assert (seen["id"], seen["unseen_for"]) == (1, 0)
    assert (hidden["id"], hidden["unseen_for"]) == (1, pytest.approx(0.5))
    assert 0 < seen["sigma"] < hidden["sigma"] and 0 < seen["velocity_sigma"] < hidden["velocity_sigma"]
    assert len(track_points(report_after([None]))) == len(predicted_points(report_after([None]))) == 0


def test_somebody_who_stops_keeps_their_heading_which_grows_less_sure():
    way, variances = walk(2.0, 1), []
    for frames_standing in (0, 20, 100):
        (result,) = PLAIN.detections(report_after(way + way[-1:] * frames_standing)).detections[0].results
        turn = result.pose.pose.orientation
        assert 2 * np.arctan2(turn.z, turn.w) == pytest.approx(2.0, abs=0.05)
        variances.append(result.pose.covariance[-1])
    assert variances[0] < 0.2 < variances[1] < variances[2] == pytest.approx(ANY_WAY_VARIANCE)


def test_people_messages_hold_hidden_people_too():
    (person,) = PLAIN.people(report_after([*walk(0, 1), None])).people
    assert (person.name, person.velocity.x) == ("1", pytest.approx(1, abs=0.02))
    assert 0 < person.reliability <= 1
