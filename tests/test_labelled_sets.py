"""COCO sets as input: their categories, and values that no real set holds."""

import json

import cv2
import numpy as np
import pytest
import yaml
from scenery import augment

from depth_ped_detector import InputError
from depth_ped_detector.io.datasets import DepthDataset
from psgan_augmentor import masks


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


@pytest.mark.parametrize("width", [1e30, 10**400, -64])
def test_an_absurd_width_is_named(width, tmp_path):
    with pytest.raises(InputError, match="width of image 1"):
        DepthDataset(write_set(tmp_path, ["person"], width=width))


@pytest.mark.parametrize("stamp", [1e30, -1e30, 10**400, float("nan")])
def test_an_absurd_stamp_is_named(stamp, tmp_path):
    dataset = DepthDataset(write_set(tmp_path, ["person"], stamp=stamp))
    for use in (dataset.sequences, lambda: dataset.frame(0)):
        with pytest.raises(InputError, match=r"image 1 .* stamp in seconds"):
            use()


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 1])
def test_run_lengths_are_read_as_pycocotools_writes_them(share):
    mask = (np.random.default_rng(0).random((300, 200)) < share).astype(np.uint8)
    np.testing.assert_array_equal(masks.decode({"segmentation": masks.encode(mask)}, mask.shape), mask)


def test_plain_run_lengths_go_down_the_columns():
    mask = masks.decode({"segmentation": {"size": [2, 3], "counts": [1, 2, 3]}}, (2, 3))
    assert mask.tolist() == [[0, 1, 0], [1, 0, 0]]


@pytest.mark.parametrize(
    ("outline", "cause"),
    [
        ({"size": [48, 64], "counts": [5, 5]}, "don't add up"),
        ({"size": [48, 64], "counts": "55"}, "don't add up"),
        ({"size": [48, 64], "counts": [0, 10**30]}, "don't add up"),
        ({"size": [48, 64], "counts": [-1, 48 * 64 + 1]}, "don't add up"),
        ({"size": [48, 64], "counts": "o" * 10**6}, "longer than any image"),
        ({"size": [10**6, 10**6], "counts": [10**12]}, "the image has"),
        ({"size": [float("inf"), 64], "counts": [1]}, "infinity"),
        ([[0, 0, 1e9, 0, 0, 1e9]], "far outside"),
        ([[0, 0, float("nan"), 0, 0, 9]], "far outside"),
    ],
)
def test_a_mask_that_cannot_be_right_is_named(outline, cause):
    with pytest.raises(InputError, match=f"annotation 7 .*{cause}"):
        masks.decode({"id": 7, "segmentation": outline}, (48, 64))
