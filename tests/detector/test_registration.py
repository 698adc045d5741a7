"""Colour comes onto the depth's pixels by its calibration, or not at all."""

from dataclasses import replace

import numpy as np
import pytest
import recorders
from boards import BESIDE, DEPTH_CAMERA, SHAPE, assert_colour_is_on_the_board, board_frame
from helpers import BAG_MESSAGES, write_bag
from hypothesis import given, settings
from hypothesis import strategies as st
from recorders import ColourCamera
from scipy.spatial.transform import Rotation
from test_layouts import read

from depth_ped_detector import Intrinsics, Pose
from depth_ped_detector.geometry.lens import Distortion
from depth_ped_detector.geometry.registration import Optics, Registration
from depth_ped_detector.io.topics import Topics

WITH_COLOUR = [Topics(intensity="/color/image_raw")]
VIEWERS = {"a.bag": recorders.realsense_bag, "a.db3": recorders.realsense_db3, "orbbec.bag": recorders.orbbec_bag}


def three(most):
    return st.tuples(*[st.floats(-most, most)] * 3)


@settings(max_examples=25)
@given(three(0.06), three(0.04), st.floats(0.8, 1.4), st.sampled_from([1, 3]), st.floats(-0.1, 0.2))
def test_the_picture_lands_on_what_the_depth_sees(turn, offset, zoom, fineness, bend):
    camera = Intrinsics(140 * zoom, 140 * zoom, 81, 58).scaled(fineness, fineness)
    colour = ColourCamera(camera, Pose(Rotation.from_rotvec(turn).as_matrix(), np.array(offset)))
    shape, lens = (SHAPE[0] * fineness, SHAPE[1] * fineness), Distortion((bend, 0, 0, 0, 0))
    frame = board_frame(colour, shape, lens)
    registration = Registration(Optics(DEPTH_CAMERA, None, SHAPE), Optics(camera, lens, shape), colour.from_depth)
    picture, window = registration.apply(frame.intensity, frame.depth), registration.common_view
    assert_colour_is_on_the_board(picture, frame.depth)
    assert picture[window].any(axis=2).all()
    assert frame.depth[window].size > 0.3 * frame.depth.size


@pytest.mark.parametrize("name", VIEWERS)
def test_a_viewers_colour_is_registered(name, tmp_path):
    found, notes = read(VIEWERS[name](tmp_path / name, [board_frame()], colour=BESIDE), topics=WITH_COLOUR)
    assert_colour_is_on_the_board(found[0].intensity, found[0].depth)
    assert not notes


@pytest.mark.parametrize("name", VIEWERS)
def test_without_the_transform_one_size_and_one_frame_id_are_not_alignment(name, tmp_path):
    file = VIEWERS[name](tmp_path / name, [board_frame()], colour=replace(BESIDE, from_depth=None))
    found, notes = read(file, topics=WITH_COLOUR)
    assert found[0].intensity is None
    assert "not on the pixels" in notes


def drivers_bag(folder, colour, frame_id, tf_topic=""):
    frame = board_frame(colour)

    def with_colour(messages, _):
        own = BAG_MESSAGES.camera_messages(replace(frame, camera=colour.camera, frame_id=frame_id))
        messages |= {"/color/image_raw": own["intensity/image"], "/color/camera_info": own["depth/camera_info"]}
        if tf_topic:
            link = BAG_MESSAGES.transforms(frame.stamp_ns, frame.frame_id, frame_id, colour.from_depth.inverse())
            messages[tf_topic] = link
        return messages

    return write_bag(folder / "b", [replace(frame, intensity=None)], with_colour)


@pytest.mark.parametrize("tf_topic", ["/tf_static", "/tf"])
def test_a_drivers_colour_is_registered_through_tf(tf_topic, tmp_path):
    frame = read(drivers_bag(tmp_path, BESIDE, "colour_optical", tf_topic), topics=WITH_COLOUR)[0][0]
    assert_colour_is_on_the_board(frame.intensity, frame.depth)


def test_aligned_colour_is_left_as_it_is_and_another_lens_under_the_same_frame_id_is_not(tmp_path):
    same = ColourCamera(DEPTH_CAMERA)
    frame = read(drivers_bag(tmp_path / "same", same, "depth_optical"), topics=WITH_COLOUR)[0][0]
    np.testing.assert_array_equal(frame.intensity, board_frame(same).intensity)
    assert read(drivers_bag(tmp_path / "other", BESIDE, "depth_optical"), topics=WITH_COLOUR)[0][0].intensity is None
