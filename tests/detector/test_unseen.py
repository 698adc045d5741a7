"""Where somebody could be unseen: the rules, on scenes whose geometry is exact, and the way to every output."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import BAG_MESSAGES, SHARED, detect, needs_shared, write_bag
from hypothesis import assume, given
from hypothesis import strategies as st

from depth_ped_detector import Intrinsics, People, Pose, Tracker
from depth_ped_detector.detect.observations import Observations
from depth_ped_detector.geometry.roll import roll_of
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.io.drawing import RED, draw_report
from depth_ped_detector.io.messages import is_withheld
from depth_ped_detector.io.obstacles import body_points, obstacle_points
from depth_ped_detector.pipeline import Pipeline
from depth_ped_detector.sensing.blindness import survey
from depth_ped_detector.sensing.frame import Frame
from depth_ped_detector.sensing.regions import merged, take_patch
from depth_ped_detector.sensing.view import View
from depth_ped_detector.settings import Settings

SHAPE = (240, 320)
heights, pitches, focals = st.floats(0.3, 1.4), st.floats(-0.05, 0.3), st.floats(160, 300)


class Room:
    """A floor and a wall across the way. The camera is over the origin, and looks along x."""

    def __init__(self, height=1.0, pitch=0.15, focal=260.0, wall=5.0, roll=0.0):
        self.camera, self.pose = Intrinsics(focal, focal, 159.5, 119.5), Pose.from_mount(height, pitch, roll)
        rows, columns = np.indices(SHAPE)
        self.rays = self.camera.unproject(columns, rows, np.ones(SHAPE)) @ self.pose.rotation.T
        floor = height / (-self.rays[..., 2]).clip(1e-6)
        self.metres = np.minimum(floor, wall / self.rays[..., 0])
        self.is_floor = self.metres == floor

    def sheet(self, distance, left, right, low, high):
        """The pixels of an upright rectangle across the way."""
        points = self.pose.translation + self.rays * (distance / self.rays[..., :1])
        return (points[..., 1] < left) & (points[..., 1] > right) & (points[..., 2] > low) & (points[..., 2] < high)

    def person(self, distance, aside=0.0):
        legs = self.sheet(distance, aside + 0.19, aside - 0.19, 0, 0.8)
        legs &= ~self.sheet(distance, aside + 0.03, aside - 0.03, 0, 0.8)
        trunk = self.sheet(distance, aside + 0.22, aside - 0.22, 0.79, 1.46)
        return legs | trunk | self.sheet(distance, aside + 0.09, aside - 0.09, 1.45, 1.7)

    def frame(self, lost=False, step=0):
        noise = np.random.default_rng(step).normal(1, 0.002, SHAPE)
        depth = np.where(lost, 0, 1000 * self.metres * noise).astype(np.uint16)
        return Frame(depth, self.camera, None, (step + 10) * 10**8, "optical", pose=self.pose, mount=self.pose)

    def survey(self, lost=False):
        return survey(View.of(self.frame(lost), roll_of(self.pose.up)))


def covered(boxes):
    mask = np.zeros(SHAPE, bool)
    for x, y, width, height in np.rint(boxes).astype(int):
        mask[y : y + height, x : x + width] = True
    return mask


@given(heights, pitches, focals, st.floats(0.3, 1.3), st.floats(-0.2, 0.2))
def test_a_near_body_without_readings_lies_in_an_unseen_region(height, pitch, focal, distance, bearing):
    room = Room(height, pitch, focal)
    body = room.person(distance, bearing * distance)
    unseen = room.survey(body)
    assert covered(unseen.boxes)[body].mean() > 0.45  # one of two legs is enough to stop for
    assert unseen.distances.min() <= distance * np.cos(pitch) + height * np.sin(pitch) + 0.15  # the feet's depth


@given(heights, pitches, focals, st.floats(0.3, 0.5), st.sampled_from(["hall", "glass", "black floor"]))
def test_no_other_hole_hides_that_of_a_body_inside_the_minimum_range(height, pitch, focal, distance, site):
    room = Room(height, pitch, focal)
    holes = {"hall": ~room.is_floor, "glass": room.sheet(5, 2, -2, 0.1, 2.2), "black floor": room.is_floor}
    body = room.person(distance)
    assert covered(room.survey(body | holes[site]).boxes)[body].mean() > 0.45


@given(heights, pitches, focals, st.floats(1.2, 4), st.floats(0.4, 3), st.floats(-0.5, 0.5))
def test_glass_with_floor_under_it_hides_nobody_near(height, pitch, focal, distance, half_width, aside):
    room = Room(height, pitch, focal, wall=distance)
    assume(room.is_floor.mean() > 0.05)
    assert not room.survey(room.sheet(distance, aside + half_width, aside - half_width, 0.02, 2.2))


@given(heights, pitches, focals, st.floats(1, 6))
def test_a_hall_whose_floor_fades_hides_nobody_near(height, pitch, focal, reach):
    room = Room(height, pitch, focal, wall=30)
    lost = np.linalg.norm(room.rays, axis=2) * room.metres > reach
    assume((~lost[-10:]).mean() > 0.6)
    assert not room.survey(lost)


@given(heights, pitches, focals, st.floats(1.5, 7))
def test_a_black_floor_hides_nobody_near(height, pitch, focal, wall):
    room = Room(height, pitch, focal, wall)
    assert not room.survey(room.is_floor)


@given(st.integers(0, 359))
def test_a_region_is_in_the_pixels_of_the_image_as_it_came(roll):
    room = Room(roll=np.radians(roll))
    body = room.person(1.2, 0.2)
    unseen = room.survey(body)
    assert not room.survey()
    assert not unseen.is_broken
    assert covered(unseen.boxes)[body].mean() > 0.8
    assert not covered(unseen.boxes).all() or roll % 90


@pytest.mark.parametrize("grain", [1, 3])
def test_specks_are_no_hole(grain):
    specks = np.random.default_rng(0).random(SHAPE) < 0.3
    assert not Room().survey(specks.repeat(grain, 0).repeat(grain, 1)[:240, :320])


def test_the_corners_past_a_round_lens_are_no_hole():
    rows, columns = np.indices(SHAPE)
    assert not Room(focal=160).survey(np.hypot((rows - 119.5) / 120, (columns - 159.5) / 160) > 1)


def test_a_hole_with_a_near_rim_is_unseen_though_floor_shows_under_it():
    room = Room(height=0.3, pitch=0)
    trunk, core = room.sheet(0.5, 0.15, -0.15, 0.25, 1), room.sheet(0.5, 0.11, -0.11, 0.25, 1)
    assert not room.survey(core)  # as a window would be
    room.metres[trunk] = 0.5
    assert covered(room.survey(core).boxes)[core].all()


@pytest.mark.parametrize(("distance", "is_unseen"), [(0.3, True), (0.7, False)])
def test_a_large_thing_with_readings_is_unseen_only_at_the_lens(distance, is_unseen):
    room = Room()
    room.metres[:, :120] = distance
    assert bool(room.survey()) == is_unseen


def test_the_floor_under_a_very_low_camera_is_not_too_near():
    assert not Room(height=0.1, pitch=0.2).survey()


@given(st.integers(0, 10**6))
def test_a_patch_is_opencvs_connected_component(seed):
    depths = (np.random.default_rng(seed).random((9, 12)) < 0.6).astype(np.float32)
    depths[4, 5] = 1
    labels = cv2.connectedComponents(depths.astype(np.uint8), connectivity=4)[1]
    patch = take_patch(depths, 4, 5, 0.0, np.empty((depths.size, 2), np.int64))
    assert sorted(patch.tolist()) == np.argwhere(labels == labels[4, 5]).tolist()
    np.testing.assert_array_equal(depths, (labels > 0) & (labels != labels[4, 5]))


@given(st.integers(0, 10**6), st.integers(1, 8))
def test_merged_regions_are_apart_and_hold_all_that_were_given(seed, count):
    rng = np.random.default_rng(seed)
    low = rng.integers(20, size=(count, 2))
    given = np.column_stack([low, low + rng.integers(1, 9, (count, 2)), rng.random(count)])
    regions = merged(given.copy())
    for region in given:
        holds = (regions[:, :2] <= region[:2]).all(1) & (regions[:, 2:4] >= region[2:4]).all(1)
        assert regions[holds, 4].item() <= region[4]
    overlaps = (regions[:, None, :2] < regions[:, 2:4]).all(2)
    assert (overlaps & overlaps.T).sum() == len(regions)


def observed(*rows):
    """From scores and depths."""
    scores, depths = np.transpose(rows)
    boxes = np.tile([100.0, 0, 90, 240], (len(rows), 1))
    return Observations(boxes, np.log(scores / (1 - scores)), np.outer(depths, (0, 0, 1)), np.ones((len(rows), 2)))


@pytest.mark.parametrize(
    ("rows", "people", "regions"),
    [
        ([(0.6, 0.7)], 0, 1),
        ([(0.4, 0.7)], 0, 0),
        ([(0.6, 2.0)], 0, 0),
        ([(0.999, 0.8), (0.6, 0.7)], 1, 0),  # a part of somebody who is reported
        ([(0.999, 3.0), (0.6, 0.7)], 1, 1),
    ],
)
def test_a_doubt_at_arms_length_is_unseen(monkeypatch, rows, people, regions):
    pipeline = Pipeline(Settings(min_score=0.8))
    monkeypatch.setattr(pipeline.detector, "observe", lambda *_: observed(*rows))
    for answer in (observed(*rows).above(0.8).people(), pipeline.process(Room().frame()).people):
        assert (len(answer), len(answer.unseen)) == (people, regions)
        assert answer.status == ("blind" if regions else "ok")


ROOM = Room()
ON_THE_LEFT = ROOM.sheet(0.4, 0.3, 0.06, 0, 2)


def test_the_three_answers_of_the_api(detector):
    good, partly, dead = (detector.detect(ROOM.frame(lost).depth, ROOM.camera) for lost in (False, ON_THE_LEFT, True))
    assert (good.status, good.unseen.shape, good.is_broken) == ("ok", (0, 4), False)
    assert (partly.status, partly.is_broken) == ("blind", False)
    assert covered(partly.unseen)[ON_THE_LEFT].all() and not covered(partly.unseen)[:, 160:].any()
    assert (dead.status, dead.unseen.tolist(), dead.is_broken) == ("blind", [[0, 0, 320, 240]], False)
    stuck = detector.detect(np.full((240, 320), 3.0), ROOM.camera)
    assert (stuck.status, stuck.unseen.tolist(), stuck.is_broken) == ("blind", [[0, 0, 320, 240]], True)
    np.testing.assert_array_equal(Tracker().update(partly, 0).unseen, partly.unseen)


def test_the_three_answers_of_the_command(tmp_path):
    frames = [ROOM.frame(lost, step) for step, lost in enumerate([False, ON_THE_LEFT, True, True])]
    frames[-1].depth[:] = 3000
    good, partly, dead, stuck = detect(write_bag(tmp_path / "bag", frames))
    assert (stuck["status"], stuck["broken"], stuck["unseen"]) == ("blind", True, [[0, 0, 320, 240]])
    assert (good["status"], good["unseen"]) == ("ok", [])
    assert (partly["status"], partly["broken"], partly["unseen_distances"]) == ("blind", False, [0])
    assert covered(partly["unseen"])[ON_THE_LEFT].all() and not covered(partly["unseen"])[:, 160:].any()
    assert (dead["status"], dead["broken"], dead["unseen"]) == ("blind", False, [[0, 0, 320, 240]])


def test_a_region_bars_its_own_direction_at_the_monitors_height_and_is_drawn():
    pipeline = Pipeline(Settings(fixed_frame="odom", min_score=1))
    report = pipeline.process(ROOM.frame(ON_THE_LEFT))
    points = obstacle_points(report)
    assert len(body_points(report)) == 0 and not points["id"].any()
    assert ((points["z"] > 0.05) & (points["z"] < 0.5)).sum() >= 4
    assert (points["y"] > 0).all() and (points["x"] > 0.2).all() and (points["x"] < 0.4).all()
    assert "unseen" in [marker.ns for marker in BAG_MESSAGES.markers(report).markers]
    red = (draw_report(report) == RED).all(axis=2)
    assert red[:, :160].any(axis=1).all() and not red[:, 160:].any()
    withheld = [name for name in ("obstacles", "bodies", "clearing", "poses") if is_withheld(name, report)]
    assert withheld == ["poses"]
    assert len(obstacle_points(pipeline.process(ROOM.frame(step=1)))) == 0


def test_one_cameras_region_stays_in_the_cloud_of_anothers_frames():
    settings = Settings(min_score=1)
    pipeline = Pipeline(settings, [settings, settings])
    pipeline.process(ROOM.frame(ON_THE_LEFT))
    report = pipeline.process(replace(ROOM.frame(step=1), source=1, frame_id="rear_optical"))
    assert report.people.status == "ok"
    assert len(obstacle_points(report)) > 0


def test_a_track_stays_behind_a_region_and_ends_beside_it():
    tracker, places = Tracker(), ROOM.pose.inverse().apply(np.array([[3, 1, 0.9], [3, -0.6, 0.9]]))
    for step in range(20):
        behind, _ = tracker.update(People(np.ones((2, 4)), np.ones(2), places), step / 10, ROOM.pose).ids
    depth = ROOM.frame(ON_THE_LEFT).depth
    nobody = People.nobody(ROOM.survey(ON_THE_LEFT))
    for step in range(20, 30):
        tracker.update(nobody, step / 10, ROOM.pose, depth=depth, intrinsics=ROOM.camera)
    assert [track.id for track in tracker.hidden] == [behind]


@needs_shared
def test_real_cameras_that_work_are_seldom_blind_and_never_broken():
    frames = DepthDataset(SHARED / "depth" / "hard-test", with_intensity=False)
    views = (View.of(frame, 0 if frame.up is None else roll_of(frame.up)) for frame in frames)
    regions = [survey(view) for view in views]
    assert np.mean([bool(unseen) for unseen in regions]) <= 0.06
    assert not any(unseen.is_broken for unseen in regions)
