import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from forms import BAD_DEPTH
from helpers import BAG_MESSAGES, DEMO_BAG, assert_one_line_error, command, detect, write_bag

from depth_ped_detector import InputError, Pose
from depth_ped_detector.detect.model import SHIPPED
from depth_ped_detector.io.bag import Bag
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.io.video import video


def test_lines_video_and_results_bag_agree(tmp_path, clip):
    lines = detect(DEMO_BAG, "--video", tmp_path / "out.mp4")
    assert [line["stamp"] for line in lines] == [frame.stamp for frame in clip]
    assert set(lines[10]["people"][0]) == {"box", "score", "position", "id", "velocity"}
    assert cv2.VideoCapture(str(tmp_path / "out.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == len(clip)

    assert detect(DEMO_BAG, "-o", tmp_path / "results") == []
    with Bag(tmp_path / "results", pytest.fail) as bag:
        poses = [message.poses for _, message in bag.messages(["/depth_ped_detector/poses"])]
        assert bag.first("/depth_ped_detector/markers").markers
    assert [[round(pose.position.z, 3) for pose in row] for row in poses] == [
        [p["position"][2] for p in line["people"]] for line in lines
    ]


def test_in_a_fixed_frame_people_cross_the_room_while_the_camera_drives():
    lines = detect(DEMO_BAG, "--fixed-frame", "odom")
    people = [person for line in lines[15:35] for person in line["people"]]
    assert {line["frame_id"] for line in lines} == {"odom"}
    assert np.median([abs(person["velocity"][0]) for person in people]) < 0.15
    assert np.median([abs(person["velocity"][1]) for person in people]) > 0.6
    assert 0.8 < np.median([person["position"][2] for person in people]) < 1.2


@pytest.fixture
def dataset(tmp_path, frame):
    (tmp_path / "set" / "images").mkdir(parents=True)
    cv2.imwrite(str(tmp_path / "set" / "images" / "d.png"), frame.depth)
    camera = frame.camera
    image = {
        "id": 7,
        "file_name": "d.png",
        "depth_file": "d.png",
        "intrinsics": [camera.fx, camera.fy, camera.cx, camera.cy],
    }
    (tmp_path / "set" / "annotations.json").write_text(json.dumps({"images": [image]}), encoding="utf-8-sig")
    return tmp_path / "set"


def test_a_data_set_with_bare_names_and_a_byte_order_mark(dataset):
    (line,) = detect(dataset)
    assert (line["image_id"], len(line["people"])) == (7, 3)


def test_numbers_saved_as_text_mean_the_same(dataset):
    coco = json.loads((dataset / "annotations.json").read_bytes())
    coco |= {
        "info": {"depth_dataset_version": "1"},
        "annotations": [{"image_id": 7, "iscrowd": "0", "bbox": ["1", "2", "3", "4"]}],
    }
    (dataset / "annotations.json").write_text(json.dumps(coco))
    assert DepthDataset(dataset).people[7] == [{"image_id": 7, "iscrowd": 0, "bbox": [1, 2, 3, 4]}]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda coco: coco["images"][0].pop("intrinsics"), "intrinsics"),
        (lambda coco: coco["images"][0].update(intrinsics=[1, 2]), "fx, fy, cx, cy"),
        (lambda coco: coco["images"][0].update(depth_file="gone.png"), "gone.png is missing"),
        (lambda coco: coco["images"].append(coco["images"][0]), "same id"),
        (lambda coco: coco.update(info={"depth_dataset_version": 9}), "version 9"),
        (lambda coco: coco.pop("images"), "images"),
    ],
)
def test_a_wrong_data_set_is_refused_by_name(dataset, change, cause):
    coco = json.loads((dataset / "annotations.json").read_bytes())
    change(coco)
    (dataset / "annotations.json").write_text(json.dumps(coco))
    with pytest.raises(InputError, match=cause):
        list(DepthDataset(dataset))


def test_bad_input_gets_one_line_and_leaves_the_output_alone(tmp_path, frames, dataset):
    def bag(name, change):
        return write_bag(tmp_path / name, frames, lambda messages, _: change(messages))

    (junk := tmp_path / "junk.mcap").write_bytes(b"not a bag")
    (output := tmp_path / "out.jsonl").write_text(precious := '{"stamp": 1, "status": "ok", "people": []}')
    cv2.imwrite(str(tmp_path / "square.png"), np.eye(64, dtype=np.uint8))
    cases = {
        "does not exist": [tmp_path / "nowhere"],
        "holds no readable message": [junk],
        "no depth topic": [bag("ir", lambda m: {"intensity/image": m["intensity/image"]})],
        "no calibration": [bag("blank", lambda m: {"depth/image": m["depth/image"]})],
        "yuv422": [bag("yuv", lambda m: m | {"depth/image": BAD_DEPTH["yuv422"](BAG_MESSAGES, frames[0])})],
        "not a detector model": [DEMO_BAG, "--model", junk],
        "min_score": [DEMO_BAG, "--min-score", "50"],
        "four numbers": [DEMO_BAG, "--intrinsics", "1,2"],
        "the mask is 64x64": [DEMO_BAG, "--mask", tmp_path / "square.png"],
        "must end in": [DEMO_BAG, "--video", tmp_path / "film.txt"],
    }
    for cause, arguments in cases.items():
        assert_one_line_error(command("depth-ped", "detect", *arguments, "-o", output), cause)
    assert output.read_text() == precious
    assert_one_line_error(command("depth-ped", "detect", dataset, "-o", dataset / "annotations.json"), "destroy")
    assert_one_line_error(command("depth-ped", "detect", DEMO_BAG, "-o", dataset), "exists already")
    assert len(detect(tmp_path / "blank", "--intrinsics", "287,287,159.5,119.5")[0]["people"]) == 3


