"""The shipped model on the development scenes. The other test scenes are scored only by hand."""

import pytest
from helpers import SHARED, needs_shared

from depth_ped_detector import Detector
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.settings import Settings
from ped_training.evaluation.conditions import CONDITIONS
from ped_training.evaluation.scores import run_detector, summarise

pytestmark = needs_shared


@pytest.mark.parametrize("condition", ["depth", "fused", "dotted", "176x144"])
def test_development_scenes(condition):
    dataset = DepthDataset(SHARED / "depth" / "people-test")
    frames = [
        dataset.only(i) for i, image in enumerate(dataset.images) if image["sequence"] in ("walking", "corridor1")
    ]
    summary = summarise(run_detector(Detector(min_score=0), frames, CONDITIONS[condition]), Settings.min_score)
    assert summary["ap50"] >= 0.92
    assert summary["blind_frames"] == 0
