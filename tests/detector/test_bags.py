import shutil
from dataclasses import replace

import numpy as np
import pytest
from forms import BAD_DEPTH, DEPTH_FORMS
from helpers import BAG_MESSAGES, DEMO_BAG, TOPICS, doubled, write_bag
from rosbags.convert import convert

from depth_ped_detector import InputError
from depth_ped_detector.io.bag import Bag
from depth_ped_detector.io.recording import Recording
from depth_ped_detector.io.storage import typestore
from depth_ped_detector.io.topics import Topics, find_topics
from depth_ped_detector.settings import Settings


def read(path, **settings):
    notes = []
    with Bag(path, notes.append) as bag:
        return list(Recording(bag, Settings(**settings), notes.append)), " ".join(notes)


def assert_same_frames(found, expected):
    assert [frame.stamp_ns for frame in found] == [frame.stamp_ns for frame in expected]
    for one, other in zip(found, expected, strict=True):
        assert one.camera == other.camera
        np.testing.assert_array_equal(one.depth, other.depth)
        np.testing.assert_array_equal(one.intensity, other.intensity)


def converted(target, storage="mcap", compression=None, mode="file"):
    convert([DEMO_BAG], target, storage, 8, compression, mode, None, typestore(target.suffix == ".bag"), (), (), (), ())
    return target


