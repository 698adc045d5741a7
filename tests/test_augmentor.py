import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import psutil
import pytest
import yaml
from helpers import BAG_MESSAGES, SHARED, assert_one_line_error, command, free_port, needs_shared, write_bag
from pycocotools.coco import COCO
from scenery import augment, contents, room_frames

from depth_ped_detector import InputError
from depth_ped_detector.io.datasets import DepthDataset
from ped_training.holdout import held_out_of_each
from psgan_augmentor import masks
from psgan_augmentor.finding.pictures import PictureFinder
from psgan_augmentor.job import Job
from psgan_augmentor.settings import Settings

BIN = Path(sys.executable).parent
FRAMES = list(room_frames(10))


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    return write_bag(tmp_path_factory.mktemp("bags") / "room", FRAMES)


@pytest.fixture(scope="module")
def finished(bag, tmp_path_factory):
    augment(bag, folder := tmp_path_factory.mktemp("finished"), copies=4, no_people=True, workers=1)
    return folder


def arguments(bag, output):
    return ["augment", bag, "-o", output, "--copies=4", "--no-people"]


def test_the_output_is_a_depth_data_set_split_by_time(finished):
    train, val = (DepthDataset(finished / split) for split in ("train", "val"))
    assert (len(train), len(val)) == (32, 8)
    assert max(image["stamp"] for image in train.images) < min(image["stamp"] for image in val.images)
    assert train.frame(0).intensity.shape == train.frame(0).depth.shape
    coco = COCO(train.file)
    assert len(coco.anns) > 80
    for label in coco.anns.values():
        assert label["synthetic"]
        assert list(cv2.boundingRect(coco.annToMask(label))) == label["bbox"]
    manifest = json.loads((finished / "manifest.json").read_text())
    assert manifest["complete"]
    assert manifest["counts"]["train"]["frames"] == 32
    assert not [name for name in contents(finished) if name.startswith(".")]


def test_a_killed_run_on_three_workers_ends_as_an_unbroken_one_on_one(bag, finished, tmp_path):
    process = subprocess.Popen([BIN / "psgan", *arguments(bag, tmp_path), "--workers=3"])
    while len(list(tmp_path.glob("train/images/*"))) < 5:
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(signal.SIGSTOP)
    with pytest.raises(InputError, match="another run"):
        augment(bag, tmp_path, copies=4, no_people=True)
    process.kill()
    process.wait()
    with (tmp_path / ".journal.jsonl").open("a") as journal:
        journal.write('{"split": "tra')
    augment(bag, tmp_path, copies=4, no_people=True, workers=3)
    assert contents(tmp_path) == contents(finished)


def test_a_full_disk_leaves_a_valid_data_set_that_goes_on(bag, finished, tmp_path, monkeypatch):
    write, calls = Path.write_bytes, iter(range(10**6))

    def failing(path, data):
        if next(calls) == 20:
            write(path, data[:100])
            raise OSError(28, "No space left on device")
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", failing)
    with pytest.raises(OSError, match="No space"):
        augment(bag, tmp_path, copies=4, no_people=True)
    assert len(list(DepthDataset(tmp_path / "train"))) == len(list(tmp_path.glob("train/depth/*"))) == 6
    augment(bag, tmp_path, copies=4, no_people=True)
    assert contents(tmp_path) == contents(finished)


def test_it_never_overwrites_other_files(bag, finished, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="other files"):
        augment(bag, tmp_path)
    assert contents(tmp_path) == {"notes.txt": b"mine"}
    edited = shutil.copytree(finished, tmp_path / "edited")
    (edited / "train/annotations.json").write_text("corrected by hand")
    before = contents(edited)
    with pytest.raises(InputError, match="other seed"):
        augment(bag, edited, copies=4, no_people=True, seed=1)
    augment(bag, edited, copies=4, no_people=True)
    assert contents(edited) == before


def test_a_damaged_input_costs_only_its_own_frames(bag, finished, tmp_path):
    damaged = shutil.copytree(finished / "val", tmp_path / "damaged")
    sorted(damaged.glob("images/*"))[3].write_bytes(b"junk")
    with pytest.raises(InputError, match="damaged or not an image"):
        augment([damaged, bag], tmp_path / "out", people=0)
    assert sum(len(list(DepthDataset(tmp_path / "out" / split))) for split in ("train", "val")) == 3 + 10


def test_duplicates_are_skipped_and_many_bags_are_split_whole(tmp_path):
    still = [replace(FRAMES[0], stamp_ns=frame.stamp_ns) for frame in FRAMES]
    bags = [write_bag(tmp_path / f"<b>{number}", still) for number in range(5)]
    manifest = augment(bags, tmp_path / "out", people=0)
    assert manifest["left_out"] == {"near-duplicate": 45}
    assert [image["sequence"] for image in DepthDataset(tmp_path / "out/val").images] == ["<b>4"]
    assert "<b>4" not in (tmp_path / "out/index.html").read_text()


