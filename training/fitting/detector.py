"""Fits a whole detector model, stage by stage."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from depth_ped_detector.console import say
from depth_ped_detector.detect.gate import Gate
from depth_ped_detector.detect.model import Model
from depth_ped_detector.detect.svm import Svm
from depth_ped_detector.errors import InputError
from depth_ped_detector.io.datasets import DepthDataset

from ..devices import Device
from .calibration import UNCALIBRATED, calibrate
from .examples import Entry, at_most, split_entries
from .gate import fit_gate
from .networks import collect_patches, fit_networks
from .svms import Stage, fit_svm

EPOCHS = 3.0
_GATE_FRAMES = 40_000
_SVM_FRAMES = 8000  # the solver holds all its windows in memory
_MIN_LIT_FRAMES = 20
_RECORDED_COPIES, _SIMULATED_COPIES = 24, 2  # recorded frames are few, and worth more


def fit_detector(datasets: Sequence[DepthDataset], epochs: float, seed: int, device: Device) -> Model:
    rng = np.random.default_rng(seed)
    fitting, held_out = split_entries(datasets)
    if not held_out:
        raise InputError("too few frames: a tenth of each data set is held out to calibrate on")
    fitting, held_out = _with_copies(fitting, 1), _with_copies(held_out, 0.5)
    say(f"{len(fitting)} frames to fit on and {len(held_out)} held out, jittered copies included")

    gate = fit_gate(at_most(_GATE_FRAMES, fitting, rng), held_out, rng, device)
    depth, fused = _fit_svms(fitting, gate, rng)
    patches = collect_patches(fitting, gate)
    networks = fit_networks(patches, round(epochs * len(patches["codes"])), rng, device)
    return calibrate(Model(gate, depth, fused, *networks, UNCALIBRATED), held_out)


def _fit_svms(entries: list[Entry], gate: Gate, rng: np.random.Generator) -> tuple[Svm, Svm]:
    stage = Stage("depth", regularisation=0.003, negatives=10_000, positives=5000, gate=gate)
    depth = fit_svm(stage, at_most(_SVM_FRAMES, entries, rng), rng)
    lit = at_most(_SVM_FRAMES, [entry for entry in entries if entry.dataset.has_intensity()], rng)
    if sum(any(entry.dataset.people.values()) for entry in lit) < _MIN_LIT_FRAMES:
        say("too few people with intensity in these data: the model will use depth alone")
        return depth, Svm(np.vstack([depth.weights, np.zeros_like(depth.weights)]), depth.bias)
    return depth, fit_svm(replace(stage, name="fused", regularisation=0.002), lit, rng)


def _with_copies(entries: list[Entry], share: float) -> list[Entry]:
    counts = (round(share * (_RECORDED_COPIES if entry.recorded else _SIMULATED_COPIES)) for entry in entries)
    return [replace(entry, variant=copy) for entry, count in zip(entries, counts, strict=True) for copy in range(count)]