FORMS = {
    "mcap": lambda folder: converted(folder / "b"),
    "sqlite3": lambda folder: converted(folder / "b", "sqlite3"),
    "lone mcap": lambda folder: converted(folder / "b") / "b.mcap",
    "lone db3": lambda folder: converted(folder / "b", "sqlite3") / "b.db3",
    "zstd files": lambda folder: converted(folder / "b", "sqlite3", "zstd", "file"),
    "zstd messages": lambda folder: converted(folder / "b", "sqlite3", "zstd", "message"),
    "zstd chunks": lambda folder: converted(folder / "b", "mcap", "zstd", "storage"),
    "ros1": lambda folder: converted(folder / "b.bag"),
    "ros1 lz4": lambda folder: converted(folder / "b.bag", compression="lz4"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_container_gives_the_same_frames(tmp_path, clip, form):
    found, notes = read(FORMS[form](tmp_path))
    assert_same_frames(found, clip)
    np.testing.assert_allclose(found[-1].pose.translation, clip[-1].pose.translation)
    assert not notes


@pytest.mark.parametrize("form", FORMS)
def test_a_cut_off_recording_gives_the_frames_that_it_holds(tmp_path, clip, form):
    path = FORMS[form](tmp_path)
    file = max(path.iterdir(), key=lambda f: f.stat().st_size) if path.is_dir() else path
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 6 // 10])
    (tmp_path / "b" / "metadata.yaml").unlink(missing_ok=True)
    found, notes = read(path)
    assert 0.45 * len(clip) < len(found) < 0.75 * len(clip)
    assert_same_frames(found, clip[: len(found)])
    assert "cut off" in notes


def test_split_bags_are_read_in_order_and_a_missing_part_is_named(tmp_path, clip):
    (folder := tmp_path / "split").mkdir()
    for part in range(12):
        shutil.move(write_bag(tmp_path / f"p{part}", [clip[part]]) / f"p{part}.mcap", folder / f"split_{part}.mcap")
    (folder / "metadata.yaml").write_text(
        "relative_file_paths:\n" + "".join(f"  - split_{n}.mcap\n" for n in range(13))
    )
    found, notes = read(folder)
    assert_same_frames(found, clip[:12])
    assert "split_12.mcap" in notes


@pytest.mark.parametrize("with_info", [0, 3])
def test_camera_info_sent_once_or_late(tmp_path, frames, with_info):
    def once(messages, index):
        return {name: message for name, message in messages.items() if "info" not in name or index == with_info}

    assert_same_frames(read(write_bag(tmp_path / "b", frames, once))[0], frames)


def test_a_size_change_in_mid_stream_with_the_depth_recorded_first(tmp_path, frames):
    expected = [*frames[:2], *map(doubled, frames[2:])]
    assert_same_frames(
        read(write_bag(tmp_path / "b", expected, lambda messages, _: dict(reversed(messages.items()))))[0], expected
    )


def test_when_intensity_stops_depth_goes_on(tmp_path, frames):
    found, notes = read(write_bag(tmp_path / "b", [*frames[:2], *(replace(f, intensity=None) for f in frames[2:])]))
    assert [frame.intensity is not None for frame in found] == [True, True, False, False]
    assert "depth alone" in notes


def test_a_bad_message_keeps_its_place(tmp_path, frames):
    def spoil(messages, index):
        return messages | (
            {"depth/image": BAD_DEPTH["too short"](BAG_MESSAGES, frames[index])} if index in (0, 2) else {}
        )

    found, notes = read(write_bag(tmp_path / "b", frames, spoil))
    assert [bool(frame.problem) for frame in found] == [True, False, True, False]
    assert "too short" in notes


def test_a_stale_transform_is_a_problem_only_when_the_frame_is_configured(tmp_path, clip):
    def with_tf(messages, index):
        frame = clip[index]
        return messages | (
            {"/tf": BAG_MESSAGES.transforms(frame.stamp_ns, "odom", frame.frame_id, frame.pose)} if index < 3 else {}
        )

    bag = write_bag(tmp_path / "b", clip[:8], with_tf)
    assert not any(frame.problem for frame in read(bag)[0])
    found = read(bag, fixed_frame="odom")[0]
    assert not found[2].problem
    assert "stale" in found[-1].problem
    with pytest.raises(InputError, match=r"no transform .* to map"):
        read(bag, fixed_frame="map")


@pytest.mark.parametrize(
    ("depth", "info", "intensity", "others"),
    [
        (
            "/camera/camera/depth/image_rect_raw",
            "/camera/camera/depth/camera_info",
            "/camera/camera/infra1/image_rect_raw",
            ["/camera/camera/aligned_depth_to_color/image_raw"],
        ),
        ("/depth/image_raw", "/depth/camera_info", "/ir/image_raw", ["/depth_to_rgb/image_raw"]),
        (
            "/kinect2/sd/image_depth",
            "/kinect2/sd/camera_info",
            "/kinect2/sd/image_ir",
            ["/kinect2/sd/image_depth_rect"],
        ),
        (
            "/ifm3d/camera/distance",
            "/ifm3d/camera/camera_info",
            "/ifm3d/camera/amplitude",
            ["/ifm3d/camera/confidence"],
        ),
        ("/oak/stereo/image_raw", "/oak/stereo/camera_info", "", []),
        ("/depth_cam/depth/image_raw", "/depth_cam/depth/camera_info", "/depth_cam/ir/image_raw", []),
        ("/tof/range", "/tof_info", "", []),
    ],
)
def test_drivers_topics_are_found(tmp_path, frame, depth, info, intensity, others):
    def driver(messages, _):
        image = DEPTH_FORMS["mono16"](BAG_MESSAGES, frame)
        return dict.fromkeys(filter(None, [*others, intensity, depth]), image) | {info: messages["depth/camera_info"]}

    with Bag(write_bag(tmp_path / "b", [frame], driver), print) as bag:
        assert find_topics(bag, Topics()) == Topics(depth, info, intensity)


def test_two_cameras_are_listed_to_choose_from(tmp_path, frame):
    def twice(messages, _):
        return {f"/{side}{TOPICS[name]}": message for side in ("front", "rear") for name, message in messages.items()}

    with Bag(write_bag(tmp_path / "b", [frame], twice), print) as bag:
        with pytest.raises(InputError, match=r"--depth-topic /front/.* or --depth-topic /rear/"):
            find_topics(bag, Topics())
        assert find_topics(bag, Topics("rear/camera/depth/image_raw")) == Topics(
            *("/rear" + name for name in TOPICS.values())
        )