def test_real_people_in_a_bag_are_labelled_or_ignored_and_blanked_for_yolo(frames, tmp_path):
    bag = write_bag(tmp_path / "bag", frames[:2])
    for format in ("coco", "yolo"):
        augment(bag, tmp_path / format, format=format, people=0)
    dataset = DepthDataset(tmp_path / "coco/train")
    assert dataset.images[0]["fully_labelled"] is False
    assert all(label["model_labelled"] for label in dataset.people[1])
    people, regions = ([p["bbox"] for p in dataset.people[1] if p["iscrowd"] == crowd] for crowd in (0, 1))
    assert len(people) == 3
    listing = yaml.safe_load((tmp_path / "yolo/data.yaml").read_text())
    assert listing == {"train": "images/train", "val": "images/val", "names": ["person"]}
    picture, rows = (
        cv2.imread(str(*tmp_path.glob("yolo/images/train/*")), 0),
        np.loadtxt(*tmp_path.glob("yolo/labels/train/*")),
    )
    boxes = rows[:, 1:] * np.tile(picture.shape[::-1], 2)
    np.testing.assert_allclose(np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, 2:]]), people, atol=0.11)
    assert any((picture[int(y) : int(y + h), int(x) : int(x + w)] == 114).mean() > 0.5 for x, y, w, h in regions)


