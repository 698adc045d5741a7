from importlib import resources

import numpy as np
import pytest
from helpers import ROOT

from depth_ped_detector import Detector, InputError
from depth_ped_detector.detect.model import Model

SHIPPED = resources.files("depth_ped_detector.models") / "default.npz"


def test_a_model_that_the_first_release_stored_still_finds_its_people(frame):
    people = Detector(ROOT / "tests" / "stored" / "detector-v1.npz").detect(frame.depth, frame.camera, frame.intensity)
    assert len(people) == 3


def test_a_saved_model_detects_the_same(detector, frame, tmp_path):
    detector.model.save(tmp_path / "site.model")
    scores = [
        d.detect(frame.depth, frame.camera, frame.intensity).scores
        for d in (detector, Detector(tmp_path / "site.model"))
    ]
    np.testing.assert_array_equal(*scores)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 2}, "version 2"),
        ({"depth.weights": np.zeros((5, 4))}, "depth.weights"),
        ({"gate.bias": np.full(48, np.nan)}, "finite"),
        ({"verifier.steps": [(0, 1)]}, "layer 0"),
        ({"screen.steps": [(4, 1)]}, "doesn't fit a patch"),
        ({"calibration": np.array([{"pickled": True}])}, "pickle"),
        ({"padding": np.zeros(2**24)}, "limit"),
    ],
)
def test_a_wrong_model_is_refused_by_name(tmp_path, changes, cause):
    np.savez_compressed(tmp_path / "model.npz", **dict(np.load(SHIPPED)) | changes)
    with pytest.raises(InputError, match=cause):
        Model.load(tmp_path / "model.npz")


@pytest.mark.parametrize(
    "damage", [lambda d: b"", lambda d: d[: len(d) // 2], lambda d: d[:5000] + bytes(99) + d[5099:]]
)
def test_a_damaged_file_is_refused(tmp_path, damage):
    (tmp_path / "model.npz").write_bytes(damage(SHIPPED.read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        Model.load(tmp_path / "model.npz")
