"""A depth camera's point cloud, in every layout, gives the people of its image."""

import numpy as np
import pytest
from forms import changed, cloud, unorganised
from helpers import BAG_MESSAGES, assert_one_line_error, assert_same_places, command, detect, write_bag
from hypothesis import given
from hypothesis import strategies as st

from depth_ped_detector import InputError, Pose
from depth_ped_detector.io.clouds import cloud_axes
from depth_ped_detector.io.frames import Decoder
from depth_ped_detector.pipeline import Pipeline
from depth_ped_detector.settings import Settings
from ped_training.evaluation.conditions import points_of

LINK = Pose.from_mount(0, 0)
FORMS = {
    "organised": lambda points: points,
    "zeros for no reading": np.nan_to_num,
    "unorganised": unorganised,
    "shuffled": lambda points: np.random.default_rng(0).permutation(unorganised(points)[0])[None],
}


def reports(frame, *clouds):
    decoder, pipeline = Decoder("points", Settings()), Pipeline(Settings())
    return [pipeline.process(decoder.frame(cloud(BAG_MESSAGES, frame, points), None)) for points in clouds]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("axes", [Pose.identity(), LINK], ids=["optical", "x forward"])
def test_a_cloud_gives_the_same_people_in_its_own_frame(detector, frame, form, axes):
    points = FORMS[form](axes.apply(points_of(frame)))
    _, report = reports(frame, points, points)  # a far newcomer who keeps still may take a second frame
    assert report.people.status == "ok"
    found = axes.inverse().apply(report.to_output.apply(report.people.positions))
    assert_same_places(found, detector.detect(frame.depth, frame.camera).positions, 0.08)


def test_an_organised_cloud_keeps_its_pixels(frame):
    (report,) = reports(frame, points_of(frame))
    np.testing.assert_array_equal(report.frame.depth, frame.depth)
    np.testing.assert_allclose(report.frame.camera.matrix(), frame.camera.matrix(), atol=0.01)


@pytest.mark.parametrize("kept", [slice(150, None), slice(0, 0)])
def test_missing_points_are_a_hole_and_not_a_smaller_view(frame, kept):
    points = points_of(frame)
    assert reports(frame, unorganised(points[:, kept]))[0].people.status == "blind"
    assert [r.people.status for r in reports(frame, unorganised(points), unorganised(points[:, kept]))] == [
        "ok",
        "blind",
    ]


@given(
    st.integers(0, 5), st.integers(0, 9), st.integers(0, 7), st.sampled_from(["<f4", ">f4", "<f8"]), st.integers(1, 3)
)
def test_fields_are_read_by_name_offset_and_type(frame, offset, spare, padding, dtype, height):
    points = np.arange(height * 12.0).reshape(height, 4, 3)
    step = offset + 3 * np.dtype(dtype).itemsize + spare
    message = cloud(BAG_MESSAGES, frame, points, "xyz", step, offset, padding, dtype)
    np.testing.assert_array_equal(np.dstack(cloud_axes(message)), points)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda message: changed(message, width=99), "too short"),
        (lambda message: changed(message, fields=message.fields[1:]), "no float field z"),
        (lambda message: changed(message, point_step=8), "outside its points"),
        (lambda message: changed(message, width=2**30), "limit"),
    ],
)
def test_a_malformed_cloud_is_refused_by_name(frame, spoil, cause):
    with pytest.raises(InputError, match=cause):
        cloud_axes(spoil(cloud(BAG_MESSAGES, frame, np.ones((2, 4, 3)))))


def lidar_sweep():
    azimuth, elevation = np.meshgrid(np.linspace(-np.pi, np.pi, 512), np.linspace(-0.3, 0.3, 32))
    return 4 * np.dstack([np.cos(azimuth), np.sin(azimuth), elevation])


@pytest.mark.parametrize("names", [("x", "y", "z"), ("x", "y", "z", "ring")])
def test_a_spinning_lidar_is_refused_by_name(frames, names, tmp_path):
    bag = write_bag(
        tmp_path / "bag", frames, lambda _, n: {"/points": cloud(BAG_MESSAGES, frames[n], lidar_sweep(), names)}
    )
    assert_one_line_error(command("depth-ped", "detect", bag), "spinning lidar")


def test_a_bag_with_only_clouds_needs_no_options(frames, tmp_path):
    def topics(_, n):
        sweep = cloud(BAG_MESSAGES, frames[n], lidar_sweep(), ("x", "y", "z", "ring"))
        return {"/camera/points": cloud(BAG_MESSAGES, frames[n], unorganised(points_of(frames[n]))), "/lidar": sweep}

    first, *others = (len(line["people"]) for line in detect(write_bag(tmp_path / "bag", frames, topics)))
    assert first >= 2  # only a very sure person is reported at once
    assert others == [3] * 3
