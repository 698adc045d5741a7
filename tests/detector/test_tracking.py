from dataclasses import replace

import numpy as np
import pytest
from helpers import SHARED, detect, needs_shared

from depth_ped_detector import People, Pose, Tracker
from depth_ped_detector.pipeline import Pipeline
from depth_ped_detector.settings import Settings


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


@pytest.mark.parametrize("stamp", [0.0, 60.0])
def test_a_jump_in_time_starts_afresh(stamp):
    tracker = Tracker()
    tracker.update(seen((0, 0, 3)), 5.0)
    people = tracker.update(seen((0.2, 0, 3)), stamp)
    assert (people.ids.tolist(), people.velocities.tolist()) == ([2], [[0, 0, 0]])


def test_a_missed_person_stays_an_obstacle_until_their_place_is_seen_free(frames):
    def after(depth):
        pipeline = Pipeline(Settings())
        for frame in frames[:3]:
            pipeline.process(frame)
        return pipeline.process(replace(frames[3], depth=np.full_like(frames[3].depth, depth)))

    assert len(after(1500).missed) == 3  # something came between
    assert len(after(8900).missed) == 0


@pytest.mark.parametrize(
    ("score", "distance", "detected", "published"),
    [
        (0.95, 4, "x.x", "x.x"),
        (0.6, 1, "x.x", "x.x"),
        (0.6, 4, "xxxx.x", "..xx.x"),
        (0.6, 4, "xx.xx.", "......"),
    ],
)
def test_only_a_doubtful_distant_newcomer_waits(frame, monkeypatch, score, distance, detected, published):
    pipeline, person = Pipeline(Settings(min_score=0.5)), replace(seen((0, 0, distance)), scores=np.array([score]))
    script = iter(detected)
    monkeypatch.setattr(pipeline.detector, "detect", lambda *_: person if next(script) == "x" else seen())
    reports = [pipeline.process(replace(frame, stamp_ns=step * 10**8)) for step in range(len(detected))]
    assert "".join(".x"[len(report.people)] for report in reports) == published


def test_a_simulators_x_forward_frame_is_recognised_from_its_pose(clip):
    frame = clip[10]
    link = replace(frame, frame_id="camera_link", pose=frame.pose @ Pose.from_mount(0, 0).inverse())
    reports = [Pipeline(Settings(fixed_frame="odom")).process(given) for given in (frame, link)]
    np.testing.assert_allclose(*(report.to_output.apply(report.people.positions) for report in reports), atol=1e-9)


@needs_shared
def test_the_man_in_the_walking_bag_keeps_one_id():
    lines = detect(SHARED / "bags" / "walking")
    rightmost = [max(line["people"], key=lambda person: person["box"][0]) for line in lines]
    assert rightmost[0]["box"][0] > 400
    him = [person["id"] for person in rightmost if person["box"][0] > 230]  # the others stay left of this
    assert len(him) >= 80
    assert len(set(him)) == 1
