import json
import zipfile

import numpy as np
import pytest
from helpers import ROOT

from depth_ped_detector import Detector, InputError
from depth_ped_detector.detect.model import SHIPPED, Model

STORED = ROOT / "tests" / "stored"


@pytest.mark.parametrize("name", ["detector-v1", "detector-v1-retrained", "detector-v2"])
def test_a_stored_model_finds_the_people_that_it_found_when_released(clip, name):
    """Rounding to bytes may put another anchor first, which moves a box by some pixels, and with it a score."""
    detector, changes = Detector(STORED / f"{name}.npz", min_score=0.5), []
    for index, expected in json.loads((STORED / "detections.json").read_text())[name].items():
        frame = clip[int(index)]
        people = detector.detect(frame.depth, frame.camera, frame.intensity)
        order = people.boxes[:, 0].argsort()
        assert len(people) == len(expected["boxes"])
        heights = np.array(expected["boxes"])[:, 3:]
        np.testing.assert_allclose(people.boxes[order] / heights, expected["boxes"] / heights, atol=0.07)
        changes += np.abs(people.scores[order] - expected["scores"]).tolist()
    assert np.median(changes) < 0.001
    assert max(changes) < 0.06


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
        ({"version": 3}, "version 3"),
        ({"depth.weights": np.zeros((5, 4))}, "depth.weights"),
        ({"gate.bias": np.full(64, np.nan)}, "finite"),
        ({"verifier.steps": [(0, 1)]}, "layer 0"),
        ({"screen.steps": [(4, 1)]}, "doesn't fit a patch"),
        ({"refiner.steps": [(2, 1)]}, "the refiner doesn't fit"),
        ({"calibration": np.array([{"pickled": True}])}, "pickle"),
        ({"padding": np.zeros(2**24)}, "limit"),
    ],
)
def test_a_wrong_model_is_refused_by_name(tmp_path, changes, cause):
    np.savez_compressed(tmp_path / "model.npz", **dict(np.load(SHIPPED["default"])) | changes)
    with pytest.raises(InputError, match=cause):
        Model.load(tmp_path / "model.npz")


@pytest.mark.parametrize(
    "damage", [lambda d: b"", lambda d: d[: len(d) // 2], lambda d: d[:5000] + bytes(99) + d[5099:]]
)
def test_a_damaged_file_is_refused(tmp_path, damage):
    (tmp_path / "model.npz").write_bytes(damage(SHIPPED["default"].read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        Model.load(tmp_path / "model.npz")


def test_an_array_that_claims_to_be_huge_is_refused_unread(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.npz", "w") as archive, archive.open("calibration.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (10**11,)})
    with pytest.raises(InputError, match="claims a shape"):
        Model.load(tmp_path / "model.npz")
