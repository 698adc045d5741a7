from dataclasses import replace

import numpy as np
import pytest
from helpers import SHARED, detect, needs_shared

from depth_ped_detector import Intrinsics, People, Pose, Tracker
from depth_ped_detector.detect.observations import Observations
from depth_ped_detector.io.obstacles import obstacle_points
from depth_ped_detector.pipeline import Pipeline
from depth_ped_detector.sensing.frame import Frame
from depth_ped_detector.sensing.mount import Mount
from depth_ped_detector.settings import Settings
from depth_ped_detector.world.world import World

MOUNT, CAMERA = Pose.from_mount(1, 0), Intrinsics(287, 287, 159.5, 119.5)
RANDOM = np.random.default_rng(0)


def seen(*positions):
    return People(np.ones((len(positions), 4)), np.ones(len(positions)), np.reshape(positions, (-1, 3)).astype(float))


def test_ids_survive_a_crossing_with_an_occlusion():
    tracker, rng = Tracker(), np.random.default_rng(0)
    for time in np.arange(0, 4, 1 / 15):
        near, far = (time - 2, 0, 3), (2 - time, 0, 3.4)
        visible = [near] if abs(time - 2) < 0.4 else [far, near]
        people = tracker.update(seen(*(visible + rng.normal(0, 0.03, (len(visible), 3)))), time)
        assert people.ids.tolist() == [1, 2][-len(visible) :]
    np.testing.assert_allclose(people.velocities, [(-1, 0, 0), (1, 0, 0)], atol=0.25)


def test_a_standing_person_stands_still_while_the_robot_drives_and_turns():
    tracker = Tracker()
    for time in np.arange(0, 2, 0.1):
        pose = Pose.on_floor(time, 0, 0.3 * time) @ Pose.from_mount(1, 0.1)
        people = tracker.update(seen(pose.inverse().apply(np.array([5, 1, 1]))), time, pose)
    assert people.ids.tolist() == [1]
    np.testing.assert_allclose(people.velocities, 0, atol=1e-6)


def test_ids_carry_over_when_poses_start_and_stop():
    tracker, pose = Tracker(), Pose.on_floor(40, 7, 2) @ Pose.from_mount(1, 0)
    for time, given in enumerate([None, pose, pose, None]):
        people = tracker.update(seen((0, 0, 3)), time / 10, given)
        assert people.ids.tolist() == [1]
        np.testing.assert_allclose(people.velocities, 0, atol=1e-6)


def walk(tracker, stamps, poses=None):
    """Somebody crosses at 1 m/s, ten frames a second, whatever the stamps say."""
    for step, stamp in enumerate(stamps):
        pose = poses[step] if poses else None
        truth = Pose.on_floor(0.05 * step if poses else 0, 0, 0) @ MOUNT
        people = tracker.update(seen(truth.inverse().apply(np.array([4, 0.1 * step, 1]))), stamp, pose)
    return people


@pytest.mark.parametrize("stray", [100.899, 0.0, 1e9])
def test_one_stray_stamp_changes_nothing(stray):
    stamps = [stray if step == 10 else 100 + step / 10 for step in range(13)]
    people = walk(Tracker(), stamps)
    assert people.ids.tolist() == [1]
    np.testing.assert_allclose(people.velocities, [(-1, 0, 0)], atol=0.2)


@pytest.mark.parametrize("restart", [0.0, 160.0])
def test_a_lasting_jump_in_time_starts_afresh(restart):
    people = walk(Tracker(), [*(100 + step / 10 for step in range(5)), *(restart + step / 10 for step in range(5))])
    assert people.ids.tolist() == [2]


@pytest.mark.parametrize("failed", [10, 11])
def test_a_failed_transform_keeps_the_velocities(failed):
    poses = [None if step == failed else Pose.on_floor(0.05 * step, 0, 0) @ MOUNT for step in range(12)]
    people = walk(Tracker(), np.arange(12) / 10, poses)
    assert people.ids.tolist() == [1]
    np.testing.assert_allclose(people.velocities, [(-1, 0, 0)], atol=0.03)


