"""COCO sets as labelling tools export them."""

import json

import cv2
import labellers
import numpy as np
import pytest
from labellers import BOX, photograph, write_list, write_photographs
from PIL import Image, ImageOps
from scenery import augment

from depth_ped_detector import InputError
from depth_ped_detector.io.datasets import DepthDataset
from ped_training.arguments import open_datasets
from ped_training.gan.patches import cut_patches
from ped_training.gan.presets import PRESETS
from ped_training.holdout import held_out_of_each
from psgan_augmentor import masks
from psgan_augmentor.inputs.datasets import DatasetInput
from psgan_augmentor.settings import Settings

WITH_SPLITS = [labellers.roboflow, labellers.cvat, labellers.coco]
ORIENTATION_TAG = 274


def shots_of(path):
    return list(DatasetInput(DepthDataset(path), "set", Settings(), ["person"]))


def frames_by_split(inputs, output):
    counts = augment(inputs, output, people=0, workers=1)["counts"]
    assert all(split["real labels"] == split["frames"] for split in counts.values())
    return {name: split["frames"] for name, split in counts.items()}


def assert_on_the_person(box, picture, tolerance=0):
    white = cv2.boundingRect((picture[..., 0] > 160).astype(np.uint8))
    np.testing.assert_allclose(box, white, atol=tolerance)


@pytest.mark.parametrize("tool", WITH_SPLITS)
def test_the_augmentor_keeps_an_exports_splits(tool, tmp_path):
    assert frames_by_split(tool(tmp_path / "set", (3, 2, 1)), tmp_path / "out") == {"train": 3, "val": 2, "test": 1}
    assert DepthDataset(tmp_path / "out/test").split == "test"


@pytest.mark.parametrize("tool", WITH_SPLITS)
def test_training_never_fits_to_val_or_test(tool, tmp_path):
    folder = tool(tmp_path, (3, 2, 1))
    assert held_out_of_each(open_datasets([folder], left_out=("test",))) == [set(), {0, 1}]
    assert [len(dataset) for dataset in open_datasets([folder], left_out=("val", "test"))] == [3]


@pytest.mark.parametrize(("name", "expected"), [("Valid", {"val": 5}), ("train", None), ("test2", None)])
def test_a_split_that_is_named_alone(name, expected, tmp_path):
    write_list(tmp_path / name / "labels.json", write_photographs(tmp_path / name, 5))
    assert frames_by_split(tmp_path / name, tmp_path / "out") == (expected or {"train": 4, "val": 1})


def in_other_case(folder):
    names = write_photographs(folder / "Images", 2, ".JPG")
    write_list(folder / "Annotations" / "Instances_Default.JSON", [name.lower() for name in names])
    return folder


@pytest.mark.parametrize(
    "tool",
    [
        lambda folder: labellers.labelme(folder, 2),
        lambda folder: labellers.label_studio(folder, 2),
        lambda folder: labellers.label_studio(folder, 2, "../../label-studio/media/upload/1/"),
        lambda folder: labellers.label_studio(folder, 2, "/data/local-files/?d=my%20yard/"),
        lambda folder: labellers.label_studio(folder, 2, "C:\\Users\\me\\images\\"),
        in_other_case,
    ],
)
def test_an_export_opens_from_its_folder(tool, tmp_path):
    shots = shots_of(tool(tmp_path))
    assert [[label["category_id"] for label in shot.labels] for shot in shots] == [[1], [1]]
    assert_on_the_person(shots[1].labels[0]["bbox"], shots[1].picture)


def test_a_missing_image_is_not_replaced_by_another_of_its_name(tmp_path):
    write_photographs(tmp_path / "images", 1)
    (tmp_path / "images/night").mkdir()
    with pytest.raises(InputError, match=r"night/0\.jpg is missing"):
        shots_of(write_list(tmp_path / "annotations.json", ["night/0.jpg"]))


def test_cvats_brushed_masks_are_people(tmp_path):
    mask = masks.encode((photograph()[..., 0] > 160).astype(np.uint8))
    label = {"iscrowd": 1, "segmentation": mask, "attributes": {"occluded": False}}
    brushed = DepthDataset(write_list(tmp_path / "cvat.json", ["0.jpg"], label=label))
    crowd = DepthDataset(write_list(tmp_path / "coco.json", ["0.jpg"], label=label | {"attributes": None}))
    assert [dataset.people[0][0]["iscrowd"] for dataset in (brushed, crowd)] == [0, 1]
    with pytest.raises(InputError, match=r"name one of coco\.json, cvat\.json"):
        DepthDataset(tmp_path)


