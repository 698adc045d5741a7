"""A broken or wrongly described camera must never pass for an empty room."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import SHARED, assert_same_spots, detect, needs_shared, write_bag

from depth_ped_detector import Detector, InputError, Intrinsics
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.pipeline import Pipeline
from depth_ped_detector.sensing.readings import as_millimetres
from depth_ped_detector.settings import Settings


def in_counts(frame, unit):
    return replace(frame, depth=np.rint(frame.depth / (1000 * unit)).clip(0, 65535).astype(np.uint16))


@pytest.mark.parametrize("unit", [0.00025, 0.0002, 0.0001])
def test_depth_in_smaller_counts_is_blind_until_its_unit_is_given(frames, unit, tmp_path):
    bag = write_bag(tmp_path / "bag", [in_counts(frame, unit) for frame in frames])
    assert all(line["status"] == "blind" and "depth_unit" in line["reason"] for line in detect(bag))
    line = detect(bag, "--depth-unit", unit)[1]  # only a very sure person is reported in the first
    assert line["status"] == "ok"
    expected = Detector().detect(frames[1].depth, frames[1].camera).positions
    assert_same_spots([person["position"] for person in line["people"]], expected)


@needs_shared
@pytest.mark.parametrize("unit", [0.00025, 0.0002, 0.0001])
def test_a_real_stream_in_smaller_counts_is_never_an_empty_room(unit):
    dataset, pipeline, silent = (
        DepthDataset(SHARED / "depth" / "people-test", with_intensity=False),
        Pipeline(Settings()),
        0,
    )
    for index, image in enumerate(dataset.images):
        if image["sequence"] in ("walking", "corridor1"):
            people = pipeline.process(in_counts(dataset.frame(index), unit)).people
            silent += people.status == "ok" and any(not label["iscrowd"] for label in dataset.people[image["id"]])
    assert silent == 0


@pytest.mark.parametrize(
    ("numbers", "cause"),
    [
        ((1, 1, 0, 0), "uncalibrated"),
        ((574, 574, 319.5, 239.5), "another image size"),
        ((143, 143, 79.5, 59.5), "another image size"),
        ((159.5, 119.5, 287, 287), "wrong order"),
        ((287, 159.5, 287, 119.5), "wrong order"),
        ((287, 287, 119.5, 159.5), "wrong order"),
        ((287_000, 287_000, 159.5, 119.5), "degrees wide"),
    ],
)
def test_a_calibration_that_cannot_be_right_is_blind(detector, frame, numbers, cause):
    assert cause in detector.detect(frame.depth, Intrinsics(*numbers)).blind_reason


def test_a_crop_is_no_fault(detector, frame):
    assert detector.detect(frame.depth[:130], frame.camera).status == "ok"
    corner = replace(frame, depth=frame.depth[:160, :220], intensity=None, is_cropped=True)
    assert Pipeline(Settings()).process(corner).people.status == "ok"


@pytest.mark.parametrize("value", [1e300, np.inf, np.nan, 0, -500, 1e-300])
def test_an_absurd_focal_length_is_refused(value):
    with pytest.raises(InputError, match="calibration"):
        Intrinsics(value, 500, 320, 240)


def test_a_flat_image_is_stuck_unless_it_is_simulated(detector, frame):
    flat = np.full_like(frame.depth, 3000)
    assert "stuck at one value" in detector.detect(flat, frame.camera).blind_reason
    assert Detector(noiseless=True).detect(flat, frame.camera).status == "ok"


@pytest.mark.parametrize("rows", [slice(120, None), slice(200, None), slice(0, 100), slice(80, 160)])
@pytest.mark.parametrize("filler", [0, 65535, 4000])
def test_rows_that_stop_at_a_straight_cut_are_blind(detector, frame, rows, filler):
    depth = frame.depth.copy()
    depth[rows] = filler
    assert "straight cut" in detector.detect(depth, frame.camera).blind_reason


@pytest.mark.parametrize(("settings", "frozen"), [({}, 3), ({"noiseless": True}, 0), ({"camera": "gazebo"}, 0)])
def test_a_picture_that_repeats_past_the_timeout_is_frozen(frames, settings, frozen):
    pipeline = Pipeline(Settings(**settings))
    stream = [replace(frame, stamp_ns=step * 10**8) for step, frame in enumerate([frames[0]] * 10 + [frames[1]])]
    reasons = [pipeline.process(frame).people.blind_reason for frame in stream]
    assert ["frozen" in reason for reason in reasons] == [False] * (10 - frozen) + [True] * frozen + [False]


def test_a_driver_that_says_too_near_is_believed(detector, frame):
    metres = frame.depth / 1000
    metres[np.arange(240)[:, None] > 190 + np.arange(320) % 7] = -np.inf
    assert "nearer than it can measure" in detector.detect(metres, frame.camera).blind_reason


def test_no_reading_is_zero_in_every_unit():
    counts = np.resize(np.array([0, 400, 39_999, 50_000, 65_535], np.uint16), (16, 20))
    assert as_millimetres(counts)[0, :5].tolist() == [0, 400, 39_999, 0, 0]
    assert as_millimetres(counts, 0.0001)[0, :5].tolist() == [0, 40, 4000, 5000, 0]
