from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit

from depth_ped_detector import InputError
from depth_ped_detector.detect.evidence import CONSTANT
from depth_ped_detector.detect.model import Model
from depth_ped_detector.io.datasets import DepthDataset
from ped_training.evaluation.scores import count_errors
from ped_training.fitting.guard import Comparison, Scored, guarded
from ped_training.simulation.sites import BusySite

BASE = Model.load()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    BusySite(5).record(folder, 20, visit=7, people=2)
    return DepthDataset(folder)


def guard(site, lowered_by):
    calibration = BASE.calibration.copy()
    calibration[CONSTANT] -= lowered_by
    tests = {"at the site": [site.only(index) for index in range(len(site))]}
    return guarded(BASE, replace(BASE, calibration=calibration), tests)


def test_a_model_that_finds_fewer_people_is_refused(site):
    with pytest.raises(InputError, match=r"no model was written, because it finds \d+ people at the site, where"):
        guard(site, 8)


def test_a_slightly_lower_score_is_made_up_for(site, capsys):
    assert count_errors(guard(site, 0.45), site)["missed"] <= count_errors(BASE, site)["missed"]
    assert "seated or in a wheelchair" in capsys.readouterr().err


def test_more_of_one_group_are_no_excuse_for_fewer_of_another():
    labels = [{"posture": posture, "mount": ""} for posture in ["lying"] * 10 + ["walking"] * 20]

    def scored(lying, walking):
        return Scored(labels, logit([lying] * 10 + [walking] * 20), np.empty(0))

    assert "'lying'" in Comparison("here", scored(0.9, 0.5), scored(0.5, 0.9)).harm()
    assert not Comparison("here", scored(0.9, 0.5), scored(0.9, 0.9)).harm()