def colour_bag(folder, frames, with_depth):
    """A RealSense's topics: colour, depth aligned to it, and depth from another viewpoint."""

    def streams(messages, index):
        frame = frames[index]
        colour = BAG_MESSAGES.image(
            frame, np.dstack([frame.intensity, frame.intensity // 2, frame.intensity * 0]), "rgb8"
        )
        topics = {"/camera/color/image_raw": colour, "/camera/color/camera_info": messages["depth/camera_info"]}
        if with_depth:
            raw = BAG_MESSAGES.camera_messages(replace(frame, depth=frame.depth // 2, frame_id="depth_optical"))
            topics |= {
                "/camera/depth/image_rect_raw": raw["depth/image"],
                "/camera/depth/camera_info": raw["depth/camera_info"],
            }
            topics["/camera/aligned_depth_to_color/image_raw"] = messages["depth/image"]
        return topics

    return write_bag(folder, frames, streams)


@pytest.mark.parametrize("with_depth", [True, False])
def test_colour_is_read_with_the_depth_that_is_aligned_to_it_or_alone(tmp_path, with_depth):
    bag = colour_bag(tmp_path / "bag", FRAMES[:3], with_depth)
    cv2.imwrite(walkable := str(tmp_path / "walkable.png"), np.full((240, 320), 255, np.uint8))
    augment(bag, tmp_path / "out", no_people=True, false_alarms=True, walkable=walkable, people=1)
    dataset = DepthDataset(tmp_path / "out/train")
    assert len(dataset.people[1]) == 1
    assert (dataset.picture(0)[..., 2] == FRAMES[0].intensity).mean() > 0.7
    assert ("depth_file" in dataset.images[0]) == with_depth
    assert not with_depth or (dataset.frame(0).depth == FRAMES[0].depth).mean() > 0.7


def test_given_labels_of_every_category_are_kept(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), FRAMES[0].intensity)
    labels = [{"category_id": 7, "bbox": [150, 60, 30, 90], "track_id": 4}, {"category_id": 3, "bbox": [0, 0, 9, 9]}]
    coco = {"images": [{"id": 5, "file_name": "a.png"}], "annotations": [{"image_id": 5, **label} for label in labels]}
    coco["categories"] = [{"id": 3, "name": "cone"}, {"id": 7, "name": "Person"}]
    (tmp_path / "annotations.json").write_text(json.dumps(coco))
    augment(tmp_path, tmp_path / "out")
    written = COCO(tmp_path / "out/train/annotations.json")
    names = [
        (written.cats[p["category_id"]]["name"], p.get("track_id"), "synthetic" in p) for p in written.anns.values()
    ]
    assert names[:3] == [("person", 4, False), ("cone", None, False), ("person", None, True)]


@needs_shared
def test_a_pretrained_detector_labels_the_people_in_a_bag_without_depth(tmp_path):
    try:
        PictureFinder(Settings.finder)
    except InputError as error:
        pytest.skip(f"the model hub is out of reach: {error}")
    photos = DepthDataset(SHARED / "colour/pennfudan")
    image = {"/camera/image_raw": BAG_MESSAGES.image(FRAMES[0], photos.picture(0))}
    augment(write_bag(tmp_path / "bag", FRAMES[:1], lambda *_: image), tmp_path / "out", people=0)
    found = sorted(label["bbox"] for label in DepthDataset(tmp_path / "out/train").people[1] if not label["iscrowd"])
    np.testing.assert_allclose(found, sorted(label["bbox"] for label in photos.people[1]), atol=15)


def test_bad_input_is_refused_before_anything_is_written(bag, tmp_path):
    assert_one_line_error(command("psgan", "augment", bag, "-o", tmp_path / "out", "--format", "voc"), "coco, yolo")
    for inputs, options, cause in (
        ([bag, tmp_path / "none"], {}, "does not exist"),
        ([bag, bag], {}, "twice"),
        ([bag], {"model": str(bag / "metadata.yaml")}, "not a generator"),
        ([bag], {"walkable": str(bag / "metadata.yaml")}, "not an image"),
        ([bag], {"image_topic": "/colour"}, "/camera/ir/image_raw"),
    ):
        with pytest.raises(InputError, match=cause):
            Job(inputs, tmp_path / "out", Settings(**options))
    assert not (tmp_path / "out").exists()


def test_the_node_reports_progress_and_previews_and_exits(bag, finished, tmp_path, monkeypatch):
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from sensor_msgs.msg import Image
    from std_msgs.msg import Float32

    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    monkeypatch.setenv("ROS_DOMAIN_ID", "99")
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path))
    rclpy.init(args=[], context=(context := rclpy.Context()))
    peer, executor, shares, previews = (
        rclpy.create_node("peer", context=context),
        SingleThreadedExecutor(context=context),
        [],
        [],
    )
    executor.add_node(peer)
    peer.create_subscription(Float32, "/psgan_augmentor/progress", lambda message: shares.append(message.data), 100)
    peer.create_subscription(Image, "/psgan_augmentor/preview", previews.append, 5)
    parameters = {"bag": bag, "output": tmp_path / "out", "copies": 4, "no_people": "true"}
    flags = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
    process = subprocess.Popen([BIN / "psgan", "node", "--ros-args", *flags])
    while process.poll() is None:
        executor.spin_once(timeout_sec=0.05)
    context.shutdown()
    assert process.returncode == 0
    assert shares[0] < shares[-1] == 1
    assert previews[0].encoding == "bgr8"
    assert contents(tmp_path / "out") == contents(finished)


@pytest.fixture
def cluster(tmp_path_factory, monkeypatch):
    home, port = tmp_path_factory.mktemp("ray"), free_port()
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # loopback only
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_USAGE_STATS_REPORT_URL", "none")  # or the head reports that statistics are off
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
    # Unless this file names its provider, Ray's head asks the clouds' metadata addresses, even with statistics off.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    environment = {"ANNY_CACHE_DIR": str(Path.home() / ".cache/anny"), **os.environ, "HOME": str(home)}
    options = ["--node-ip-address=127.0.0.1", f"--port={port}", "--include-dashboard=false", "--disable-usage-stats"]
    options += ["--num-cpus=2", "--object-store-memory=200000000", "--block"]
    with (home / "log").open("w") as log:
        head = psutil.Popen([BIN / "ray", "start", "--head", *options], env=environment, stdout=log, stderr=log)
    try:
        while "Ray runtime started" not in (home / "log").read_text():
            assert head.poll() is None, (home / "log").read_text()
            time.sleep(0.1)
        yield head, f"127.0.0.1:{port}"
    finally:
        if head.poll() is None:
            children = head.children(recursive=True)
            head.terminate()
            for process in psutil.wait_procs([head, *children], timeout=5)[1]:
                process.kill()


def test_ray_gives_the_same_data_set_though_a_worker_is_killed(bag, finished, tmp_path, cluster):
    head, address = cluster
    process, killed = subprocess.Popen([BIN / "psgan", *arguments(bag, tmp_path), "--ray-address", address]), None
    while process.poll() is None:
        if not killed and len(list(tmp_path.glob("train/images/*"))) >= 3:
            busy = (p for p in head.children(recursive=True) if p.name().startswith("ray::_on_worker"))
            if killed := next(busy, None):
                killed.kill()
        time.sleep(0.01)
    assert killed
    assert process.returncode == 0
    assert contents(tmp_path) == contents(finished)


def test_a_cluster_that_is_not_there_is_named(bag, tmp_path):
    with pytest.raises(InputError, match="cannot reach a Ray cluster"):
        augment(bag, tmp_path, ray_address=f"127.0.0.1:{free_port()}")


def test_training_holds_out_val_or_else_a_tenth_of_the_one_split_that_it_gets(finished):
    train, val = (DepthDataset(finished / split) for split in ("train", "val"))
    assert held_out_of_each([train, val]) == [set(), set(range(8))]
    assert held_out_of_each([train]) == [{29, 30, 31}]


def test_numbers_saved_as_text_or_null_are_read_and_others_are_named(finished, tmp_path):
    coco = json.loads((finished / "val/annotations.json").read_text())
    image, label = coco["images"][0], coco["annotations"][0]
    mask, visibility = masks.decode(label, (240, 320)), label["visibility"]
    image.update(width="320", height=None)
    label.update(visibility=str(visibility), segmentation=label["segmentation"] | {"size": ["240", "320"]})
    (file := tmp_path / "annotations.json").write_text(json.dumps(coco))
    read = DepthDataset(file).people[1][0]
    assert read["visibility"] == visibility
    assert (masks.decode(read, (240, 320)) == mask).all()
    image["width"] = "n/a"
    file.write_text(json.dumps(coco))
    with pytest.raises(InputError, match="width of entry 1 is 'n/a'"):
        DepthDataset(file)