def test_cars_stay_cars(tmp_path):
    write_list(tmp_path / "set/annotations.json", write_photographs(tmp_path / "set", 1), [{"id": 1, "name": "car"}])
    augment(tmp_path / "set", tmp_path / "out", people=0, workers=1)
    written = json.loads((tmp_path / "out/train/annotations.json").read_text())
    names = {category["id"]: category["name"] for category in written["categories"]}
    assert [names[label["category_id"]] for label in written["annotations"]] == ["car"]
    assert written["images"][0]["fully_labelled"] is False


def test_cocos_own_person_category_counts_where_a_list_has_nobody(tmp_path):
    categories = [{"id": 1, "name": "person", "supercategory": "person"}, {"id": 3, "name": "car"}]
    dataset = DepthDataset(write_list(tmp_path / "a.json", ["0.jpg"], categories))
    assert (dataset.people[0], dataset.labels_people) == ([], True)


def save_turned(file, upright, orientation):
    """Stores the pixels so that the tag shows them upright."""
    tags = Image.Exif()
    tags[ORIENTATION_TAG] = {6: 8, 8: 6}.get(orientation, orientation)  # the others undo themselves
    image = Image.fromarray(upright)
    image.info["exif"] = tags.tobytes()
    tags[ORIENTATION_TAG] = orientation
    ImageOps.exif_transpose(image).save(file, exif=tags.tobytes())


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("name", "shape"), [("a.jpg", (96, 128)), ("a.jpg", (96, 96)), ("a.png", (96, 128))])
def test_labels_lie_on_the_photograph_in_every_orientation(orientation, name, shape, tmp_path):
    save_turned(tmp_path / name, photograph(shape), orientation)
    assert_on_the_person(BOX, DepthDataset(write_list(tmp_path / "a.json", [name], shape=shape)).picture(0))


def test_labels_that_were_made_on_the_stored_pixels_show_it_by_their_size(tmp_path):
    tags = Image.Exif()
    tags[ORIENTATION_TAG] = 6
    Image.fromarray(photograph()).save(tmp_path / "a.jpg", exif=tags.tobytes())
    assert_on_the_person(BOX, DepthDataset(write_list(tmp_path / "a.json", ["a.jpg"])).picture(0))


def test_label_studio_lists_the_stored_size_and_labels_the_upright_photograph(tmp_path):
    save_turned(tmp_path / "a.jpg", photograph(), 6)
    left, top, width, height = box = np.multiply(BOX, (96 / 128, 128 / 96) * 2).tolist()
    polygon = {"bbox": box, "segmentation": [[left, top, left + width, top, left + width, top + height]]}
    for label in (None, polygon):
        info = {"contributor": "Label Studio"}
        shot = shots_of(write_list(tmp_path / "result.json", ["a.jpg"], label=label, shape=(128, 96), info=info))[0]
        assert_on_the_person(shot.labels[0]["bbox"], shot.picture, 1e-6)


def test_a_large_photograph_is_scaled_down_with_its_labels(tmp_path):
    shape, box = (400, 8192), [6000, 100, 80, 200]
    pixels = photograph(shape, box)
    Image.fromarray(pixels).save(tmp_path / "a.jpg")
    label = {"bbox": box, "area": 16000, "segmentation": masks.encode((pixels[..., 0] > 160).astype(np.uint8))}
    dataset = DepthDataset(write_list(tmp_path / "a.json", ["a.jpg"], label=label, shape=shape))
    dataset.images[0]["sequence"] = "street"
    (shot,) = DatasetInput(dataset, "set", Settings(), ["person"])
    assert shot.shape == (200, 4096)
    assert_on_the_person(shot.labels[0]["bbox"], shot.picture)
    assert cv2.boundingRect(masks.decode(shot.labels[0], shot.shape)) == (3000, 50, 40, 100)
    assert shot.labels[0]["area"] == 4000
    assert shot.places.tolist() == [[3020, 150, 100]]


@pytest.mark.parametrize("header", [b"P5 15000 12000 255 ", b"P5 40000 100 255 "])
def test_a_photograph_past_every_limit_costs_only_itself(header, tmp_path):
    (tmp_path / "huge.pgm").write_bytes(header)
    shots = shots_of(write_list(tmp_path / "a.json", ["huge.pgm", *write_photographs(tmp_path, 1)]))
    assert shots[0] == "outside the limits of size"
    assert_on_the_person(BOX, shots[1].picture)


def test_a_generator_is_not_trained_on_a_handful_without_a_word(tmp_path, capsys):
    cut_patches([DepthDataset(labellers.labelme(tmp_path, 6))], PRESETS["compact"])
    assert "6 people are far too few" in capsys.readouterr().err
