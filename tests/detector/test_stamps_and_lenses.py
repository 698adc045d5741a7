"""Stamps and camera info as drivers really send them."""

from dataclasses import replace

import numpy as np
import pytest
from forms import DEPTH_FORMS, changed, cloud
from helpers import BAG_MESSAGES, TOPICS, write_bag
from hypothesis import given
from hypothesis import strategies as st
from test_layouts import FRAMES, read

from depth_ped_detector import InputError, Intrinsics
from depth_ped_detector.geometry.lens import Distortion, pixel_rays
from depth_ped_detector.io.bag_writer import BagWriter
from depth_ped_detector.io.calibration import read_calibration
from depth_ped_detector.io.frames import Decoder
from depth_ped_detector.io.images import depth_pixels
from depth_ped_detector.sensing.frame import Frame
from depth_ped_detector.settings import Settings

TOF = Frame(np.full((172, 224), 3000, np.uint16), Intrinsics(200, 200, 111.5, 85.5), frame_id="optical")


def info_with(model, coefficients):
    return changed(BAG_MESSAGES.camera_messages(TOF)["depth/camera_info"], distortion_model=model, d=coefficients)


@pytest.mark.parametrize(("zeros", "clock_ns"), [(range(12), 0), ([0, 1, 5, 11], 0), ([0, 4, 5], 500 * 10**9)])
def test_receive_times_stand_in_for_stamps_of_zero_on_the_cameras_clock(zeros, clock_ns, tmp_path):
    with BagWriter(tmp_path / "b") as bag:
        for index, frame in enumerate(FRAMES):
            sent = replace(frame, intensity=frame.depth, stamp_ns=0 if index in zeros else frame.stamp_ns - clock_ns)
            for name, message in BAG_MESSAGES.camera_messages(sent).items():
                bag.write(TOPICS[name], frame.stamp_ns, message)
    found, notes = read(tmp_path / "b")
    assert [frame.stamp_ns for frame in found] == [frame.stamp_ns - clock_ns for frame in FRAMES]
    np.testing.assert_array_equal([frame.intensity for frame in found], [frame.depth for frame in FRAMES])
    assert notes.count("/camera/depth/image_raw has stamps of zero") == 1


@pytest.mark.parametrize(
    ("model", "sent", "meant"),
    [
        ("plumb_bob", [0.1, -0.2, 0.01, 0.02, 0.3, 0], [0.1, -0.2, 0.01, 0.02, 0.3]),
        ("plumb_bob", [0.1, -0.2], [0.1, -0.2, 0, 0]),
        ("rational_polynomial", [0.1, -0.2, 0, 0, 0.3, 0.05, *[0] * 10], [0.1, -0.2, 0, 0, 0.3, 0.05, 0, 0]),
        ("equidistant", [0.1, -0.2, 0.03, 0.04, 0], [0.1, -0.2, 0.03, 0.04]),  # RealSense
        ("equidistant", [0.1, -0.2, 0, 0, 0.03, 0.04, 0, 0], [0.1, -0.2, 0.03, 0.04]),  # Orbbec
        ("equidistant", [0.1, -0.2, 0.03, 0.04, 0, 0, 0, 0], [0.1, -0.2, 0.03, 0.04]),
    ],
)
def test_spare_zero_coefficients_change_nothing(model, sent, meant):
    assert read_calibration(info_with(model, sent), TOF.depth.shape, False)[1] == Distortion(
        tuple(meant), model == "equidistant"
    )


def test_a_coefficient_that_its_model_lacks_is_refused():
    with pytest.raises(InputError, match="unusable distortion"):
        read_calibration(info_with("equidistant", [0.1] * 5), TOF.depth.shape, False)


def ifm_directions(is_fisheye, k1, k2):
    """Each pixel's unit ray, in a model that leads from the pixel to the ray."""
    shown = pixel_rays(TOF.camera, None, TOF.depth.shape)[..., :2]
    radius = np.linalg.norm(shown, axis=2, keepdims=True)
    stretched = radius * (1 + k1 * radius**2 + k2 * radius**4)
    angle = stretched if is_fisheye else np.arctan(stretched)
    return np.dstack([shown / radius * np.sin(angle), np.cos(angle)])


@given(st.booleans(), st.floats(0.01, 0.3) | st.floats(-0.15, -0.01), st.floats(-0.03, 0.08))
def test_ifms_inverted_coefficients_give_its_own_points(is_fisheye, k1, k2):
    info = info_with("equidistant", [k1, k2, 0, 0]) if is_fisheye else info_with("plumb_bob", [k1, k2, 0, 0, 0])
    frame = Decoder("/ifm3d/camera/distance", Settings()).frame(DEPTH_FORMS["16UC1"](BAG_MESSAGES, TOF), info)
    some = np.s_[::9, ::9]
    pinhole = pixel_rays(frame.camera, None, TOF.depth.shape)[some] * frame.depth[some][..., None] / 1000
    points = frame.distortion.correct(pinhole.reshape(-1, 3))
    np.testing.assert_allclose(points, 3 * ifm_directions(is_fisheye, k1, k2)[some].reshape(-1, 3), atol=0.01)


def test_ifms_amplitude_stays_on_the_pixels_of_its_distance(tmp_path):
    frame = replace(TOF, intensity=np.indices(TOF.depth.shape, np.uint8)[1], distortion=Distortion((0.3, 0, 0, 0, 0)))
    topics = dict(
        zip(TOPICS, [f"/ifm3d/camera/{name}" for name in ("distance", "camera_info", "amplitude")], strict=True)
    )
    found, notes = read(write_bag(tmp_path / "b", [frame], topics=topics))
    np.testing.assert_array_equal(found[0].intensity, frame.intensity)
    assert not notes


def test_floats_in_millimetres_name_the_option_that_reads_them():
    floats = TOF.depth.astype(np.float32)
    points = pixel_rays(TOF.camera, None, floats.shape) * floats[..., None]
    for message in (BAG_MESSAGES.image(TOF, floats, "32FC1"), cloud(BAG_MESSAGES, TOF, points)):
        with pytest.raises(InputError, match=r"millimetres.*depth_unit.*0\.001"):
            Decoder("depth", Settings()).frame(message, TOF.camera)
        frame = Decoder("depth", Settings(depth_unit=0.001)).frame(message, TOF.camera)
        np.testing.assert_array_equal(frame.depth, TOF.depth)


@given(st.integers(0, 60), st.binary(max_size=8), st.booleans())
def test_a_damaged_zstd_image_is_refused_or_keeps_its_pixels(place, junk, is_cut):
    message = DEPTH_FORMS["zstd transport"](BAG_MESSAGES, FRAMES[0])
    whole = bytes(message.data)
    message.data = whole[:place] + junk + (b"" if is_cut else whole[place + len(junk) :])
    try:
        pixels = depth_pixels(message)
    except InputError:
        return
    sent = FRAMES[0].depth.byteswap() if message.data[8] else FRAMES[0].depth
    np.testing.assert_array_equal(pixels[:, :48], sent[:, : pixels.shape[1]])
