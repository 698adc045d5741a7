import json
import shutil

import pytest
from helpers import assert_one_line_error, command, write_bag
from scenery import augment, room_frames

from depth_ped_detector import InputError
from depth_ped_detector.detect.model import Model
from depth_ped_detector.io.datasets import DepthDataset
from ped_training.evaluation.scores import count_errors
from ped_training.experiments.paper import run_experiments


@pytest.fixture(scope="module")
def guessed(frames, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guessed")
    augment(write_bag(folder / "bag", frames[:1]), folder / "site", people=0)
    return folder / "site/train"


def edited(source, folder, image_fields, label_fields):
    """A copy with these fields changed. None removes one."""
    file = shutil.copytree(source, folder / "edited") / "annotations.json"
    coco = json.loads(file.read_text())
    for part, fields in (("images", image_fields), ("annotations", label_fields)):
        coco[part] = [{k: v for k, v in (entry | fields).items() if v is not None} for entry in coco[part]]
    file.write_text(json.dumps(coco))
    return DepthDataset(file)


def test_the_detectors_labels_name_it_and_score_nothing(guessed, tmp_path):
    dataset = DepthDataset(guessed)
    assert {label["labelled_by"] for label in dataset.people[1]} == {"depth_detector"}
    assert_one_line_error(command("ped-train", "evaluate", guessed, "-o", tmp_path / "out"), "own guesses")
    with pytest.raises(InputError, match="own guesses"):
        run_experiments([], [dataset], [], tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_so_do_those_of_the_first_release_even_when_augmented_again(guessed, tmp_path):
    old = edited(guessed, tmp_path, {"labelled_by": None}, {"labelled_by": None})
    augment(old, tmp_path / "again", people=0)
    for dataset in (old, DepthDataset(tmp_path / "again/train")):
        with pytest.raises(InputError, match="own guesses"):
            count_errors(Model.load(), dataset)


def test_that_it_saw_nobody_is_a_guess_too(tmp_path):
    augment(write_bag(tmp_path / "bag", list(room_frames(1))), tmp_path / "site", people=0)
    dataset = DepthDataset(tmp_path / "site/train")
    dataset.people[1].clear()
    with pytest.raises(InputError, match="own guesses"):
        count_errors(Model.load(), dataset)


@pytest.mark.parametrize(
    ("image_fields", "label_fields"),
    [
        ({"labelled_by": "colour_network"}, {"labelled_by": "colour_network"}),
        ({"fully_labelled": True}, {"model_labelled": None}),  # corrected
    ],
)
def test_other_labels_are_scored(guessed, tmp_path, image_fields, label_fields):
    counts = count_errors(Model.load(), edited(guessed, tmp_path, image_fields, label_fields))
    assert (counts["people"], counts["missed"]) == (3, 0)
