"""Every form of one scene gives the same people."""

import cv2
import numpy as np
import pytest
from forms import BAD_DEPTH, DEPTH_FORMS, INFO_FORMS, INTENSITY_FORMS, changed, encode_rvl
from helpers import BAG_MESSAGES, SHARED, assert_same_places, needs_shared, radial
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from depth_ped_detector import InputError
from depth_ped_detector.cameras import is_rectified
from depth_ped_detector.io.bag import Bag
from depth_ped_detector.io.calibration import read_calibration
from depth_ped_detector.io.frames import Decoder
from depth_ped_detector.io.images import decode_depth, decode_intensity
from depth_ped_detector.io.rvl import decode_rvl
from depth_ped_detector.sensing.images import as_grey
from depth_ped_detector.settings import Settings


def build_frame(depth, info, intensity, topic, radial):
    return Decoder(topic, Settings(radial_depth=radial)).frame(depth, info, intensity)


def info_of(frame):
    return BAG_MESSAGES.camera_messages(frame)["depth/camera_info"]


def places(detector, frame):
    return detector.detect(frame.depth, frame.camera, frame.intensity).positions


@pytest.mark.parametrize("form", DEPTH_FORMS)
def test_depth_forms(detector, frame, form):
    decoded = build_frame(DEPTH_FORMS[form](BAG_MESSAGES, frame), info_of(frame), None, "depth", False)
    # Inverse depth is lossy, and may move an anchor.
    assert_same_places(places(detector, decoded), places(detector, frame), 0.06 if "inverse" in form else 0.03)
    assert np.abs(decoded.depth - frame.depth.astype(int)).max() <= (6 if "inverse" in form else 0)


@pytest.mark.parametrize("form", INTENSITY_FORMS)
def test_intensity_forms(detector, frame, form):
    messages = (DEPTH_FORMS["16UC1"](BAG_MESSAGES, frame), info_of(frame), INTENSITY_FORMS[form](BAG_MESSAGES, frame))
    decoded = build_frame(*messages, "depth", False)
    ordinary = as_grey(decoded.intensity) < 65535
    assert np.corrcoef(as_grey(decoded.intensity)[ordinary], frame.intensity[ordinary])[0, 1] > 0.99
    assert_same_places(places(detector, decoded), places(detector, frame))


@pytest.mark.parametrize("form", INFO_FORMS)
@pytest.mark.parametrize("rectified", [False, True])
def test_camera_info_forms(frame, form, rectified):
    info = changed(INFO_FORMS[form](info_of(frame)), p=np.zeros(12))
    assert read_calibration(info, frame.depth.shape, rectified) == (frame.camera, None)


def test_a_rectified_topic_uses_p_and_a_raw_one_k_and_d(frame):
    info = changed(info_of(frame), d=np.array([0.1, 0, 0, 0, 0]))
    info.p[0] = 299
    depth = DEPTH_FORMS["16UC1"](BAG_MESSAGES, frame)
    raw, rectified = (
        build_frame(depth, info, None, name, False) for name in ("/d/image_raw", "/d/image_rect_raw/compressedDepth")
    )
    assert (raw.camera, raw.distortion.coefficients[0]) == (frame.camera, 0.1)
    assert (rectified.camera.fx, rectified.distortion) == (299, None)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"k": np.zeros(9)}, "no calibration"), ({"k": np.full(9, np.nan)}, "calibration"), ({"width": 1280}, "1280x240")],
)
def test_unusable_camera_info_is_refused(frame, change, cause):
    with pytest.raises(InputError, match=cause):
        read_calibration(changed(info_of(frame), p=np.zeros(12), **change), frame.depth.shape, False)


@pytest.mark.parametrize(("topic", "flag"), [("/ifm3d/camera/distance", False), ("/tof/depth", True)])
def test_radial_distance_becomes_depth(frame, topic, flag):
    decoded = build_frame(DEPTH_FORMS["16UC1"](BAG_MESSAGES, radial(frame)), info_of(frame), None, topic, flag)
    assert np.abs(decoded.depth - frame.depth.astype(int)).max() <= 1


def test_intensity_of_another_size_costs_only_the_intensity(frame):
    small = BAG_MESSAGES.image(frame, frame.intensity[::2, ::2])
    decoded = build_frame(DEPTH_FORMS["16UC1"](BAG_MESSAGES, frame), info_of(frame), small, "depth", False)
    assert decoded.intensity is None
    assert "160x120" in decoded.intensity_problem


