"""The shipped models on people whose clothes, or whose sensor, lose readings."""

from dataclasses import replace

import numpy as np
import pytest

from depth_ped_detector import Detector, InputError, People
from depth_ped_detector.detect.svm import Svm
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.sensing.unseen import Unseen
from depth_ped_detector.settings import Settings
from ped_training.evaluation.scores import Outcome
from ped_training.evaluation.stress import DAMAGES, count, publish
from ped_training.experiments.parts import score_parts
from ped_training.simulation.stills import Recipe, simulate

DEPTH_ALONE = Settings(use_intensity=False, camera_height=1.0)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    simulate(Recipe(50, 511, "kinect1", scenes="plain"), folder)
    dataset = DepthDataset(folder)
    return [dataset.only(index) for index in range(len(dataset))]


@pytest.mark.parametrize("damage", [name for name in DAMAGES if name != "whole body"])
def test_people_who_lose_readings_are_seldom_missed_in_silence(plain, damage):
    counts = count(publish(plain, DEPTH_ALONE, DAMAGES[damage]))
    assert counts["people"] >= 25
    assert counts["silent"] <= 0.1 * counts["people"]
    assert counts["found"] >= 0.75 * counts["people"]
    assert counts["broken"] == 0


def test_most_people_who_return_no_readings_at_all_are_found(plain):
    counts = count(publish(plain, DEPTH_ALONE, DAMAGES["whole body"]))
    assert counts["found"] > 0.5 * counts["people"]


@pytest.mark.parametrize(("settings", "alarms"), [({}, 0.2), ({"model": "simulated"}, 0.2), ({"classifier": "svm"}, 1)])
def test_each_classifier_and_shipped_model_finds_people_in_the_open(plain, settings, alarms):
    counts = count(publish(plain, replace(DEPTH_ALONE, **settings)))
    assert counts["found"] >= 0.9 * counts["people"]
    assert counts["false_alarms"] <= alarms * counts["frames"]


def test_the_svms_alone_decide_when_they_are_asked_to(detector, frame):
    model = detector.model
    doubting = replace(model, depth=Svm(model.depth.weights * 0, model.depth.bias * 0 - 2))
    found = [len(Detector(each, classifier="svm").detect(frame.depth, frame.camera)) for each in (model, doubting)]
    assert found == [3, 0]
    with pytest.raises(InputError, match="classifier"):
        Detector(classifier="forest")


def test_the_svms_have_a_say_in_the_surest_scores(detector, frame):
    def log_odds(model, intensity):
        scores = Detector(model).detect(frame.depth, frame.camera, intensity).scores
        return np.log(scores / (1 - scores)).sum()

    model = detector.model
    silent = replace(model, depth=Svm(model.depth.weights * 0, model.depth.bias * 0))
    assert log_odds(silent, None) + 0.1 < log_odds(model, None) < log_odds(model, frame.intensity) - 0.1


def test_a_miss_is_flagged_only_where_an_unseen_region_covers_it():
    labels = [{"bbox": [left, 0, 10, 20]} for left in (0, 50, 100, 150)]
    unseen = Unseen("a hole", np.array([[45.0, 0, 58, 20]]), np.ones(1))  # all of the second, a third of the third
    people = People(np.array([[0.0, 0, 10, 20], [200, 0, 10, 20]]), np.array([0.9, 0.9]), np.ones((2, 3)), unseen)
    counts = count([Outcome(None, labels, people), Outcome(None, [], People.nobody(unseen))])
    assert [counts[name] for name in ("found", "flagged", "silent", "false_alarms", "empty_unseen")] == [1, 1, 2, 1, 1]


def test_the_ablation_scores_each_part_on_its_own(plain, detector):
    figures = score_parts(plain[:6], detector.model)
    assert figures["networks + HDD + HOG"]["AP50"] > 0.9
    assert len({row["AP50, damaged"] for row in figures.values()}) > 1
