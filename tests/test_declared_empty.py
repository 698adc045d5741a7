import re
import tempfile
from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import BAG_MESSAGES, DEMO_BAG, assert_one_line_error, command, write_bag
from scenery import augment, room_frames

from depth_ped_detector import InputError
from depth_ped_detector.io.datasets import DepthDataset
from psgan_augmentor.finding import emptiness
from psgan_augmentor.outputs.sheets import BOX_COLOUR


@pytest.fixture(autouse=True)
def own_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def sheet_named_in(message):
    return cv2.imread(re.search(r"look at (\S+\.jpg)", message)[1])


def test_a_bag_with_people_is_refused_and_shown_until_they_are_called_false_alarms(tmp_path):
    arguments = ["psgan", "augment", DEMO_BAG, "-o", tmp_path / "site", "--no-people", "--people=0"]
    assert_one_line_error(run := command(*arguments), "declared empty", "--false-alarms")
    assert not (tmp_path / "site").exists()
    assert (np.abs(sheet_named_in(run.stderr).astype(int) - BOX_COLOUR).max(2) < 30).sum() > 500
    assert command(*arguments, "--false-alarms").returncode == 0
    written = DepthDataset(tmp_path / "site/train")
    assert not any(written.people.values())
    assert all(image.get("fully_labelled", True) for image in written.images)


def test_one_frame_with_people_in_the_last_bag_is_enough(frame, tmp_path):
    empty = list(room_frames(4))
    visited = [*empty[:3], replace(frame, stamp_ns=empty[3].stamp_ns)]
    bags = [write_bag(tmp_path / name, frames) for name, frames in (("empty", empty), ("visited", visited))]
    with pytest.raises(InputError, match="declared empty"):
        augment(bags, tmp_path / "site", no_people=True, people=0)
    assert augment(bags[0], tmp_path / "site", no_people=True, people=0)["complete"]


@pytest.mark.parametrize(("score", "is_refused"), [(0.95, True), (0.5, False)])
def test_without_depth_the_pictures_are_searched_once_a_second(score, is_refused, tmp_path, monkeypatch):
    searched = []

    class Finder:
        def __init__(self, name):
            pass

        def find(self, picture):
            searched.append(picture[0, 0])
            return np.array([[10.0, 10, 40, 90]]), np.array([score])

    def picture_only(messages, index):
        return {"/camera/image_raw": BAG_MESSAGES.image(frames[index], np.full((240, 320), index, np.uint8))}

    monkeypatch.setattr(emptiness, "PictureFinder", Finder)
    (first,) = room_frames(1)
    frames = [replace(first, stamp_ns=10**9 + index * 250_000_000) for index in range(9)]
    bag = write_bag(tmp_path / "bag", frames, picture_only)
    if is_refused:
        with pytest.raises(InputError, match="declared empty"):
            augment(bag, tmp_path / "site", no_people=True, people=0)
    else:
        augment(bag, tmp_path / "site", no_people=True, people=0)
    assert sorted(searched) == [0, 4, 8]
    assert (tmp_path / "site").exists() != is_refused


def test_false_alarms_alone_declare_nothing(tmp_path):
    with pytest.raises(InputError, match="goes with --no-people"):
        augment(DEMO_BAG, tmp_path, false_alarms=True)
