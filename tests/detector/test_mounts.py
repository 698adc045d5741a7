"""Any roll, any lens, and the robot's own body in view."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import BAG_MESSAGES, SHARED, assert_same_spots, detect, needs_shared, write_bag
from hypothesis import given
from hypothesis import strategies as st

from depth_ped_detector import InputError, Intrinsics, Pose
from depth_ped_detector.geometry.lens import Distortion, pixel_rays
from depth_ped_detector.geometry.roll import roll_of, upright
from depth_ped_detector.io.sources import open_frames
from depth_ped_detector.pipeline import Pipeline
from depth_ped_detector.settings import Settings
from ped_training.evaluation.conditions import rolled


def turned(frame, degrees):
    """With the pose that such a camera has."""
    moved, matrix = rolled(frame, degrees)
    rotation = np.eye(3)
    rotation[:2, :2] = matrix[:, :2]
    return replace(moved, up=None, pose=frame.pose and frame.pose @ Pose(rotation.T, np.zeros(3))), rotation


@given(st.integers(0, 359), st.floats(-1, 1), st.floats(-1, 1), st.floats(-1, 1))
def test_an_upright_pixel_and_its_source_are_the_same_ray(roll, pitch, x, y):
    camera, point = Intrinsics(300, 260, 150, 130), np.array([x, y, 2])
    view = upright(camera, (240, 320), roll)
    source = view.to_pixels @ (*view.camera.project(point) + 0.5, 1) - 0.5
    np.testing.assert_allclose(source, camera.project(view.to_optical.apply(point)), atol=1e-6)
    up = Pose.from_mount(0, pitch, np.radians(roll)).up
    assert abs((roll_of(up) - roll + 180) % 360 - 180) <= 4
    np.testing.assert_allclose(view.to_optical.inverse().apply(up), Pose.from_mount(0, pitch).up, atol=1e-9)


@pytest.mark.parametrize("degrees", [25, 45, 90, 180, 200, 270])
def test_a_rolled_camera_finds_the_same_people_and_boxes_them_in_its_own_pixels(detector, frame, degrees):
    moved, matrix = rolled(frame, degrees)
    expected, found = (
        detector.detect(frame.depth, frame.camera),
        detector.detect(moved.depth, moved.camera, up=moved.up),
    )
    assert found.status == "ok"
    assert_same_spots(found.positions @ turned(frame, degrees)[1], expected.positions)
    centres = [
        (people.boxes[:, :2] + people.boxes[:, 2:] / 2)[people.positions[:, 2].argsort()]
        for people in (found, expected)
    ]
    np.testing.assert_allclose(centres[0], centres[1] @ matrix[:, :2].T + matrix[:, 2], atol=8)


@pytest.mark.parametrize("up", [(0, 0, 0), (1, 2), "up", (np.nan, 1, 0)])
def test_a_wrong_up_is_refused(detector, frame, up):
    with pytest.raises(InputError, match="up must be"):
        detector.detect(frame.depth, frame.camera, up=up)


@pytest.mark.parametrize("degrees", [40, 90, 180, 270])
@pytest.mark.parametrize("told_by", ["odom", "base", "parameters", "the floor"])
def test_up_comes_from_tf_or_the_parameters_or_the_floor(clip, detector, degrees, told_by):
    frame, rotation = turned(clip[10], degrees)
    frame = replace(
        frame, pose=frame.pose if told_by == "odom" else None, mount=frame.pose if told_by == "base" else None
    )
    pipeline = Pipeline(Settings(camera_roll=degrees if told_by == "parameters" else 0))
    pipeline.process(frame)  # a far newcomer who keeps still may take a second frame
    report = pipeline.process(replace(frame, stamp_ns=frame.stamp_ns + 10**8))
    assert report.people.status == "ok"
    assert_same_spots(report.people.positions @ rotation, detector.detect(clip[10].depth, clip[10].camera).positions)
    assert report.to_world.translation[2] - report.floor == pytest.approx(clip[10].pose.translation[2], abs=0.06)


def test_an_image_that_is_not_upright_and_shows_no_floor_is_not_ok(frame):
    floorless = replace(frame, depth=frame.depth[:150], intensity=None)
    assert Pipeline(Settings()).process(floorless).people.status == "ok"
    people = Pipeline(Settings()).process(turned(floorless, 180)[0]).people
    assert "set camera_roll, probably to 180" in people.blind_reason
    assert len(people) >= 2


@needs_shared
@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_real_bag_turned_with_nothing_to_say_so_keeps_its_people(degrees):
    with open_frames(SHARED / "bags" / "walking", Settings()) as frames:
        pipelines, counts = (Pipeline(Settings()), Pipeline(Settings())), np.zeros(2)
        for frame in frames:
            counts += [
                len(p.process(f).people) for p, f in zip(pipelines, (frame, turned(frame, degrees)[0]), strict=True)
            ]
    assert counts[1] >= 0.97 * counts[0] > 200


@pytest.mark.parametrize("name", ["camera_optical", "depth_sensor"])
def test_an_optical_frame_that_looks_up_keeps_its_axes(frame, name):
    looking_up = replace(frame, frame_id=name, pose=Pose.from_mount(0.3, np.radians(-40)))
    np.testing.assert_array_equal(Pipeline(Settings()).process(looking_up).to_camera.rotation, np.eye(3))


def test_a_simulators_x_forward_frame_is_recognised_from_its_pose(clip):
    frame = clip[10]
    link = replace(frame, frame_id="camera_link", pose=frame.pose @ Pose.from_mount(0, 0).inverse())
    reports = [Pipeline(Settings(fixed_frame="odom")).process(given) for given in (frame, link)]
    np.testing.assert_allclose(*(report.to_output.apply(report.people.positions) for report in reports), atol=1e-9)


@pytest.mark.parametrize("lens", [Distortion((-0.3, 0.08, 0, 0, 0)), Distortion((-0.2, 0.02, 0, 0), fisheye=True)])
def test_a_bent_image_gives_the_same_people(detector, frame, lens):
    camera = Intrinsics(345, 345, frame.camera.cx, frame.camera.cy)
    sources = frame.camera.project(pixel_rays(camera, lens, frame.depth.shape)).astype(np.float32)
    depth = cv2.remap(frame.depth, sources, None, cv2.INTER_NEAREST)
    people = Pipeline(Settings()).process(replace(frame, depth=depth, camera=camera, distortion=lens)).people
    assert people.status == "ok"
    straight = detector.detect(frame.depth, frame.camera)
    assert_same_spots(people.positions, straight.positions)
    u, v = (straight.boxes[:, :2] + straight.boxes[:, 2:] / 2).T
    columns = lens.bend(frame.camera.unproject(u, v, np.ones(len(u)))[:, :2])[:, 0] * camera.fx + camera.cx
    np.testing.assert_allclose(np.sort(people.boxes[:, 0] + people.boxes[:, 2] / 2), np.sort(columns), atol=10)


def with_payload(frame):
    """Too near to measure, in the middle of the bottom 30 % of the view."""
    depth = frame.depth.copy()
    depth[168:, 60:260] = 0
    return replace(frame, depth=depth)


def test_a_mask_or_a_box_hides_the_robots_own_body_but_no_other_hole(frames, tmp_path):
    mask = np.zeros((480, 640), np.uint8)
    mask[330:, 110:530] = 255
    cv2.imwrite(str(tmp_path / "mask.png"), mask)
    loaded = [with_payload(frame) for frame in frames]
    loaded[-1].depth[:, 100:200] = 0
    static = BAG_MESSAGES.transforms(0, "base_link", frames[0].frame_id, Pose.from_mount(1, 0))
    bag = write_bag(tmp_path / "bag", loaded, lambda messages, _: messages | {"/tf_static": static})
    assert [line["status"] for line in detect(bag)] == ["blind"] * 4
    for options in (["--mask", tmp_path / "mask.png"], ["--body-box", "0.1,-0.11,0.5,0.3,0.11,0.953"]):
        lines = detect(bag, *options)
        assert [line["status"] for line in lines] == ["ok", "ok", "ok", "blind"]
        assert len(lines[0]["people"]) == 3


def test_a_box_around_the_camera_and_a_mask_over_everything_are_refused(frame, tmp_path):
    report = Pipeline(Settings(body_box="-1,-1,0,1,1,2", camera_height=1)).process(frame)
    assert "inside body_box" in report.people.blind_reason
    cv2.imwrite(str(tmp_path / "white.png"), np.full((240, 320), 255, np.uint8))
    with pytest.raises(InputError, match="100% of the mask"):
        Pipeline(Settings(mask=str(tmp_path / "white.png")))


def test_a_failed_lookup_keeps_the_roll_and_the_velocities(clip):
    def run(failed):
        pipeline = Pipeline(Settings())
        frames = [turned(frame, 180)[0] for frame in clip[:16]]
        return [pipeline.process(replace(f, pose=None) if n == failed else f) for n, f in enumerate(frames)][12:]

    for report, unbroken in zip(run(12), run(None), strict=True):
        assert (report.roll, report.floor_source) == (180, "tf")
        np.testing.assert_allclose(report.people.velocities, unbroken.people.velocities, atol=0.05)
