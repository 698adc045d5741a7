import json

import cv2
import numpy as np
import pytest
from forms import BAD_DEPTH
from helpers import BAG_MESSAGES, DEMO_BAG, assert_one_line_error, command, detect, write_bag

from depth_ped_detector import InputError
from depth_ped_detector.io.bag import Bag
from depth_ped_detector.io.datasets import DepthDataset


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
    (output := tmp_path / "out.jsonl").write_text("precious")
    cases = {
        "does not exist": [tmp_path / "nowhere"],
        "damaged": [junk],
        "no depth topic": [bag("ir", lambda m: {"intensity/image": m["intensity/image"]})],
        "no calibration": [bag("blank", lambda m: {"depth/image": m["depth/image"]})],
        "yuv422": [bag("yuv", lambda m: m | {"depth/image": BAD_DEPTH["yuv422"](BAG_MESSAGES, frames[0])})],
        "not a detector model": [DEMO_BAG, "--model", junk],
        "min_score": [DEMO_BAG, "--min-score", "50"],
        "four numbers": [DEMO_BAG, "--intrinsics", "1,2"],
        "must end in": [DEMO_BAG, "--video", tmp_path / "film.txt"],
    }
    for cause, arguments in cases.items():
        assert_one_line_error(command("depth-ped", "detect", *arguments, "-o", output), cause)
    assert output.read_text() == "precious"
    assert_one_line_error(command("depth-ped", "detect", dataset, "-o", dataset / "annotations.json"), "destroy")
    assert_one_line_error(command("depth-ped", "detect", DEMO_BAG, "-o", dataset), "exists already")
    assert len(detect(tmp_path / "blank", "--intrinsics", "287,287,159.5,119.5")[0]["people"]) == 3