@pytest.mark.parametrize("cause", BAD_DEPTH)
def test_unreadable_depth_is_refused_by_name(frame, cause):
    with pytest.raises(InputError, match=cause):
        decode_depth(BAD_DEPTH[cause](BAG_MESSAGES, frame))


@given(arrays(np.uint16, (16, 19), elements=st.sampled_from([0, 0, 1, 65535]) | st.integers(0, 65535)))
def test_rvl_round_trip(depth):
    np.testing.assert_array_equal(decode_rvl(encode_rvl(depth)), depth)


def test_rvl_reads_the_top_nibble_first_and_the_low_bits_first():
    # 1 zero; 2 readings: +5, then -1; 253 zeros.
    nibbles = "12a11df3"
    data = np.array([16, 16, int(nibbles, 16), 0], "<u4").tobytes()
    assert decode_rvl(data).ravel()[:4].tolist() == [0, 5, 4, 0]


@given(st.binary(max_size=300))
def test_random_rvl_is_an_image_or_an_error(data):
    try:
        assert decode_rvl(np.array([16, 16], "<u4").tobytes() + data).shape == (16, 16)
    except InputError as error:
        assert "RVL" in str(error)


@needs_shared
def test_a_real_robots_compressed_messages_equal_their_raw_twins():
    def first(bag, topic):
        with Bag(SHARED / "bags" / "spot" / f"{bag}.bag", print) as opened:
            return opened.first(f"/spot/{topic}/image" + (f"/{bag}" if bag != "raw" else ""))

    raw = decode_depth(first("raw", "depth/frontleft"))
    np.testing.assert_array_equal(decode_depth(first("compressed", "depth/frontleft")), raw)
    np.testing.assert_array_equal(
        decode_depth(first("compressedDepth", "depth/frontleft")), np.where(raw > 10_000, 0, raw)
    )
    grey = [decode_intensity(first(bag, "camera/frontleft")) for bag in ("raw", "compressed")]
    assert cv2.absdiff(*grey).mean() < 3


@pytest.mark.parametrize("order", ["rggb", "bggr", "gbrg", "grbg"])
def test_a_bayer_mosaic_gives_its_colours(frame, order):
    level = {"b": 30, "g": 120, "r": 220}
    mosaic = np.tile(np.array([level[colour] for colour in order], np.uint8).reshape(2, 2), (16, 16))
    assert decode_intensity(BAG_MESSAGES.image(frame, mosaic, f"bayer_{order}8"))[9, 9].tolist() == [30, 120, 220]


@pytest.mark.parametrize(("encoding", "red"), [("yuv422", [90, 81, 240, 81]), ("yuv422_yuy2", [81, 90, 81, 240])])
def test_yuv_gives_its_colours(frame, encoding, red):
    pixels = np.tile(np.array(red, np.uint8), (16, 8)).reshape(16, 16, 2)
    np.testing.assert_allclose(decode_intensity(BAG_MESSAGES.image(frame, pixels, encoding))[3, 3], (0, 0, 255), atol=3)


@pytest.mark.parametrize(
    ("name", "rectified"),
    [
        ("image_rect_raw", True),
        ("image_depth_rect/compressed", True),
        ("depth_registered", True),
        ("depth_corrected", False),
    ],
)
def test_only_a_whole_word_says_rectified(name, rectified):
    assert is_rectified(f"/camera/{name}") == rectified


@pytest.mark.parametrize(
    "k",
    [np.zeros(9), np.eye(3).ravel(), [574, 0, 319.5, 0, 574, 239.5, 0, 0, 1], [159.5, 0, 287, 0, 119.5, 287, 0, 0, 1]],
)
def test_a_good_p_stands_in_for_a_bad_k(frame, k):
    assert read_calibration(changed(info_of(frame), k=np.array(k)), frame.depth.shape, False) == (frame.camera, None)


@pytest.mark.parametrize("suffix", [".png", ".tiff", ".jpg"])
def test_a_huge_image_is_refused_from_its_header(frame, suffix, monkeypatch):
    data = cv2.imencode(suffix, np.zeros((5000, 64), np.uint8))[1].tobytes()
    message = changed(DEPTH_FORMS["compressed PNG"](BAG_MESSAGES, frame), data=np.frombuffer(data, np.uint8))
    monkeypatch.setattr(cv2, "imdecode", lambda *_: pytest.fail("it was unpacked"))
    with pytest.raises(InputError, match="64x5000 is outside the limit"):
        decode_intensity(message)
