"""Fits a whole detector model, stage by stage."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch

from depth_ped_detector.console import say
from depth_ped_detector.detect.gate import Gate
from depth_ped_detector.detect.model import Model
from depth_ped_detector.errors import InputError
from depth_ped_detector.io.datasets import DepthDataset

from ..devices import Device
from .calibration import calibrate
from .checkpoints import Checkpoint
from .collection import Arrays, join
from .entries import Entry, at_most, copies_of, split_entries
from .gate import fit_gate
from .learning import Schedule, fit_networks
from .networks import REFINER, SCREEN, VERIFIER, build_network
from .patches import collect_close_ups, collect_patches
from .svms import fit_svms, without_svms

EPOCHS = 3.0
_GATE_FRAMES, _HELD_OUT_FRAMES = 30_000, 12_000
_RECORDED_COPIES, _SIMULATED_COPIES = 24, 2  # recorded frames are few, and worth more
_LATER_PACE, _EARLIER_PRIORITY = 0.4, 0.6  # of a further round, and in it of the earlier rounds' patches


@dataclass
class Trainer:
    """Each round adds data sets, and gives a model that goes on from the last. The first round's gate stays."""

    seed: int
    device: Device
    checkpoint: Checkpoint = field(default_factory=Checkpoint)

    def __post_init__(self) -> None:
        torch.manual_seed(self.seed)
        self._rng = np.random.default_rng(self.seed)
        self._networks = [build_network(shape) for shape in (SCREEN, VERIFIER, REFINER)]
        self._gate: Gate | None = None
        self._patches: Arrays = {}
        self._close_ups: Arrays = {}
        self._rounds = 0

    def fit(self, datasets: Sequence[DepthDataset], epochs: float) -> Model:
        """With its networks trained, and no SVMs yet."""
        fitting, held_out = _split(datasets)
        first, second = with_copies(fitting), with_copies(fitting, again=True)
        say(f"{len(first)} frames to fit on, jittered and damaged copies included")
        if self._gate is None:
            held_out = at_most(_HELD_OUT_FRAMES, with_copies(held_out), self._rng)
            frames = at_most(_GATE_FRAMES, first, self._rng)
            self._gate = fit_gate(frames, held_out, self._rng, self.device, self.checkpoint)
        self._rounds += 1

        self._patches = _added(self._patches, collect_patches(first, self._gate))
        schedule = self._schedule("the screen and the verifier", epochs)
        screen, verifier = fit_networks(self._networks[:2], self._patches, schedule)

        # Other copies, since the verifier draws better boxes on those that it has learned from.
        self._close_ups = _added(self._close_ups, collect_close_ups(second, self._gate, screen, verifier))
        schedule = self._schedule("the refiner", epochs)
        (refiner,) = fit_networks(self._networks[2:], self._close_ups, schedule)
        return without_svms(self._gate, screen, verifier, refiner)

    def _schedule(self, name: str, epochs: float) -> Schedule:
        if self._rounds == 1:
            return Schedule(name, epochs, self.device, self.checkpoint)
        return Schedule(f"{name}, round {self._rounds}", epochs, self.device, self.checkpoint, _LATER_PACE)


def finish(
    model: Model, datasets: Sequence[DepthDataset], pictures: Sequence[DepthDataset], seed: int, device: Device
) -> Model:
    """Fits the SVMs on the boxes that the networks draw, and calibrates the scores."""
    rng, (fitting, held_out) = np.random.default_rng(seed), _split(datasets)
    model = fit_svms(model, with_copies(fitting), pictures, rng, device)
    return calibrate(model, at_most(_HELD_OUT_FRAMES, with_copies(held_out), rng))


def _split(datasets: Sequence[DepthDataset]) -> tuple[list[Entry], list[Entry]]:
    fitting, held_out = split_entries(datasets)
    if not held_out:
        raise InputError("too few frames: a tenth of each data set is held out to calibrate on")
    return fitting, held_out


def _added(earlier: Arrays, new: Arrays) -> Arrays:
    if not earlier:
        return new
    return join([earlier | {"priority": earlier["priority"] * np.float32(_EARLIER_PRIORITY)}, new])


def with_copies(entries: list[Entry], again: bool = False) -> list[Entry]:
    counts = (_RECORDED_COPIES if entry.recorded else _SIMULATED_COPIES for entry in entries)
    return [
        copy for entry, count in zip(entries, counts, strict=True) for copy in copies_of(entry, count, again * count)
    ]
