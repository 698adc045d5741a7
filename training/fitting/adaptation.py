"""Adapts a model to a site, and holds it to its old answers everywhere else.

Only labels that can be trusted teach. On fresh simulated frames, and wherever a site's frame may hold somebody
unlabelled, the model is told to answer as it did before.
"""

import math
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from depth_ped_detector.console import say
from depth_ped_detector.detect.model import Model
from depth_ped_detector.detect.svm import Svm
from depth_ped_detector.errors import InputError
from depth_ped_detector.io.datasets import DepthDataset

from .. import holdout
from ..devices import Device
from ..evaluation.guesses import has_own_guesses
from ..evaluation.scores import count_errors, describe_change
from ..simulation.stills import Recipe, simulate
from .entries import Entry, at_most, copies_of, load_entries, split_entries
from .learning import Schedule, fit_networks
from .networks import import_network
from .patches import collect_close_ups, collect_patches
from .svms import collect_windows, minimise

EPOCHS = 3.0
_REPLAY_FRAMES, _REPLAY_SEED = 1500, 77_000
_SITE_FRAMES, _MAX_COPIES = 1500, 40  # few frames are jittered up to this many
_SVM_FRAMES, _SVM_STIFFNESS = 400, 0.1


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
    torch.manual_seed(seed)
    with tempfile.TemporaryDirectory() as scratch:
        simulate(Recipe(math.ceil(effort * _REPLAY_FRAMES), _REPLAY_SEED + seed, intensity_share=0.3), Path(scratch))
        # Half of them are damaged, so that the model keeps what it knows of missing readings.
        replay = [
            replace(copies_of(entry, 1)[0], teaches=False) for entry in load_entries([DepthDataset(Path(scratch))])
        ]
        adapted = _adapt_networks(base, site + replay, Schedule("the networks", epochs, device, is_adapting=True))
        adapted = _adapt_svms(adapted, at_most(_SVM_FRAMES, site, rng) + at_most(_SVM_FRAMES, replay, rng))
    for dataset, held in zip(datasets, holdout.held_out_of_each(datasets), strict=True):
        if held:
            say(f"held out of {dataset.file.parent}, {_compare(base, adapted, dataset.only(*sorted(held)))}")
    return adapted


def _compare(base: Model, adapted: Model, frames: DepthDataset) -> str:
    if has_own_guesses(frames):
        return f"{len(frames)} frames: not scored, since their labels are the detector's own guesses"
    return describe_change(count_errors(base, frames), count_errors(adapted, frames))


def _adapt_networks(base: Model, entries: list[Entry], schedule: Schedule) -> Model:
    patches = collect_patches(entries, base.gate, untaught=True)
    screen, verifier = fit_networks([import_network(base.screen), import_network(base.verifier)], patches, schedule)
    refiner = base.refiner
    if refiner:
        close_ups = collect_close_ups(entries, base.gate, base.screen, base.verifier, untaught=True)
        (refiner,) = fit_networks([import_network(refiner)], close_ups, replace(schedule, name="the refiner"))
    return replace(base, screen=screen, verifier=verifier, refiner=refiner)


def _adapt_svms(model: Model, entries: list[Entry]) -> Model:
    windows = collect_windows(model, entries)
    signs, lit = np.where(windows["view"] >= 0, 1, -1) * windows["taught"], windows["is_lit"]
    depth = _adapt_svm(model.depth, windows["hdd"], signs)
    fused = _adapt_svm(model.fused, np.hstack([windows["hdd"][lit], windows["hog"][lit]]), signs[lit])
    return replace(model, depth=depth, fused=fused)


def _adapt_svm(base: Svm, descriptors: np.ndarray, labels: np.ndarray) -> Svm:
    """The usual squared hinge, drawn towards the old weights and not towards zero. A label of 0 holds its margin."""
    if not labels.any():
        return base
    features, signs = torch.from_numpy(descriptors).float(), torch.from_numpy(labels)
    old = torch.from_numpy(base.margins(features.numpy()))
    features -= (mean := features.mean(0))
    change = torch.zeros(len(base.weights), requires_grad=True)

    def loss() -> torch.Tensor:
        shift = features @ change
        errors = torch.where(signs != 0, (1 - signs * (old + shift)).relu(), shift)
        return errors.square().mean() + _SVM_STIFFNESS * change.square().sum()

    minimise(loss, [change], 30)
    moved = change.detach().numpy()
    return Svm(base.weights + moved[:, None], base.bias - mean.numpy() @ moved)
