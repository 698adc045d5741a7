"""COCO sets as input: their categories, and values that no real set holds."""

import json

import cv2
import numpy as np
import pytest
import yaml
from scenery import augment

from depth_ped_detector import InputError
from depth_ped_detector.io.datasets import DepthDataset


def write_set(folder, categories, used=(1,), **image):
    cv2.imwrite(str(folder / "a.png"), np.full((48, 64), 90, np.uint8))
    cv2.imwrite(str(folder / "depth.png"), np.full((48, 64), 900, np.uint16))
    files = {"file_name": "a.png", "depth_file": "depth.png", "intrinsics": [60, 60, 32, 24]}
    coco = {
        "images": [{"id": 1, **files, **image}],
        "annotations": [{"image_id": 1, "category_id": number, "bbox": [4, 4, 10, 30]} for number in used],
        "categories": [{"id": number, "name": name} for number, name in enumerate(categories, 1)],
    }
    (folder / "annotations.json").write_text(json.dumps(coco))
    return folder


@pytest.mark.parametrize("categories", [[], ["Person"], ["pedestrians"], ["human"], ["0"], [None]])
def test_a_lone_category_with_a_persons_name_or_none_holds_people(categories, tmp_path):
    assert len(DepthDataset(write_set(tmp_path, categories)).people[1]) == 1


@pytest.mark.parametrize(("categories", "used"), [(["car"], [1]), (["car", "bus"], [1]), ([], [1, 2])])
def test_other_categories_are_not_taken_for_people(categories, used, tmp_path):
    with pytest.raises(InputError, match="named 'person': rename"):
        DepthDataset(write_set(tmp_path, categories, used))
    assert len(DepthDataset(tmp_path, with_labels=False)) == 1


def test_a_category_that_is_not_listed_is_no_person(tmp_path):
    dataset = DepthDataset(write_set(tmp_path, ["person"], [1, 3]))
    assert [label["category_id"] for label in dataset.people[1]] == [1]


def test_yolo_keeps_a_categorys_name_and_never_validates_on_training_images(tmp_path):
    augment(write_set(tmp_path, ['🚗 "car": #1', "person"]), tmp_path / "out", format="yolo", people=0)
    listing = yaml.safe_load((tmp_path / "out/data.yaml").read_bytes())
    assert listing == {"train": "images/train", "names": ["person", '🚗 "car": #1']}
    assert np.loadtxt(*tmp_path.glob("out/labels/train/*"))[0] == 1
