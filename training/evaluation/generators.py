"""Judges a generator: whether a detector finds its people, how like real ones they are, and how varied."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch

from depth_ped_detector.console import progress
from depth_ped_detector.errors import InputError
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.pictures import write_image
from psgan_augmentor.finding.pictures import PictureFinder
from psgan_augmentor.painting.painter import Paints
from psgan_augmentor.pretrained import as_imagenet, load_pretrained

from ..devices import Device
from ..outputs import check_pictures, check_results
from .matching import corners, overlaps
from .paintings import SHEET_WIDTH, Portrait, contact_sheet, empty_pictures, painted_portrait, real_portraits, staged

FOUND_SCORE = 0.5
_SCORES, _SHEET = "scores.json", "sheet.jpg"
_SAME_SPOT_SCENES, _SAME_SPOT_DRAWS = 8, 12

Judge = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


def check_folder(folder: Path) -> None:
    check_results(folder / _SCORES, "evaluation of a generator", lambda saved: {"kid", "real_found"} <= saved.keys())
    check_pictures(folder / _SCORES, {_SHEET: SHEET_WIDTH})


def open_judge(name: str) -> Judge:
    if not name.endswith(".onnx"):
        return PictureFinder(name).find
    from .peers import FastestDet

    detect = FastestDet(Path(name))
    return lambda picture: ((people := detect(picture)).boxes, people.scores)


def kernel_distance(first: np.ndarray, second: np.ndarray) -> float:
    """KID: the unbiased squared MMD under a cubic kernel."""

    def mean_kernel(a: np.ndarray, b: np.ndarray) -> float:
        kernel = (a.astype(float) @ b.T / a.shape[1] + 1) ** 3
        return float((kernel.sum() - kernel.trace()) / (kernel.size - len(a)) if a is b else kernel.mean())

    return mean_kernel(first, first) + mean_kernel(second, second) - 2 * mean_kernel(first, second)


def colour_spread(portraits: Sequence[Portrait]) -> float:
    """How far the colours of chests and hips lie from their mean, in CIELAB units."""
    people = [cv2.cvtColor(p.close_up(20, 40) / np.float32(255), cv2.COLOR_BGR2Lab) for p in portraits]
    colours = np.array(
        [[person[rows, 8:12].mean((0, 1)) for rows in (slice(10, 16), slice(21, 25))] for person in people]
    )
    return float(np.sqrt(colours.var(0, ddof=1).sum(1).mean()))


class Jury:
    """Measures the real people once, and then any number of generators on the same scenes."""

    def __init__(
        self, real: Sequence[DepthDataset], backgrounds: DepthDataset, judge: str, features: str, count: int, seed: int
    ) -> None:
        self._backgrounds, self._empty, self._seed = backgrounds, empty_pictures(backgrounds), seed
        self._real = real_portraits(real, count, np.random.default_rng(seed))
        if len(self._real) < 2:
            raise InputError("it takes at least two whole real people to compare with")
        self._judge, self._device = open_judge(judge), Device.named().handle
        self._network = load_pretrained("AutoModel", features).to(self._device)
        self._real_found, self._real_features = self._found(self._real), self._features(self._real)

    def score(self, painter: Paints, folder: Path) -> dict[str, float]:
        """Also writes scores.json, and sheet.jpg with people picked at random."""
        painted = [self._paint(painter, scene, 0) for scene in progress(range(len(self._real)), "Painting")]
        scenes = np.linspace(0, len(painted) - 1, _SAME_SPOT_SCENES).astype(int)
        spreads = [colour_spread([self._paint(painter, s, draw) for draw in range(_SAME_SPOT_DRAWS)]) for s in scenes]
        scores = {
            "people": len(painted),
            "found": self._found(painted),
            "real_found": self._real_found,
            "kid": kernel_distance(self._features(painted), self._real_features),
            "colour_spread_at_one_spot": float(np.mean(spreads)),
            "real_colour_spread": colour_spread(self._real),
        }
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _SCORES).write_text(json.dumps(scores, indent=1))
        order = np.random.default_rng(self._seed).permutation(len(painted))
        write_image(folder / _SHEET, contact_sheet([painted[index] for index in order]))
        return scores

    def _paint(self, painter: Paints, scene: int, draw: int) -> Portrait:
        rng = np.random.default_rng([self._seed, scene])
        background = self._backgrounds.picture(int(rng.choice(self._empty)))
        picture, person = staged(background, self._real[scene].height, rng)
        return painted_portrait(painter, picture, person, np.random.default_rng([self._seed, scene, draw + 1]))

    def _found(self, portraits: Sequence[Portrait]) -> float:
        found = 0
        for portrait in progress(portraits, "Judging"):
            boxes, scores = self._judge(portrait.view)
            found += bool((overlaps(corners(boxes[scores >= FOUND_SCORE]), corners(portrait.box)) >= 0.5).any())
        return found / len(portraits)

    def _features(self, portraits: Sequence[Portrait]) -> np.ndarray:
        batch = as_imagenet([portrait.close_up(84, 168) for portrait in portraits])
        with torch.inference_mode():
            parts = [self._network(part.to(self._device)).pooler_output.flatten(1) for part in batch.split(32)]
        return torch.cat(parts).cpu().numpy()
