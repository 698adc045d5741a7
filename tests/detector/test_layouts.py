"""Recordings that no ROS driver made: the makers' viewers, other MCAP writers and folders of PNGs."""

import struct
from dataclasses import replace

import cv2
import numpy as np
import pytest
import recorders
from hypothesis import given
from hypothesis import strategies as st

from depth_ped_detector import InputError, Intrinsics
from depth_ped_detector.io.bag import Bag
from depth_ped_detector.io.images import decode_depth
from depth_ped_detector.io.recording import Recording
from depth_ped_detector.io.topics import Topics
from depth_ped_detector.sensing.frame import Frame
from depth_ped_detector.settings import Settings

CAMERA = Intrinsics(40, 41, 23.5, 15.5)
START_NS = 1_700_000_000 * 10**9
FRAMES = [
    Frame(depth, CAMERA, None, START_NS + index * 33_333_000, "optical")
    for index, depth in enumerate(np.random.default_rng(0).integers(0, 6000, (12, 32, 48), np.uint16))
]
UNIT_IN_MM, PRECISION_LEVEL, DEPTH_IN_CAMERA = 176, 75, 85


def read(path, intrinsics=None, topics=(), **settings):
    notes = []
    with Bag(path, notes.append) as bag:
        return list(Recording(bag, Settings(**settings), notes.append, topics, intrinsics)), " ".join(notes)


def assert_gives(found, expected=FRAMES):
    assert [frame.stamp_ns for frame in found] == [frame.stamp_ns for frame in expected]
    assert {frame.camera for frame in found} == {CAMERA}
    np.testing.assert_array_equal([frame.depth for frame in found], [frame.depth for frame in expected])


RECORDERS = {
    "RealSense, old": lambda f: recorders.realsense_bag(f / "a.bag", FRAMES, 0.00025, in_images=False),
    "RealSense, new": lambda f: recorders.realsense_bag(f / "a.BAG", FRAMES, 0.0001, in_option=False),
    "RealSense, no unit": lambda f: recorders.realsense_bag(f / "a.bag", FRAMES, in_option=False, in_images=False),
    "RealSense .db3": lambda f: recorders.realsense_db3(f / "a.db3", FRAMES, 0.00025),
    "RealSense .db3 of PNGs": lambda f: recorders.realsense_db3(f / "a.db3", FRAMES, 0.0001, as_png=True),
    "Orbbec": lambda f: recorders.orbbec_bag(f / "a.bag", FRAMES),
    "Orbbec, precision level": lambda f: recorders.orbbec_bag(
        f / "a.bag", FRAMES, 0.0002, {PRECISION_LEVEL: struct.pack("<i", 4)}
    ),
    "Orbbec, stereo": lambda f: recorders.orbbec_bag(
        f / "a.bag", FRAMES, 0.0005, {UNIT_IN_MM: struct.pack("<f", 0.5), DEPTH_IN_CAMERA: b"\x01"}, is_stereo=True
    ),
    "MCAP, ROS 1 profile": lambda f: recorders.mcap(f / "a.mcap", FRAMES),
    "MCAP, ROS 1 messages and no profile": lambda f: recorders.mcap(f / "a.MCAP", FRAMES, "", chunked=False),
    "MCAP, ROS 2 messages and no profile": lambda f: recorders.mcap(f / "a.mcap", FRAMES, "", "cdr"),
    "MCAP, ROS 2 profile and no summary": lambda f: recorders.mcap(f / "a.mcap", FRAMES, "ros2", "cdr"),
    "no suffix": lambda f: recorders.mcap(f / "download", FRAMES),
}


@pytest.mark.parametrize("recorder", RECORDERS)
def test_a_whole_file_gives_its_depth_calibration_and_stamps_with_no_option_and_no_note(recorder, tmp_path):
    found, notes = read(RECORDERS[recorder](tmp_path))
    assert_gives(found)
    assert not notes
    played = recorders.MESSAGES.camera_messages(found[0])["depth/image"]
    np.testing.assert_array_equal(decode_depth(played), FRAMES[0].depth)


@pytest.mark.parametrize("recorder", RECORDERS)
def test_damage_anywhere_is_an_input_error_or_costs_frames(recorder, tmp_path):
    file = RECORDERS[recorder](tmp_path)
    whole, rng = file.read_bytes(), np.random.default_rng(1)
    for place in rng.integers(len(whole), size=4):
        for damaged in (whole[:place], whole[:place] + rng.bytes(40) + whole[place + 40 :]):
            file.write_bytes(damaged)
            try:
                assert len(read(file)[0]) <= len(FRAMES)
            except InputError as error:
                assert file.name in str(error) or "/depth" in str(error)


def test_a_stated_unit_and_the_files_own_topic_names_win(tmp_path):
    file = recorders.realsense_bag(tmp_path / "a.bag", FRAMES, 0.00025)
    stream = "/device_0/sensor_0/Depth_0"
    found, _ = read(file, topics=[Topics(f"{stream}/image/data", f"{stream}/info/camera_info")], depth_unit=0.0005)
    assert_gives(found, [replace(frame, depth=2 * frame.depth) for frame in FRAMES])


