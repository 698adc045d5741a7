"""Adapts a model to a site, and holds it to its old answers everywhere else.

Only labels that can be trusted teach. On fresh simulated frames, and wherever a site's frame may hold somebody
unlabelled, the model is told to answer as it did before.
"""

import math
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from depth_ped_detector.console import say
from depth_ped_detector.detect.gate import Gate
from depth_ped_detector.detect.model import Model
from depth_ped_detector.detect.svm import Svm
from depth_ped_detector.errors import InputError
from depth_ped_detector.io.datasets import DepthDataset

from .. import holdout
from ..devices import Device
from ..evaluation.guesses import has_own_guesses
from ..evaluation.scores import count_errors, describe_change
from ..simulation.stills import Recipe, simulate
from .examples import BACKGROUND, Arrays, Entry, Example, at_most, harvest, load_entries, split_entries
from .networks import collect_patches, fit_networks
from .svms import describe

EPOCHS = 3.0
_REPLAY_FRAMES, _REPLAY_SEED = 1500, 77_000
_SITE_FRAMES, _MAX_COPIES = 1500, 40  # few frames are jittered up to this many
_SVM_FRAMES, _SVM_WINDOWS_A_FRAME, _SVM_STIFFNESS = 300, 6, 0.1


def adapt_detector(
    base: Model, datasets: Sequence[DepthDataset], seed: int, device: Device, epochs: float = EPOCHS
) -> Model:
    rng, (site, _) = np.random.default_rng(seed), split_entries(datasets)
    if not site:
        raise InputError("the data sets hold no frames")
    if not any(entry.dataset.images[0].get("fully_labelled", True) for entry in site):
        say("no frame is known to be fully labelled, so no false alarm can be unlearned: see psgan's --no-people")
    effort = min(epochs / EPOCHS, 1)  # a quick run has no use for frames that it would never reach
    copies = min(math.ceil(effort * _SITE_FRAMES / len(site)), _MAX_COPIES)
    site = [replace(entry, variant=copy) for entry in site for copy in range(copies)]
    with tempfile.TemporaryDirectory() as scratch:
        simulate(Recipe(math.ceil(effort * _REPLAY_FRAMES), _REPLAY_SEED + seed, intensity_share=0.3), Path(scratch))
        replay = [replace(entry, teaches=False) for entry in load_entries([DepthDataset(Path(scratch))])]
        patches = collect_patches(site + replay, base.gate, untaught=True)
        depth, fused = (
            _adapt_svm(name, getattr(base, name), base.gate, site, replay, rng) for name in ("depth", "fused")
        )
    networks = fit_networks(patches, round(epochs * len(patches["codes"])), rng, device, base)
    adapted = replace(base, depth=depth, fused=fused, screen=networks[0], verifier=networks[1])
    for dataset, held in zip(datasets, holdout.held_out_of_each(datasets), strict=True):
        if held:
            say(f"held out of {dataset.file.parent}, {_compare(base, adapted, dataset.only(*sorted(held)))}")
    return adapted


def _compare(base: Model, adapted: Model, frames: DepthDataset) -> str:
    if has_own_guesses(frames):
        return f"{len(frames)} frames: not scored, since their labels are the detector's own guesses"
    return describe_change(count_errors(base, frames), count_errors(adapted, frames))


def _adapt_svm(
    name: str, base: Svm, gate: Gate, site: list[Entry], replay: list[Entry], rng: np.random.Generator
) -> Svm:
    """The usual squared hinge, but drawn towards the old weights and not towards zero."""
    groups = [[e for e in entries if name == "depth" or e.dataset.has_intensity()] for entries in (site, replay)]
    if not groups[0]:
        return base
    entries = [entry for group in groups for entry in at_most(_SVM_FRAMES, group, rng)]
    windows = harvest(entries, partial(_pick, name, gate), f"Windows for the {name} SVM")
    features, signs = torch.from_numpy(windows["features"]).float(), torch.from_numpy(windows["signs"])
    if not signs.any():
        return base
    old = features @ torch.from_numpy(base.weights) + torch.from_numpy(base.bias)
    features -= (mean := features.mean(0))
    change = torch.zeros(len(base.weights), requires_grad=True)
    solver = torch.optim.LBFGS([change], max_iter=30, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        shift = features @ change
        errors = torch.where(signs != 0, (1 - signs * (old.amax(1) + shift)).relu(), shift)
        total = errors.square().mean() + _SVM_STIFFNESS * change.square().sum()
        solver.zero_grad()
        total.backward()
        return total

    solver.step(loss)
    moved = change.detach().numpy()
    return Svm(base.weights + moved[:, None], base.bias - mean.numpy() @ moved)


def _pick(name: str, gate: Gate, example: Example) -> Arrays:
    rows = example.gated(gate)[:_SVM_WINDOWS_A_FRAME]
    signs = np.select([example.on_top[rows], example.owners[rows] == BACKGROUND], [1, -1]) * example.taught[rows]
    features = describe(name, example, rows)
    return {"features": features.astype(np.float16), "signs": signs.astype(np.float32)}
