"""The shipped model on the development scenes. The other test scenes are scored only by hand."""

import pytest
from helpers import SHARED, needs_shared

from depth_ped_detector import Detector
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.settings import Settings
from ped_training.evaluation.conditions import CONDITIONS
from ped_training.evaluation.matching import corners, overlaps
from ped_training.evaluation.scores import run_detector, summarise

pytestmark = needs_shared


@pytest.mark.parametrize("condition", ["depth", "fused", "dotted", "176x144"])
def test_development_scenes(condition):
    dataset = DepthDataset(SHARED / "depth" / "people-test")
    frames = [
        dataset.only(i) for i, image in enumerate(dataset.images) if image["sequence"] in ("walking", "corridor1")
    ]
    outcomes = run_detector(Detector(min_score=0), frames, CONDITIONS[condition])
    assert summarise(outcomes, Settings.min_score)["ap50"] >= 0.92
    # These cameras work, so a region is unseen only where somebody really is.
    for outcome in outcomes:
        people = corners([label["bbox"] for label in outcome.labels])
        assert (overlaps(corners(outcome.people.unseen), people, crowd=True).max(1, initial=0) > 0.3).all()
