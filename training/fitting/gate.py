"""Fits the gate: the cheap first stage, which must keep nearly every person."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import nn

from depth_ped_detector.console import progress
from depth_ped_detector.detect.features import COARSE_LENGTH, coarse_hdd
from depth_ped_detector.detect.gate import GATE_UNITS, Gate
from depth_ped_detector.errors import InputError
from depth_ped_detector.kernels.histograms import from_lanes

from ..devices import Device
from .descent import descent
from .examples import BACKGROUND, Arrays, Entry, Example, harvest

RECALL = 0.988  # of the held-out people that have an anchor
_BATCH, _EPOCHS, _NEGATIVES_A_FRAME = 512, 12, 30
_CENTRE = 0.12  # about the mean of a descriptor's values


def fit_gate(fitting: Sequence[Entry], held_out: Sequence[Entry], rng: np.random.Generator, device: Device) -> Gate:
    windows = harvest(fitting, _pick, "Windows for the gate")
    if not windows["is_person"].any():
        raise InputError("the data sets hold no labelled person with depth readings")
    features, labels = (torch.from_numpy(windows[name]).to(device.handle) for name in ("features", "is_person"))
    torch.manual_seed(int(rng.integers(2**31)))
    hidden, output = nn.Linear(COARSE_LENGTH, GATE_UNITS), nn.Linear(GATE_UNITS, 1)
    network = nn.Sequential(hidden, nn.ReLU(), output).to(device.handle)
    steps = max(_EPOCHS * len(labels) // _BATCH, 100)
    descend, favour = descent(network, steps), torch.tensor(4.0, device=device.handle)

    for _ in progress(range(steps), "Training the gate"):
        rows = torch.randint(len(labels), (_BATCH,), device=device.handle)
        logits = network(features[rows].float().mul_(1 / 255).sub_(_CENTRE))[:, 0]
        descend(nn.functional.binary_cross_entropy_with_logits(logits, labels[rows].float(), pos_weight=favour))

    network.cpu()
    weights = hidden.weight.detach().T.contiguous().numpy()
    last = torch.cat([output.weight[0], output.bias]).detach().numpy()
    gate = Gate(weights, hidden.bias.detach().numpy() - _CENTRE * weights.sum(axis=0), last)
    margins = harvest(held_out, partial(_best_margins, gate), "The gate's threshold")["best"]
    if not len(margins):
        raise InputError("no labelled person in the held-out frames, which set the thresholds")
    return replace(
        gate, output=np.append(last[:-1], last[-1] - np.quantile(margins, 1 - RECALL) + 1e-3).astype(np.float32)
    )


def _pick(example: Example) -> Arrays:
    background = np.random.default_rng(len(example.anchors)).permutation(np.flatnonzero(example.owners == BACKGROUND))
    rows = np.concatenate([np.flatnonzero(example.on_top), background[:_NEGATIVES_A_FRAME]])
    features = from_lanes(coarse_hdd(example.view, example.anchors[rows]), len(rows))
    return {"features": np.rint(features * 255).astype(np.uint8), "is_person": example.on_top[rows]}


def _best_margins(gate: Gate, example: Example) -> Arrays:
    rows = np.flatnonzero(example.owners >= 0)
    margins, owners = gate.margins(coarse_hdd(example.view, example.anchors[rows]), len(rows)), example.owners[rows]
    return {"best": np.array([margins[owners == owner].max() for owner in np.unique(owners)])}
