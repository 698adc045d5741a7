"""An ablation: what the networks, HDD and HOG each add to a model's scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from depth_ped_detector.console import progress
from depth_ped_detector.detect.detector import Detector
from depth_ped_detector.detect.evidence import DEPTH_SVM
from depth_ped_detector.detect.model import Model
from depth_ped_detector.errors import InputError
from depth_ped_detector.io.datasets import DepthDataset

from ..evaluation.guesses import refuse_own_guesses
from ..evaluation.scores import Outcome, average_precision, miss_rates
from ..evaluation.stress import DAMAGES, Damage, damaged

FALSE_ALARMS_A_FRAME = 0.05  # at which misses are compared, since a part alone isn't calibrated


def score_parts(datasets: Sequence[DepthDataset], model: Model) -> dict[str, dict[str, float]]:
    """On the frames that have intensity: as they are, and with each kind of damage in turn."""
    frames = [
        frame for dataset in datasets for index in range(len(dataset)) if (frame := dataset.only(index)).has_intensity()
    ]
    if not any(any(frame.people.values()) for frame in frames):
        raise InputError("the data sets have no frame with both intensity and a labelled person")
    refuse_own_guesses(frames)
    whole, lossy = _run(frames, model, [None]), _run(frames, model, list(DAMAGES.values()))
    return {name: _figures(whole[name], "") | _figures(lossy[name], ", damaged") for name in whole}


def _run(frames: Sequence[DepthDataset], model: Model, damages: Sequence[Damage | None]) -> dict[str, list[Outcome]]:
    calibration = model.calibration.copy()
    calibration[DEPTH_SVM] = 0
    networks, combined = Detector(replace(model, calibration=calibration), 0), Detector(model, 0)
    svms = Detector(model, 0, classifier="svm")
    # Each with whether it is given the intensity.
    parts = {
        "HDD": (svms, False),
        "HDD + HOG": (svms, True),
        "networks": (networks, False),
        "networks + HDD": (combined, False),
        "networks + HOG": (networks, True),
        "networks + HDD + HOG": (combined, True),
    }
    outcomes: dict[str, list[Outcome]] = {name: [] for name in parts}
    for source in progress(frames, "Detecting"):
        labels = source.people[source.images[0]["id"]]
        for damage in damages:
            frame = damaged(source, damage)
            for name, (detector, is_lit) in parts.items():
                people = detector.detect(frame.depth, frame.camera, frame.intensity if is_lit else None, frame.up)
                outcomes[name].append(Outcome(source, labels, people))
    return outcomes


def _figures(outcomes: Sequence[Outcome], suffix: str) -> dict[str, float]:
    missed = float(miss_rates(outcomes, np.array(FALSE_ALARMS_A_FRAME)))
    return {f"AP50{suffix}": average_precision(outcomes)[0], f"miss rate{suffix}": missed}
