import json
import re
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import ROOT, assert_one_line_error, command
from pycocotools.coco import COCO

from depth_ped_detector import Detector, People
from depth_ped_detector.io.datasets import DepthDataset
from ped_training.evaluation.scores import Outcome, summarise
from ped_training.experiments.paper import miss_rate, run_experiments
from ped_training.simulation.stills import Recipe, simulate


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    for name, frames, seed in (("train", 400, 501), ("test", 100, 502)):
        options = ("--frames", frames, "--seed", seed, "--mount", "robot")  # too few frames to learn every mount
        run = command("ped-train", "simulate", "-o", folder / name, *options)
        assert run.returncode == 0, run.stderr
    return folder


def test_simulation_is_seeded_whatever_the_workers(simulated, tmp_path):
    simulate(Recipe(100, 501, mount="robot"), tmp_path)
    assert (tmp_path / "depth/000099.png").read_bytes() == (simulated / "train/depth/000099.png").read_bytes()


def test_labels_are_exact_from_every_mount(tmp_path):
    simulate(Recipe(100, 501), tmp_path)
    dataset, coco = DepthDataset(tmp_path), COCO(tmp_path / "annotations.json")
    people = [label for label in coco.anns.values() if not label["iscrowd"] and label["with_readings"] > 0.5]
    assert len({label["posture"] for label in people}) == 7
    for label in people:
        depth, mask = dataset.frame(label["image_id"] - 1).depth, coco.annToMask(label) > 0
        assert np.median(depth[mask & (depth > 0)]) / 1000 == pytest.approx(label["distance_m"], rel=0.12, abs=0.1)


def test_intensity_raises_some_of_the_shipped_models_doubtful_scores(simulated):
    detector, gains = Detector(min_score=0.05), []
    for frame in DepthDataset(simulated / "train"):
        fused, alone = (detector.detect(frame.depth, frame.camera, grey) for grey in (frame.intensity, None))
        gains.append(fused.scores.sum() - alone.scores.sum())
    assert max(gains) > 0.005


def test_people_go_into_recorded_rooms(simulated, tmp_path):
    simulate(Recipe(30, 1, rooms=simulated / "test"), tmp_path / "rooms")
    focals = {image["intrinsics"][0] for image in DepthDataset(tmp_path / "rooms").images}
    assert any(focal != round(focal) for focal in focals)  # only a zoomed room has such a lens


def test_training_learns_and_evaluation_reports_it(simulated, tmp_path):
    run = command("ped-train", "svm", simulated / "train", "-o", tmp_path / "model.npz", "--epochs", 7)
    assert run.returncode == 0, run.stderr
    run = command(
        "ped-train", "evaluate", simulated / "test", "--model", tmp_path / "model.npz", "-o", tmp_path, "--stress"
    )
    assert run.returncode == 0, run.stderr
    assert json.loads((tmp_path / "scores.json").read_text())["depth"]["ap50"] > 0.25
    assert (tmp_path / "errors.png").stat().st_size > 10_000
    assert Detector(tmp_path / "model.npz").model.fused.weights[3780:].any()


def test_the_papers_experiments_run_and_learn(simulated, tmp_path):
    results = run_experiments(
        [DepthDataset(simulated / "train")],
        [DepthDataset(simulated / "test")],
        [DepthDataset(simulated / "train")],
        tmp_path,
        scale=0.03,
    )
    assert [len(curves) for curves in results.values()] == [4, 5]
    assert results["fusion"]["fused 9 bins"]["miss_rate"] < 0.8  # by chance, all but 1 in 2000 would be missed
    assert (tmp_path / "fusion.png").exists()


def test_bad_input_gets_one_line(simulated, tmp_path):
    assert_one_line_error(command("ped-train", "simulate", "-o", simulated / "test"), "not empty")
    assert_one_line_error(command("ped-train", "svm", tmp_path, "-o", tmp_path / "m.npz"), "not a COCO data set")
    assert_one_line_error(
        command("ped-train", "paper", "--train", simulated / "test", "--test", simulated / "test"), "share frames"
    )


def test_scores_of_a_known_outcome():
    labels = [{"bbox": [0, 0, 10, 20]}, {"bbox": [50, 0, 10, 20]}, {"bbox": [100, 0, 50, 50], "iscrowd": 1}]
    boxes = np.array([[0, 0, 10, 20], [110, 5, 10, 20], [0, 1, 10, 20], [50, 0, 10, 20]], float)
    summary = summarise(
        [Outcome(SimpleNamespace(images=[{}]), labels, People(boxes, np.array([0.9, 0.8, 0.7, 0.2]), np.ones((4, 3))))],
        0.5,
    )
    assert (summary["recall"], summary["false_alarms"]) == (0.5, 1)
    assert summary["ap50"] == pytest.approx((51 + 50 * 2 / 3) / 101)


def test_the_miss_rate_allows_one_false_positive_in_ten_thousand():
    result = miss_rate(np.array([19_996.5, 19_997.5, 30_000]), np.arange(20_000.0))
    assert result["missed"] == 1


def test_evaluation_imports_nothing_of_fitting():
    files = (ROOT / "training/evaluation").glob("*.py")
    assert [file.name for file in files if re.search(r"(from|import) .*\bfitting\b", file.read_text())] == []
