"""The shipped detector on scenes that are rendered for the test, which takes torch."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from depth_ped_detector import Pose
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.io.obstacles import obstacle_points
from depth_ped_detector.pipeline import Pipeline
from depth_ped_detector.settings import Settings
from ped_training.evaluation import encounters, handovers
from ped_training.evaluation.matching import corners, match
from ped_training.evaluation.mounts import score_mounts
from ped_training.evaluation.tracks import idf1
from ped_training.simulation.cast import upright_actors
from ped_training.simulation.clips import approach, crossing, hall
from ped_training.simulation.drives import encounter
from ped_training.simulation.labels import annotate
from ped_training.simulation.scenes import LENSES, Stage
from ped_training.simulation.stills import Recipe, simulate
from psgan_augmentor.render.raster import Canvas
from psgan_augmentor.render.sensors import Sensor


@pytest.mark.parametrize("lens", ["sr4000", "kinect2", "kinect1_vga", "realsense_hd"])
def test_finds_a_walker_at_the_true_place_with_any_camera(detector, lens):
    rng = np.random.default_rng(5)
    clip = crossing(LENSES[lens], rng, people=1)
    clip = replace(clip, walkers=[replace(clip.walkers[0], start=np.array([3.5, 0.2]))])
    frame, (label,) = next(clip.frames(10, rng))
    people = detector.detect(frame.depth, frame.camera)
    assert people.status == "ok"
    assert match(corners(people.boxes), corners([label["bbox"]]), corners([])).tolist() == [0]
    assert np.linalg.norm(people.positions[0] - label["position"]) < 0.2


def test_a_crowd_does_not_use_up_the_cascades_budget(detector):
    rng, lens = np.random.default_rng(0), LENSES["realsense"]
    stage = Stage(canvas := Canvas.empty(lens.height, lens.width, lens.intrinsics(), Pose.from_mount(2.7, 0.5)))
    canvas.draw(hall(8, 6, 0, rng))
    spots = [(x, x * (y + 0.08 * (-1) ** row)) for row, x in enumerate((2, 3, 4, 5)) for y in np.linspace(-0.6, 0.6, 5)]
    for actor, (x, y) in zip(upright_actors(20, rng), spots, strict=True):
        stage.put(actor, Pose.on_floor(x, y, np.pi))
    depth = Sensor.random("structured_light", rng).measure(canvas, rng)
    boxes = corners([label["bbox"] for label in annotate(stage, depth)])
    assert (match(corners(detector.detect(depth, canvas.camera).boxes), boxes, corners([])) >= 0).sum() >= 15


def test_idf1_counts_a_swapped_id():
    assert idf1(Counter({(1, 7): 10}), 10, 10) == 1
    assert idf1(Counter({(1, 7): 6, (1, 8): 4}), 10, 10) == 0.6


@pytest.mark.parametrize("lens", ["kinect1", "realsense", "kinect2"])
@pytest.mark.parametrize(("child", "minimum_range"), [(False, 0.3), (False, 0.8), (True, 0.5)])
def test_somebody_who_walks_up_to_the_lens_is_never_free_space(lens, child, minimum_range):
    rng, pipeline = np.random.default_rng(3), Pipeline(Settings())
    clip = approach(LENSES[lens], rng, child)
    frames = [frame for frame, _ in replace(clip, sensor=replace(clip.sensor, near=minimum_range)).frames(10, rng)]

    def is_free(pipeline, frame):
        report = pipeline.process(frame)
        points = obstacle_points(report)
        return report.people.status == "ok" and not (np.hypot(points["y"], points["z"]) < 2.5).any()

    assert [frame.stamp for frame in frames if is_free(pipeline, frame)] == []
    # Wherever they stop inside the minimum range, one frame with no history shows it.
    assert [frame.stamp for frame in frames[-3:] if is_free(Pipeline(Settings()), frame)] == []


@pytest.mark.parametrize(
    ("guise", "manoeuvre"),
    [
        ("black trousers", "walks up and stands"),
        ("child", "walks up and stands"),
        ("black trousers", "walks past"),
        ("child", "walks past"),
        ("cart", "walks past"),  # somebody who stands behind one is never within 1.5 m
    ],
)
def test_somebody_who_comes_close_is_an_obstacle_all_the_while(guise, manoeuvre):
    rng = np.random.default_rng(11)
    drive = encounter(guise, manoeuvre, "kinect1", rng)
    frames = ((time, frame) for time, frame, _ in drive.frames(rng))
    outcome = encounters.follow(drive, frames, Pipeline(Settings(fixed_frame="odom")))
    assert outcome.near_frames > 10
    assert outcome.uncovered_frames == 0


def test_walkers_keep_their_ids_from_camera_to_camera():
    figures = handovers.score_handovers(Settings(), 1, seed=11)
    assert figures["hand-overs"] >= 4
    assert figures["IDF1 across cameras"] >= 0.95


def test_the_score_of_turned_frames_and_clouds_is_that_of_upright_ones(tmp_path):
    simulate(Recipe(12, 3, scenes="plain"), tmp_path / "set")
    figures = score_mounts([DepthDataset(tmp_path / "set")], "default")
    recalls = [value for name, value in figures.items() if name.endswith("recall")]
    assert len(recalls) == 14
    assert min(recalls) >= 0.8