def test_the_covariance_shrinks_with_sightings_and_grows_without():
    tracker = Tracker()
    spreads = [tracker.update(seen((0, 0, 3)), step / 10).covariances[0, 0, 0] for step in range(10)]
    tracker.update(seen(), 1.5)
    assert 0 < spreads[-1] < spreads[0] < tracker.hidden[0].covariance[0, 0]


def test_two_cameras_share_a_track_though_their_frames_come_out_of_order():
    tracker, poses = Tracker(), [MOUNT, Pose.on_floor(0, 0, 0.8) @ MOUNT]
    for step in range(20):
        time = step / 20 - 0.08 * (step % 2)
        person = seen(poses[step % 2].inverse().apply(np.array([3, time, 1])))
        people = tracker.update(person, time, poses[step % 2], camera=step % 2)
        assert people.ids.tolist() == [1]
    np.testing.assert_allclose(people.velocities @ poses[1].rotation.T, [(0, 1, 0)], atol=0.1)


def test_the_tracker_keeps_the_order_and_scores_that_it_is_given():
    given = replace(seen((0, 0, 3), (1, 0, 4), (2, 0, 5)), scores=np.array([0.1, 0.9, 0.0]))
    people = Tracker().update(given, 0)
    np.testing.assert_array_equal(people.positions, given.positions)
    assert (people.scores.tolist(), sorted(people.ids.tolist())) == ([0.1, 0.9, 0.0], [1, 2, 3])


def room(*boxes):
    """A wall at 6 m, and things in front of it: (rows, columns, millimetres)."""
    depth = RANDOM.integers(5990, 6010, (240, 320)).astype(np.uint16)
    for rows, columns, millimetres in boxes:
        depth[rows, columns] = millimetres
    return depth


BODY = (slice(45, 215), slice(135, 185))  # of somebody at 3 m


def remembered(depth, sightings, seconds):
    tracker = Tracker()
    for step in range(sightings):
        tracker.update(seen((0, 0.1, 3)), step / 10, MOUNT)
    for step in range(sightings, sightings + round(10 * seconds)):
        tracker.update(seen(), step / 10, MOUNT, depth=depth, intrinsics=CAMERA)
    return len(tracker.hidden)


@pytest.mark.parametrize("millimetres", [0, 65535, 1500, 2870], ids=["hole", "65535", "hidden", "filled"])
def test_somebody_stays_until_their_place_is_seen_free(millimetres):
    assert remembered(room((*BODY, millimetres)), sightings=30, seconds=5) == 1
    assert remembered(room(), sightings=30, seconds=0.1) == 0


def test_a_false_alarm_on_furniture_does_not_last():
    assert remembered(room((*BODY, 2870)), sightings=3, seconds=1) == 0
    assert remembered(room((*BODY, 2870)), sightings=600, seconds=7) == 0


def test_somebody_beside_the_robot_stays_in_their_place_while_it_turns_away_and_then_fades():
    tracker, person = Tracker(), np.array([0.9, 0.3, 1])
    for step in range(20):
        tracker.update(seen(MOUNT.inverse().apply(person)), step / 10, MOUNT)
    turned = Pose.on_floor(0, 0, -2) @ MOUNT
    for time, count in ((2, 1), (8, 1), (30, 0)):
        tracker.update(seen(), time, turned, depth=room(), intrinsics=CAMERA)
        assert len(tracker.hidden) == count
        for hidden in tracker.hidden:
            np.testing.assert_allclose(turned.apply(hidden.position), person, atol=0.01)


def test_a_robot_that_turns_to_go_around_somebody_keeps_them_in_mind_but_not_a_walker_who_paused():
    turned = Pose.on_floor(0, 0, -2) @ MOUNT
    for stands_from, count in ((0, 1), (22, 0)):
        tracker = Tracker()
        for step in range(30):
            tracker.update(seen((0.08 * min(step, stands_from) - 1, 0, 3)), step / 10, MOUNT)
        for time in (3, 8):
            tracker.update(seen(), time, turned, depth=room(), intrinsics=CAMERA)
        assert len(tracker.hidden) == count