def test_orbbecs_disparity_is_not_taken_for_depth(tmp_path):
    file = recorders.orbbec_bag(tmp_path / "a.bag", FRAMES, properties={DEPTH_IN_CAMERA: b"\x00"}, is_stereo=True)
    with pytest.raises(InputError, match="holds disparity"):
        read(file)


@pytest.mark.parametrize("profile", ["", "ros2"])
@pytest.mark.parametrize(
    ("schema", "encoding"), [("foxglove.RawImage", "protobuf"), ("foxglove_msgs/msg/RawImage", "cdr")]
)
def test_foxgloves_types_are_refused_by_name(profile, schema, encoding, tmp_path):
    file = recorders.write_mcap(tmp_path / "a.mcap", profile, [("/depth", schema, encoding, 5, b"{}")])
    with pytest.raises(InputError, match=f"/depth .{schema}.*sensor_msgs/Image") as refusal:
        read(file)
    assert "damaged" not in str(refusal.value).replace(str(tmp_path), "")


@pytest.mark.parametrize("name", ["depth/{seconds}.png", "{nanoseconds}.PNG", "Depth/frame_{seconds}_raw.png"])
def test_a_folders_stamps_come_from_its_names(name, tmp_path):
    found, notes = read(recorders.png_folder(tmp_path, FRAMES, name=name), CAMERA)
    assert_gives(found)
    assert not notes


def test_numbered_files_go_in_the_order_of_their_numbers_without_colour_and_infrared(tmp_path):
    recorders.png_folder(tmp_path, FRAMES, name="{index}.png")
    cv2.imwrite(str(tmp_path / "ir_0.png"), FRAMES[0].depth)
    cv2.imwrite(str(tmp_path / "0_colour.png"), np.zeros((32, 48, 3), np.uint8))
    found, notes = read(tmp_path, CAMERA)
    assert_gives(found, [replace(frame, stamp_ns=index * 10**8) for index, frame in enumerate(FRAMES)])
    assert "10 frames a second" in notes
    assert "zero" not in notes


def test_a_tum_list_gives_the_stamps_and_its_unit_is_never_guessed(tmp_path):
    from_zero = [replace(frame, stamp_ns=index * 33_333_333) for index, frame in enumerate(FRAMES)]
    listing = recorders.png_folder(tmp_path, from_zero, 0.0002, "depth/{index}.png", listed=True) / "depth.txt"
    with pytest.raises(InputError, match=r"--depth-unit 0\.0002"):
        read(tmp_path, CAMERA)
    with pytest.raises(InputError, match="add --intrinsics"):
        read(tmp_path, depth_unit=0.0002)
    assert_gives(read(listing, CAMERA, depth_unit=0.0002)[0], from_zero)
    text = "# file: 'rgbd_dataset_freiburg3_walking_xyz.bag'\n" + listing.read_text()
    listing.write_bytes(text.replace("\n", "\r\n").replace("depth/", "DEPTH\\").encode("utf-8-sig"))
    found, notes = read(tmp_path, CAMERA)
    assert_gives(found, from_zero)
    assert not notes


def test_a_missing_png_keeps_its_place_and_a_bad_line_is_named(tmp_path):
    recorders.png_folder(tmp_path, FRAMES, name="depth/{index}.png", listed=True)
    (tmp_path / "depth/3.png").unlink()
    found, notes = read(tmp_path, CAMERA, depth_unit=0.001)
    assert [index for index, frame in enumerate(found) if frame.problem] == [3]
    assert "3.png does not exist" in notes
    (tmp_path / "depth.txt").write_text("1.0 depth/1.png\ndepth/2.png\n")
    with pytest.raises(InputError, match="line 2 of"):
        read(tmp_path, CAMERA, depth_unit=0.001)


@given(st.lists(st.integers(0, 2 * 10**18), min_size=1, max_size=4, unique=True))
def test_listed_stamps_keep_every_digit_and_come_in_order(tmp_path_factory, stamps):
    frames = [replace(FRAMES[0], stamp_ns=stamp) for stamp in stamps]
    folder = recorders.png_folder(tmp_path_factory.mktemp("listed"), frames, listed=True)
    assert [frame.stamp_ns for frame in read(folder, CAMERA, depth_unit=0.001)[0]] == sorted(stamps)


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["export.zip"], "holds export.zip.*unpack"),
        (["walk.svo2"], "holds walk.svo2.*ROS driver"),
        (["one.bag", "two.bag"], "holds one.bag, two.bag.*name one recording"),
        (["0.png"], "holds 0.png.*16-bit PNG"),
        ([], "holds nothing"),
    ],
)
def test_when_nothing_fits_the_message_says_what_is_there_and_what_to_try(names, words, tmp_path):
    for name in names:
        (tmp_path / name).write_bytes(cv2.imencode(".png", np.zeros((20, 20, 3), np.uint8))[1].tobytes())
    with pytest.raises(InputError, match=words):
        read(tmp_path)
