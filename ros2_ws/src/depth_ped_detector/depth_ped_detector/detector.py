"""The detector: one frame in, people out."""

from os import PathLike

import numpy as np

from .camera import Intrinsics
from .errors import InputError
from .model import EVIDENCE, Model
from .people import People
from .settings import Settings
from .stages import bodies
from .stages.blindness import blind_reason
from .stages.candidates import Grid, propose
from .stages.cascade import FINE_LENGTH, LOGIT, MAX_ANCHORS, View
from .stages.images import as_grey, as_millimetres, check_intensity
from .stages.network import run_network
from .stages.windows import CODE_CHANNELS, PATCH_BORDER, expand_codes

LOWEST_SCORE = 0.002
# Intensity settles doubts: verifier logits that put a score just under the default threshold.
_DOUBT = (0.6, 2.0)
_HOPELESS = -4.0
_DOUBTFUL_ANCHORS = 24  # keeps a cluttered room from costing much more than a bare one


class Detector:
    """Finds people in depth images. It keeps no state between frames and uses one thread."""

    def __init__(self, model: str | PathLike[str] | Model | None = None, min_score: float = Settings.min_score) -> None:
        if not 0 <= min_score <= 1:
            raise InputError(f"min_score must be from 0 to 1, got {min_score}")
        self.model = model if isinstance(model, Model) else Model.load(model)
        self.min_score = min_score

    def detect(self, depth: np.ndarray, intrinsics: Intrinsics, intensity: np.ndarray | None = None) -> People:
        """`depth` is uint16 millimetres or float metres; `intensity` is grey or BGR on the same pixels."""
        view = View(as_millimetres(depth), intrinsics)
        if intensity is not None:
            check_intensity(intensity, view.depth.shape)
        grid = Grid.thin(view.depth, intrinsics)
        found, evidence = gather_evidence(self.model, view, propose(grid), intensity)
        scores = 0.5 + 0.5 * np.tanh((evidence @ self.model.calibration) / 2)
        best, found = bodies.merge(found, scores, max(self.min_score, LOWEST_SCORE))
        boxes = found[:, :4].copy()
        boxes[:, 2:] -= boxes[:, :2]
        return People(boxes, scores[best], bodies.locate(grid, found), blind_reason(grid))

    def warm_up(self) -> None:
        """Compiles every kernel, or loads it from the cache, so that the first real frame is on time."""
        camera, metres = Intrinsics(64, 64, 32, 32), np.full((64, 64), 2, np.float32)
        self.detect(metres, camera)
        view, anchors = View(as_millimetres(metres), camera), np.array([[32, 32, 2]], np.float32)
        for dtype in (np.uint8, np.uint16):
            view.hog(as_grey(metres.astype(dtype)), anchors)


def gather_evidence(
    model: Model, view: View, anchors: np.ndarray, intensity: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Runs the cascade. For each anchor that survives: its body, and its EVIDENCE."""
    if len(anchors) > MAX_ANCHORS:  # the nearest matter most
        anchors = anchors[np.argsort(anchors[:, 2])[:MAX_ANCHORS]]
    anchors = anchors[view.pass_coarse(anchors, model.gate, _DOUBTFUL_ANCHORS)]
    inputs = expand_codes(view.patches(anchors), CODE_CHANNELS, PATCH_BORDER)
    screened = run_network(model.screen, inputs)[:, LOGIT]
    passed = view.pass_screen(anchors, screened)
    outputs = run_network(model.verifier, inputs[passed])
    plausible = outputs[:, LOGIT] > _HOPELESS
    passed, outputs = passed[plausible], outputs[plausible]
    anchors = anchors[passed]
    hdd = view.hdd(anchors)
    margins = model.depth.margins(hdd, len(anchors))

    evidence = np.zeros((len(anchors), len(EVIDENCE)))
    evidence[:, 0], evidence[:, 1], evidence[:, 2], evidence[:, 4] = outputs[:, LOGIT], screened[passed], margins, 1
    in_doubt = (evidence[:, 0] > _DOUBT[0]) & (evidence[:, 0] < _DOUBT[1])
    if intensity is not None and in_doubt.any():
        support = intensity_support(model, view.hog(as_grey(intensity), anchors[in_doubt]), hdd, in_doubt)
        # Only support beyond chance counts, so a useless image neither hides nor invents anybody.
        evidence[in_doubt, 3] = np.maximum(support - model.chance_support, 0)
    return bodies.draw_boxes(anchors, outputs, view.camera, view.depth.shape), evidence


def intensity_support(model: Model, hog: np.ndarray, hdd: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The HOG half of the fused SVM's margin, for the `hdd` windows that the mask `rows` picks."""
    from_hog = model.fused.products(hog, int(rows.sum()), start=FINE_LENGTH)
    margins = model.fused.products(hdd, len(rows))[rows] + from_hog + model.fused.bias
    return from_hog[np.arange(len(from_hog)), margins.argmax(axis=1)]
