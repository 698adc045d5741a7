"""What the guard lets a robot do. `benchmarks.driving` runs it in Nav2."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from depth_ped_detector import InputError, Pose
from depth_ped_detector.io.obstacles import surrounding_points
from depth_ped_detector.navigation.footprint import Footprint
from depth_ped_detector.navigation.limiter import BARRED, CLEAR, NEAR, Limiter
from depth_ped_detector.navigation.marks import marks
from depth_ped_detector.navigation.patience import Patience
from depth_ped_detector.navigation.settings import GuardSettings
from depth_ped_detector.navigation.surroundings import Surroundings
from depth_ped_detector.pipeline import Pipeline
from depth_ped_detector.sensing.frame import Frame
from depth_ped_detector.settings import Settings

CART = "[[0.6, 0.3], [0.6, -0.3], [-0.3, -0.3], [-0.3, 0.3]]"
FORWARDS, BACKWARDS, TURNING = np.array([[0.5, 0, 0], [-0.25, 0, 0], [0, 0, 1.0]])
NOWHERE = np.empty((0, 2))
BODY_M = 0.25


def person(spot, velocity=(0, 0)):
    return Surroundings(np.array([spot], float), np.array([BODY_M]), np.array([velocity], float), NOWHERE, NOWHERE)


def limit(command, around, **settings):
    return Limiter(GuardSettings(**settings)).limit(command, around, age=0.05)


def seen_by(frame, mount):
    placed = Frame(frame.depth, frame.camera, None, 10**9, "optical", pose=Pose.on_floor(9, 4, 2) @ mount, mount=mount)
    report = Pipeline(Settings()).process(placed)
    return report, Surroundings.of(surrounding_points(report))


@given(st.integers(0, 2**32 - 1))
def test_gaps_are_opencvs_signed_distances(seed):
    rng = np.random.default_rng(seed)
    corners, spots = rng.uniform(-1, 1, (6, 2)).astype(np.float32), rng.uniform(-1.5, 1.5, (20, 2))
    expected = [-cv2.pointPolygonTest(cv2.convexHull(corners), spot, True) for spot in spots.tolist()]
    np.testing.assert_allclose(Footprint(0.3, str(corners.tolist())).gaps(spots), expected, atol=1e-5)


@pytest.mark.parametrize(
    "text", ["[[0, 0], [1, 1]]", "[[0, 0], [1, 1], [2, 2]]", "[[1, 2, 3]]", "round", "5", "[[0, 0], [1", "[[99, 0]]"]
)
def test_a_bad_footprint_is_named(text):
    with pytest.raises(InputError, match="footprint must be"):
        GuardSettings(footprint=text)


@given(st.integers(0, 2**32 - 1), st.sampled_from(["", CART]))
def test_a_robot_that_drives_at_somebody_slows_in_time_and_stops_clear_of_them(seed, corners):
    rng, step = np.random.default_rng(seed), 0.1
    settings = GuardSettings(footprint=corners, deceleration=rng.uniform(0.5, 3))
    limiter, outline, wanted = Limiter(settings), settings.outline(), np.array([rng.uniform(0.4, 2), 0, 0])
    spot = np.array([8, rng.uniform(-0.3, 0.3)])
    speed, seen = wanted[0], spot.copy()
    for _ in range(300):
        allowed = limiter.limit(wanted, person(seen), age=step)[0][0]
        speed, seen = max(allowed, speed - settings.deceleration * step), spot.copy()  # a frame late
        spot[0] -= speed * step
        assert speed <= settings.near_speed + 1e-9 or outline.gaps(spot) - BODY_M > settings.near_distance
        if not speed:
            break
    assert not speed
    assert 0 <= outline.gaps(spot) - BODY_M - settings.clearance < 0.1


def test_it_passes_people_slowly_and_ignores_the_far():
    assert limit(FORWARDS, person((4, 0)))[1] == CLEAR
    allowed, reason = limit(np.array([0.5, 0, 0.1]), person((0.3, -1)))
    assert reason == NEAR
    np.testing.assert_allclose(allowed, [0.29, 0, 0.058])  # on the same curve


@pytest.mark.parametrize("corners, nose", [("", 0.3), (CART, 0.6)])
def test_somebody_who_has_stepped_up_to_it_bars_only_their_own_direction(corners, nose):
    around = person((nose + BODY_M + 0.05, 0))
    allowed, reason = limit(FORWARDS, around, footprint=corners)
    assert (allowed.any(), reason) == (False, BARRED)
    np.testing.assert_array_equal(limit(BACKWARDS, around, footprint=corners)[0], BACKWARDS)


def test_a_round_robot_may_turn_beside_somebody_but_a_long_one_not_into_them():
    beside = person((0.5, 0.7))
    np.testing.assert_array_equal(np.sign(limit(TURNING + FORWARDS, person((0.7, 0)))[0]), TURNING)
    assert not limit(TURNING, beside, footprint=CART)[0].any()
    assert limit(-TURNING, beside, footprint=CART)[0][2] < 0


def test_it_gives_way_to_somebody_who_is_about_to_cross():
    assert limit(FORWARDS, person((0.8, 1)))[1] == NEAR
    assert limit(FORWARDS, person((0.8, 1), (0, 1.2)))[1] == NEAR
    assert limit(FORWARDS, person((0.8, 1), (0, -1.2)))[0][0] < 0.06


def test_people_reach_the_guard_in_the_base_frame(frame, detector):
    mount = Pose.on_floor(0.2, 0.1, 0.5) @ Pose.from_mount(1.1, 0.05)
    report, around = seen_by(frame, mount)
    assert len(report.people) >= 2
    np.testing.assert_allclose(around.centres, mount.apply(report.people.positions)[:, :2], atol=1e-4)


@pytest.mark.parametrize("corners, camera_x", [("", 0.3), ("", -0.25), (CART, 0.6), (CART, -0.2)])
def test_a_covered_camera_bars_its_own_way_wherever_it_is_on_the_robot(frame, corners, camera_x):
    covered = Frame(frame.depth * 0, frame.camera)
    _, around = seen_by(covered, Pose.on_floor(camera_x, 0, 0) @ Pose.from_mount(0.9, 0.1))
    assert not limit(FORWARDS, around, footprint=corners)[0].any()
    assert limit(-FORWARDS, around, footprint=corners)[0][0] == pytest.approx(-0.29)
    if not corners:
        np.testing.assert_array_equal(limit(TURNING, around)[0], TURNING)


@given(st.integers(0, 2**32 - 1))
def test_marks_never_touch_the_robot(seed):
    rng, outline = np.random.default_rng(seed), Footprint(0.3, CART)
    spots = marks(person(rng.uniform(-1.5, 1.5, 2), rng.uniform(-1, 1, 2)), outline, 0.2)
    assert outline.gaps(spots[:, :2]).min(initial=1) > 0.1


def test_marks_hold_a_persons_clearance_and_a_walkers_way():
    outline = Footprint(0.3)
    standing, walking = (marks(person((2, 1), velocity), outline, 0.2) for velocity in ((0, 0), (0, -1)))
    np.testing.assert_allclose(np.linalg.norm(standing[:, :2] - (2, 1), axis=1), 0.5)
    assert walking[:, 1].min() < -2


def test_patience_runs_out_at_one_place_and_comes_back_further_on():
    patience = Patience(100)
    assert [patience.lasts(now) for now in range(0, 150, 30)] == [True, True, True, True, False]
    patience.drive(0.5)
    assert not patience.lasts(130)
    patience.drive(2)
    assert patience.lasts(140)
