import numpy as np
import pytest
from helpers import command, write_bag
from scenery import augment, room_frames

from depth_ped_detector import Detector, Pose
from depth_ped_detector.io.datasets import DepthDataset
from ped_training.devices import Device
from ped_training.evaluation.scores import Outcome, average_precision
from ped_training.experiments import small_detector
from ped_training.fitting.entries import load_entries
from ped_training.fitting.examples import BACKGROUND, load_example
from psgan_augmentor.render.bodies import Figure
from psgan_augmentor.render.mesh import box
from psgan_augmentor.render.postures import gait
from psgan_augmentor.shot import Shot

SPOT = Pose.on_floor(3.4, 0.15, np.pi)


@pytest.fixture(scope="module")
def frames():
    """Somebody behind a partition that is just high enough for the shipped model to miss them."""
    body = Figure(np.random.default_rng(0)).posed(gait(0.5)).mesh.moved(SPOT)
    for height in np.arange(1.1, 1.5, 0.02):
        frames = list(room_frames(8, body, box((3.05, 0.15, height / 2), (0.3, 0.7, height))))
        if scores(Detector(min_score=0), frames).max() < 0.7:
            return frames
    raise AssertionError("the shipped model sees over every partition")


def scores(detector, frames):
    found = []
    for frame in frames:
        people = detector.detect(frame.depth, frame.camera)
        near = np.linalg.norm(frame.pose.apply(people.positions)[:, :2] - SPOT.translation[:2], axis=1) < 0.5
        found.append(people.scores[near].max(initial=0))
    return np.array(found)


def adapted(frames, folder, **settings):
    augment(write_bag(folder / "bag", frames), folder / "site", copies=4, people=2, **settings)
    run = command("ped-train", "svm", folder / "site", "--base", "default", "-o", folder / "site.npz", "--epochs", 0.7)
    assert run.returncode == 0, run.stderr
    # Only a declared-empty bag has labels that aren't the detector's own.
    said = " ".join(run.stderr.split())
    assert ("at the site" in said, "in simulation" in said, "not scored" in said) == (True, True, not settings)
    return Detector(folder / "site.npz", min_score=0)


def test_a_missed_person_keeps_their_score_unless_the_bag_is_declared_empty(frames, tmp_path):
    before = scores(Detector(min_score=0), frames)
    assert before.mean() > 0.05
    after = scores(adapted(frames, tmp_path / "unknown"), frames)
    assert after.mean() > 0.95 * before.mean()
    # By rank, since the least change to the weights rounds differently, and moves one frame's score by a fifth.
    assert (np.sort(after) > 0.85 * np.sort(before)).all()
    site = DepthDataset(tmp_path / "unknown/site/train")
    assert not any((load_example(entry).owners == BACKGROUND).any() for entry in load_entries([site]))
    column, row = frames[0].camera.project(frames[0].pose.inverse().apply(SPOT.translation + np.array([0, 0, 1.4])))
    boxes = np.array([label["bbox"] for label in site.people[1] if label["iscrowd"]])
    assert ((boxes[:, :2] < (column, row)) & (boxes[:, :2] + boxes[:, 2:] > (column, row))).all(1).any()
    # Declared to be a thing, the same figure is unlearned: that is how a site's false alarms go.
    unlearned = adapted(frames, tmp_path / "empty", no_people=True, false_alarms=True)
    assert scores(unlearned, frames).mean() < before.mean() / 3


def test_the_small_colour_detector_learns():
    rng, shots = np.random.default_rng(0), []
    for _ in range(24):
        picture, labels = np.full((160, 384, 3), 40, np.uint8), []
        for left in (rng.integers(20, 120), rng.integers(200, 320)):
            top, height = rng.integers((5, 50), (60, 95))
            picture[top : top + height, left : left + height // 3] = 220
            labels.append({"bbox": [left, top, height // 3, height], "iscrowd": 0})
        shots.append(Shot(picture, labels=labels))
    network = small_detector.train([small_detector.Sample.of(shot) for shot in shots[:18]], 70, 0, Device.named("cpu"))
    assert average_precision([Outcome(None, shot.labels, network.detect(shot)) for shot in shots[18:]])[0] > 0.7
