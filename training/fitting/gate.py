"""Fits the gate: the cheap first stage, which must keep nearly every person."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import nn

from depth_ped_detector.detect.features import COARSE_LENGTH, coarse_hdd
from depth_ped_detector.detect.gate import Gate
from depth_ped_detector.errors import InputError
from depth_ped_detector.kernels.histograms import from_lanes

from ..devices import Device
from .checkpoints import Checkpoint
from .collection import Arrays, collect
from .descent import Descent
from .entries import Entry
from .examples import BACKGROUND, Example

RECALL = 0.99  # of the held-out people that have an anchor
_UNITS, _EPOCHS, _NEGATIVES_A_FRAME = 64, 12, 24
_CENTRE = 0.12  # about the mean of a descriptor's values


def fit_gate(
    fitting: Sequence[Entry],
    held_out: Sequence[Entry],
    rng: np.random.Generator,
    device: Device,
    checkpoint: Checkpoint,
) -> Gate:
    windows = collect(fitting, _pick, "Windows for the gate")
    if not windows["is_person"].any():
        raise InputError("the data sets hold no labelled person with depth readings")
    features, labels = (torch.from_numpy(windows[name]).to(device.handle) for name in ("features", "is_person"))
    torch.manual_seed(int(rng.integers(2**31)))
    hidden, output = nn.Linear(COARSE_LENGTH, _UNITS), nn.Linear(_UNITS, 1)
    network = nn.Sequential(hidden, nn.ReLU(), output).to(device.handle)
    batch = 2 * device.batch_for(_EPOCHS * len(labels))
    descent = Descent(network, max(_EPOCHS * len(labels) // batch, 100))
    favour = torch.tensor(4.0, device=device.handle)

    for _ in checkpoint.steps("the gate", descent):
        rows = torch.randint(len(labels), (batch,), device=device.handle)
        logits = network(features[rows].float().mul_(1 / 255).sub_(_CENTRE))[:, 0]
        descent.step(nn.functional.binary_cross_entropy_with_logits(logits, labels[rows].float(), pos_weight=favour))

    network.cpu()
    weights = hidden.weight.detach().T.contiguous().numpy()
    last = torch.cat([output.weight[0], output.bias]).detach().numpy()
    gate = Gate(weights, hidden.bias.detach().numpy() - _CENTRE * weights.sum(axis=0), last)
    margins = collect(held_out, partial(_best_margins, gate), "The gate's threshold")["best"]
    if not len(margins):
        raise InputError("no labelled person in the held-out frames, which set the thresholds")
    return replace(
        gate, output=np.append(last[:-1], last[-1] - np.quantile(margins, 1 - RECALL) + 1e-3).astype(np.float32)
    )


def _pick(example: Example) -> Arrays:
    background = example.rng.permutation(np.flatnonzero(example.owners == BACKGROUND))
    rows = np.concatenate([np.flatnonzero(example.on_top), background[:_NEGATIVES_A_FRAME]])
    features = from_lanes(coarse_hdd(example.view, example.anchors[rows]), len(rows))
    return {"features": np.rint(features * 255).astype(np.uint8), "is_person": example.on_top[rows]}


def _best_margins(gate: Gate, example: Example) -> Arrays:
    rows = np.flatnonzero(example.owners >= 0)
    margins, owners = gate.margins(coarse_hdd(example.view, example.anchors[rows]), len(rows)), example.owners[rows]
    return {"best": np.array([margins[owners == owner].max() for owner in np.unique(owners)])}