def test_an_output_replaces_only_an_earlier_one_of_its_kind(tmp_path, frames, dataset):
    bag = write_bag(tmp_path / "bag", frames)
    other = write_bag(tmp_path / "other", frames)
    holiday = cv2.VideoWriter(str(tmp_path / "holiday.mp4"), cv2.VideoWriter_fourcc(*"mp4v"), 5, (64, 64))
    holiday.write(np.zeros((64, 64, 3), np.uint8))
    holiday.release()
    (tmp_path / "notes.jsonl").write_text('{"mine": true}\n')
    precious = [shutil.copy(SHIPPED["default"], tmp_path), other / "metadata.yaml", dataset / "images" / "d.png"]
    precious += [dataset / "annotations.json", tmp_path / "notes.jsonl", tmp_path / "holiday.mp4"]
    for path in map(Path, precious):
        before = path.read_bytes()
        option = "--video" if path.suffix == ".mp4" else "-o"
        assert_one_line_error(command("depth-ped", "detect", bag, option, path), "destroy")
        assert path.read_bytes() == before
    for _ in range(2):
        detect(bag, "-o", tmp_path / "out.jsonl", "--video", tmp_path / "out.mp4")
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == len(frames)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".mov", ".avi"])
def test_a_video_that_was_replaced_plays_whole(tmp_path, suffix):
    for count in (2, 5):
        with video(tmp_path / f"film{suffix}", 10) as write:
            for _ in range(count):
                write(np.zeros((48, 64, 3), np.uint8))
    film = cv2.VideoCapture(str(tmp_path / f"film{suffix}"))
    assert [film.read()[0] for _ in range(6)] == [True] * 5 + [False]


def test_pipes_and_absurd_files_get_one_line_with_no_escape_codes(tmp_path, dataset):
    for name in ("pipe.mcap", "pipe.json", "pipe.npz", "pipe.png"):
        os.mkfifo(tmp_path / name)
    (tmp_path / "deep.json").write_text("[" * 500_000)
    cases = [
        ([tmp_path / "pipe.mcap"], "pipe"),
        ([tmp_path / "pipe.json"], "pipe"),
        ([dataset, "--model", tmp_path / "pipe.npz"], "a pipe"),
        ([dataset, "--mask", tmp_path / "pipe.png"], "a pipe"),
        ([tmp_path / "deep.json"], "nested"),
        ([DEMO_BAG, "--intrinsics", "1e300,500,160,120"], "within a million"),
        ([tmp_path / "\x1b[2J\x9b.bag"], r"\x1b[2J\x9b.bag"),
        ([DEMO_BAG, "--depth-topic", "/\x1b]0;title\x07"], r"/\x1b]0;title\x07"),
    ]
    for arguments, cause in cases:
        run = command("depth-ped", "detect", *arguments)
        assert_one_line_error(run, cause)
        assert "\x1b" not in run.stderr


def test_a_data_sets_up_is_followed(dataset, frame):
    cv2.imwrite(str(dataset / "images" / "d.png"), frame.depth[::-1, ::-1])
    coco = json.loads((dataset / "annotations.json").read_bytes())
    coco["images"][0]["up"] = [0, 1, 0]
    (dataset / "annotations.json").write_text(json.dumps(coco))
    assert len(detect(dataset)[0]["people"]) == 3


def test_two_cameras_share_their_tracks_and_one_that_dies_is_named(tmp_path, clip):
    def cameras(_, index):
        frame, messages = clip[index], {}
        for name, left in [("left", 0), ("right", 110)][: 2 if index < 30 else 1]:
            part = (slice(None), slice(left, left + 210))
            half = replace(frame, depth=frame.depth[part], intensity=None, frame_id=f"{name}_optical")
            half = replace(half, camera=replace(frame.camera, cx=frame.camera.cx - left))
            messages |= {f"/{name}/{topic}": message for topic, message in BAG_MESSAGES.camera_messages(half).items()}
            messages[f"/{name}/tf"] = BAG_MESSAGES.transforms(frame.stamp_ns, "odom", half.frame_id, frame.pose)
        return messages

    topics = ["--depth-topic", "/left/depth/image", "--depth-topic", "/right/depth/image"]
    run = command(
        "depth-ped", "detect", write_bag(tmp_path / "bag", clip, cameras), *topics, "--video", tmp_path / "v.mp4"
    )
    lines = [json.loads(line) for line in run.stdout.splitlines()]
    assert len(lines) == len(clip) + 30
    left, right = (
        {p["id"] for line in lines if line["topic"] == name for p in line["people"]} for name in topics[1::2]
    )
    assert left | right == {1, 2, 3}
    assert len(left & right) >= 2
    assert any(line["hidden"] for line in lines)
    assert "/right/depth/image, the camera is silent" in run.stderr


def test_in_the_robots_own_frame_people_are_still_tracked_in_odom(tmp_path, clip):
    def with_tf(messages, index):
        frame, mount = clip[index], Pose.from_mount(1, 0)
        static = BAG_MESSAGES.transforms(0, "base_link", frame.frame_id, mount)
        moving = BAG_MESSAGES.transforms(frame.stamp_ns, "odom", "base_link", frame.pose @ mount.inverse())
        return messages | {"/tf_static": static, "/tf": moving}

    lines = detect(write_bag(tmp_path / "bag", clip, with_tf), "--fixed-frame", "base_link")
    assert {line["frame_id"] for line in lines} == {"base_link"}
    assert {person["id"] for line in lines for person in line["people"] + line["hidden"]} == {1, 2, 3}
    assert all(2 < person["position"][0] < 6 for line in lines for person in line["people"])