def test_somebody_who_lies_keeps_their_place_though_their_box_hops_and_they_pass_under_the_view():
    world, mount = World(), Mount(MOUNT, MOUNT, MOUNT, Pose.identity(), 0, "tf")
    for step in range(40):
        part = np.array([[0.04 * (step % 10) - 0.2, 0.85, 3]])
        observations = Observations(np.ones((1, 4)), np.full(1, 9.0), part, np.array([[1.0, 0.3]]))
        (track,) = world.update(observations, step / 10, mount).tracks
        assert track.is_lying and not track.is_walking
    for time in (4, 30):
        (track,) = world.update(Observations.none(), time, mount).tracks
    np.testing.assert_allclose(track.places, [[3, 0, 0.15]], atol=0.1)


@pytest.mark.parametrize(("speed", "count"), [(0, 0), (0.6, 1)])
def test_a_box_of_a_persons_size_is_an_obstacle_only_if_it_moves_by_itself(speed, count):
    pipeline = Pipeline(Settings())
    for step in range(15):
        left = round(60 + speed * step / 10 * CAMERA.fx / 3)
        depth = room((slice(90, 215), slice(left, left + 70), 3000))
        report = pipeline.process(Frame(depth, CAMERA, None, step * 10**8, "optical", pose=MOUNT))
    assert (len(report.people), len(report.hidden)) == (0, count)
    for thing in report.hidden:
        np.testing.assert_allclose(thing.velocity, (0, -speed, 0), atol=0.1)


@pytest.mark.parametrize("ramp", [-3, 3])
def test_cylinders_stand_on_the_base_frames_floor(clip, ramp):
    frame = clip[10]
    lifted = Pose(np.eye(3), np.array([0, 0, ramp])) @ frame.pose
    report = Pipeline(Settings(fixed_frame="odom")).process(replace(frame, pose=lifted, mount=frame.pose))
    heights = obstacle_points(report)["z"] - ramp
    assert heights.min() == pytest.approx(0.1, abs=0.01)
    assert 1.5 < heights.max() < 2.1


@pytest.mark.parametrize(
    ("distance", "scores", "published"),
    [
        (4, [0.999, 0, 0.999], "x.x"),
        (1, [0.85, 0, 0.85], "x.x"),
        (4, [0.801] * 10, "........xx"),
        (4, [0.05, 0.05, 0.98, 0.05], "...."),
        (4, [0.9, 0.9, 0.9, 0.9, 0, 0.85], "..xx.x"),
        (4, [0.85, 0.85, 0, 0.85, 0, 0], "......"),
        (4, [0.999, 0.999, 0.6, 0.2, 0.2, 0.2], "xxxx.."),
    ],
)
def test_evidence_adds_up_along_a_track(frame, monkeypatch, distance, scores, published):
    def observed(score):
        if not score:
            return Observations.none()
        return Observations(
            np.ones((1, 4)), np.log([score / (1 - score)]), np.array([[0, 0, distance]]), np.ones((1, 2))
        )

    pipeline, script = Pipeline(Settings(noiseless=True)), iter(scores)
    monkeypatch.setattr(pipeline.detector, "observe", lambda *_: observed(next(script)))
    reports = [pipeline.process(replace(frame, stamp_ns=step * 10**8)) for step in range(len(scores))]
    assert "".join(".x"[len(report.people)] for report in reports) == published
    assert all((report.people.scores >= 0.8).all() for report in reports)


@needs_shared
def test_the_man_in_the_walking_bag_keeps_one_id():
    lines = detect(SHARED / "bags" / "walking")
    rightmost = [max(line["people"], key=lambda person: person["box"][0]) for line in lines]
    assert rightmost[0]["box"][0] > 400
    him = [person["id"] for person in rightmost if person["box"][0] > 230]  # the others stay left of this
    assert len(him) >= 80
    assert len(set(him)) == 1


def test_a_wall_beside_the_place_of_somebody_who_has_left_does_not_keep_them():
    wall = (slice(None), slice(172, None), 2900)
    assert remembered(room(wall), sightings=30, seconds=0.1) == 0
    assert remembered(room(wall, (*BODY, 2870)), sightings=30, seconds=1) == 1
