"""Fits the depth and fused linear SVMs on the boxes that the networks propose, whose mistakes are hard negatives."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from depth_ped_detector.console import say
from depth_ped_detector.detect import features
from depth_ped_detector.detect.evidence import find_candidates
from depth_ped_detector.detect.features import FINE_LENGTH
from depth_ped_detector.detect.gate import Gate
from depth_ped_detector.detect.model import UNCALIBRATED, Model
from depth_ped_detector.detect.network import Network
from depth_ped_detector.detect.svm import HEADLESS, LYING, UPPER_BODY, VIEWS, WHOLE_BODY, Svm
from depth_ped_detector.errors import InputError
from depth_ped_detector.io.datasets import DepthDataset

from ..devices import Device
from .collection import Arrays, collect, join
from .entries import Entry, at_most
from .examples import BACKGROUND, IGNORED, Example
from .photographs import photographed

_MIN_PEOPLE = 5
_LIT_FRAMES, _DARK_FRAMES = 10_000, 4000  # with intensity, and without
_STIFFNESS = 0.01
_PHOTOGRAPHED_NEGATIVES = 12_000


def without_svms(gate: Gate, screen: Network, verifier: Network, refiner: Network) -> Model:
    zeros = np.zeros(len(VIEWS), np.float32)
    depth, fused = (Svm(np.zeros((halves * FINE_LENGTH, len(VIEWS)), np.float32), zeros) for halves in (1, 2))
    return Model(gate, screen, verifier, refiner, depth, fused, UNCALIBRATED, zeros)


def fit_svms(
    model: Model, entries: Sequence[Entry], pictures: Sequence[DepthDataset], rng: np.random.Generator, device: Device
) -> Model:
    """`pictures` are photographs of people, from which the HOG half learns too."""
    lit = [entry for entry in entries if entry.dataset.has_intensity()]
    dark = [entry for entry in entries if not entry.dataset.has_intensity()]
    windows = collect_windows(model, at_most(_LIT_FRAMES, lit, rng) + at_most(_DARK_FRAMES, dark, rng))
    windows = {name: values[windows["view"] != IGNORED] for name, values in windows.items()}
    people, others = np.count_nonzero(windows["view"] >= 0), np.count_nonzero(windows["view"] < 0)
    if min(people, others) < _MIN_PEOPLE:
        raise InputError(f"too little to train on: {people} people and {others} background windows")
    say(f"Fitting the SVMs on {people} people and {others} other windows")
    model = replace(model, depth=_fit(windows["hdd"], windows["view"], device))
    windows = {name: windows[name][windows["is_lit"]] for name in ("hdd", "hog", "view")}
    if np.count_nonzero(windows["view"] >= 0) < _MIN_PEOPLE:
        say("too few people with intensity: the model will use depth alone")
        return model
    windows = _with_lone_hog(windows, pictures, rng)
    return replace(model, fused=_fit(np.hstack([windows["hdd"], windows["hog"]]), windows["view"], device))


def collect_windows(model: Model, entries: Sequence[Entry]) -> Arrays:
    return collect(entries, partial(_pick, model), "Windows for the SVMs")


def minimise(loss: Callable[[], Tensor], parameters: Sequence[Tensor], steps: int) -> None:
    solver = torch.optim.LBFGS(parameters, max_iter=steps, line_search_fn="strong_wolfe")

    def evaluate() -> Tensor:
        solver.zero_grad()
        (total := loss()).backward()
        return total

    solver.step(evaluate)


def _with_lone_hog(windows: Arrays, pictures: Sequence[DepthDataset], rng: np.random.Generator) -> Arrays:
    """Where depth says nothing, HOG must speak alone; and an image that shows nothing must not speak for anybody."""
    silent = windows["hdd"].mean(0, dtype=np.float32)
    windows["hdd"][rng.random(len(windows["hdd"])) < 0.5] = silent
    blanks = len(windows["hdd"]) // 100
    lone = [{"hog": np.zeros((blanks, FINE_LENGTH), np.float16), "view": np.full(blanks, BACKGROUND)}]
    lone += [photographed(pictures, _PHOTOGRAPHED_NEGATIVES)] if pictures else []
    return join([windows, *(part | {"hdd": np.full_like(part["hog"], silent)} for part in lone)])


def _fit(descriptors: np.ndarray, views: np.ndarray, device: Device) -> Svm:
    """The squared hinge. Each view's people stand against all background, and the two sides weigh the same."""
    values, view = torch.from_numpy(descriptors).to(device.handle).float(), torch.from_numpy(views).to(device.handle)
    values -= (mean := values.mean(0))  # which makes the solver converge in a few passes
    is_own = view[:, None] == torch.arange(len(VIEWS), device=device.handle)
    is_other = (view < 0)[:, None].expand_as(is_own)
    # A view that the data lack gets the SVM of all people.
    is_own |= ~is_other & (is_own.sum(0) < _MIN_PEOPLE)
    shares, signs = is_own / is_own.sum(0) + is_other / is_other.sum(0), torch.where(is_own, 1, -1)
    weights = torch.zeros(values.shape[1], len(VIEWS), device=device.handle, requires_grad=True)
    bias = torch.zeros(len(VIEWS), device=device.handle, requires_grad=True)

    def loss() -> Tensor:
        errors = (1 - signs * (values @ weights + bias)).relu()
        return (shares * errors.square()).sum() + _STIFFNESS * weights.square().sum()

    minimise(loss, [weights, bias], 100)
    return Svm(weights.detach().cpu().numpy(), (bias - mean @ weights).detach().cpu().numpy())


def _pick(model: Model, example: Example) -> Arrays:
    view, grey = example.view, example.grey
    candidates = find_candidates(model, view, example.anchors_for(model.gate))
    owners, overlaps = example.owners_of(candidates.bodies)
    owners[(owners >= 0) & (overlaps < 0.5)] = IGNORED
    hdd = features.hdd(view, candidates.framing, model.gate.hole_mm).astype(np.float16)
    return {
        "hdd": hdd,
        "hog": np.zeros_like(hdd) if grey is None else features.hog(view, grey, candidates.framing).astype(np.float16),
        "is_lit": np.full(len(hdd), grey is not None),
        "view": np.where(owners >= 0, _views(candidates.bodies, example), owners),
        "taught": example.taught(owners),
    }


def _views(bodies: np.ndarray, example: Example) -> np.ndarray:
    camera, (left, top, right, bottom, depth) = example.view.camera, bodies.T
    width, height = (right - left) * depth / camera.fx, (bottom - top) * depth / camera.fy
    is_cut_off = top < 0.03 * example.view.shape[0]
    return np.select([width > 0.8 * height, height > 1.35, is_cut_off], [LYING, WHOLE_BODY, HEADLESS], UPPER_BODY)
