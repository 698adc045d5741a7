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
from scipy.special import expit

from depth_ped_detector.console import say
from depth_ped_detector.detect.model import Model
from depth_ped_detector.detect.network import LOGIT, Network
from depth_ped_detector.detect.svm import Svm
from depth_ped_detector.errors import InputError
from depth_ped_detector.io.datasets import DepthDataset
from psgan_augmentor.shot import COLOUR_NETWORK, CORRECTION, HINDSIGHT

from ..devices import Device
from ..evaluation.guesses import has_own_guesses
from ..simulation.stills import Recipe, simulate
from .collection import Arrays
from .entries import Entry, at_most, copies_of, load_entries, split_entries
from .guard import guarded
from .learning import Schedule, fit_networks
from .networks import import_network
from .patches import collect_close_ups, collect_patches
from .svms import collect_windows, minimise

EPOCHS = 3.0
_REPLAY_FRAMES, _REPLAY_SEED = 1200, 77_000
_GUARD_FRAMES, _GUARD_SEED = 1000, 78_000
_SITE_FRAMES, _MAX_COPIES = 800, 40  # few frames are jittered up to this many
_CORRECTED_WEIGHT = 3
_BATCH, _DOUBT_WEIGHT, _LEAST_PRIORITY, _PEOPLE_WEIGHT = 64, 3, 0.04, 0.5
_SVM_FRAMES, _SVM_STIFFNESS = 400, 0.1
_INDEPENDENT = (COLOUR_NETWORK, HINDSIGHT, CORRECTION)


def adapt_detector(
    base: Model, datasets: Sequence[DepthDataset], seed: int, device: Device, epochs: float = EPOCHS
) -> Model:
    """It raises an error where the result would find fewer people than the base."""
    site, held_out = split_entries(datasets)
    if not site:
        raise InputError("the data sets hold no frames")
    if not any(entry.dataset.images[0].get("fully_labelled", True) for entry in site):
        say("no frame is known to be fully labelled, so no false alarm can be unlearned: see ped-train adapt")
    effort = min(epochs / EPOCHS, 1)  # a quick run has no use for frames that it would never reach
    with tempfile.TemporaryDirectory() as scratch:
        replay = _simulated(effort * _REPLAY_FRAMES, _REPLAY_SEED + seed, Path(scratch) / "replay")
        adapted = fine_tune(base, _copies(site, effort), replay, seed, Schedule("the networks", epochs, device))
        fresh = _simulated(effort * _GUARD_FRAMES, _GUARD_SEED + seed, Path(scratch) / "guard")
        tests = {"at the site": [_without_guesses(entry.dataset) for entry in held_out]} if held_out else {}
        tests["in simulation"] = [entry.dataset for entry in fresh]
        if any(has_own_guesses(entry.dataset) for entry in held_out):
            say("the detector's own guesses in the held-out frames are not scored")
        return guarded(base, adapted, tests)


def fine_tune(base: Model, site: list[Entry], replay: list[Entry], seed: int, schedule: Schedule) -> Model:
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    # Half of them are damaged, so that the model keeps what it knows of missing readings.
    replay = [replace(copies_of(entry, 1)[0], teaches=False) for entry in replay]
    adapted = _adapt_networks(base, site + replay, replace(schedule, is_adapting=True))
    return _adapt_svms(adapted, at_most(_SVM_FRAMES, site, rng) + at_most(_SVM_FRAMES, replay, rng))


def _simulated(frames: float, seed: int, folder: Path) -> list[Entry]:
    simulate(Recipe(math.ceil(frames), seed, intensity_share=0.3), folder)
    return load_entries([DepthDataset(folder)])


def _copies(site: list[Entry], effort: float) -> list[Entry]:
    copies = min(math.ceil(effort * _SITE_FRAMES / len(site)), _MAX_COPIES)
    entries = []
    for entry in map(_trusting, site):
        weight = _CORRECTED_WEIGHT if entry.dataset.images[0].get("labelled_by") == CORRECTION else 1
        entries += [replace(entry, variant=copy) for copy in range(copies * weight)]
    return entries


def _trusting(entry: Entry) -> Entry:
    """Labels that don't come from the detector teach it, and their makers look as far as it does."""
    frame = entry.dataset.only(0)
    (image,) = frame.images
    frame.people[image["id"]] = [
        label | {"model_labelled": False} if label.get("labelled_by") in _INDEPENDENT else label
        for label in frame.people[image["id"]]
    ]
    return replace(entry, dataset=frame, complete=entry.complete or image.get("labelled_by") in _INDEPENDENT)


def _without_guesses(source: DepthDataset) -> DepthDataset:
    """The detector's own become regions to ignore, which leaves the added people to score."""
    frame = source.only(0)
    (image,) = source.images
    frame.images = [image | {"labelled_by": None}]
    frame.people[image["id"]] = [
        {"bbox": label["bbox"], "iscrowd": 1}
        if label.get("model_labelled") and label.get("labelled_by") not in _INDEPENDENT
        else label
        for label in frame.people[image["id"]]
    ]
    return frame


def _adapt_networks(base: Model, entries: list[Entry], schedule: Schedule) -> Model:
    patches = _prioritised(collect_patches(entries, base.gate, untaught=True), base.verifier)
    screen, verifier = fit_networks([import_network(base.screen), import_network(base.verifier)], patches, schedule)
    refiner = base.refiner
    if refiner:
        close_ups = _prioritised(
            collect_close_ups(entries, base.gate, base.screen, base.verifier, untaught=True), refiner
        )
        (refiner,) = fit_networks([import_network(refiner)], close_ups, replace(schedule, name="the refiner"))
    return replace(base, screen=screen, verifier=verifier, refiner=refiner)


def _prioritised(patches: Arrays, network: Network) -> Arrays:
    """Most patches are far from any doubt, and would take most of the time while teaching nothing."""
    codes = patches["codes"]
    logits = [network(codes[start : start + _BATCH])[:, LOGIT].copy() for start in range(0, len(codes), _BATCH)]
    chances = expit(np.concatenate([np.empty(0), *logits]))
    errors = np.abs(chances - patches["is_person"])
    doubts = np.where(patches["taught"], errors, np.minimum(chances, 1 - chances))
    priority = np.clip(_DOUBT_WEIGHT * doubts, _LEAST_PRIORITY, 1).astype(np.float32)
    # A site has far more people in doubt than things, and they would lift every score.
    priority[patches["taught"] & patches["is_person"]] *= _PEOPLE_WEIGHT
    return patches | {"priority": priority}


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
