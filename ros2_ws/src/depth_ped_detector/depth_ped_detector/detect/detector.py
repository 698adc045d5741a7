"""The detector: one frame in, people out."""

from os import PathLike

import numpy as np

from ..errors import InputError
from ..geometry.camera import Intrinsics
from ..sensing.blindness import blind_reason
from ..sensing.images import as_grey, as_millimetres, check_intensity
from ..settings import Settings
from . import bodies, cascade
from .anchors import propose
from .features import View
from .model import EVIDENCE, Model
from .network import LOGIT
from .people import People

LOWEST_SCORE = 0.002
# Intensity settles doubts: verifier logits that put a score just under the default threshold.
_DOUBT = (0.6, 2.0)
_UNLIKELY, _UNLIKELY_MARGIN = -1.5, -0.5  # the SVMs can't rescue a lower logit, which gets their usual answer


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
        found, evidence = gather_evidence(self.model, view, propose(view.grid), intensity)
        floor = max(self.min_score, LOWEST_SCORE)
        return People(
            *bodies.report(view.grid, found, evidence, self.model.calibration, floor), blind_reason(view.grid)
        )

    def warm_up(self) -> None:
        """Compiles every kernel, or loads it from the cache, so that the first real frame is on time."""
        camera, metres = Intrinsics(64, 64, 32, 32), np.full((64, 64), 2, np.float32)
        self.detect(metres, camera)
        view, anchors = View(as_millimetres(metres), camera), np.array([[32, 32, 2]], np.float32)
        self.model.gate.margins(view.coarse_hdd(anchors), 1)
        self.model.depth.margins(view.hdd(anchors))
        for dtype in (np.uint8, np.uint16):
            view.hog(as_grey(metres.astype(dtype)), anchors)


def gather_evidence(
    model: Model, view: View, anchors: np.ndarray, intensity: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Runs the cascade. For each person that it suspects: a body, and its EVIDENCE."""
    rows, clear = cascade.pass_gate(model.gate, view, anchors)
    anchors = anchors[rows]
    patches, screened = cascade.screen(model.screen, view, anchors, clear)
    passed, outputs = cascade.verify(model.verifier, view, anchors, patches, screened)
    best, found = bodies.distinct(anchors[passed], outputs, view.camera, view.depth.shape)
    passed, logits = passed[best], outputs[best, LOGIT]
    evidence = np.zeros((len(found), len(EVIDENCE)))
    evidence[:, 0], evidence[:, 1], evidence[:, 2], evidence[:, 4] = logits, screened[passed], _UNLIKELY_MARGIN, 1

    # The logits fall, so each band is a run of rows.
    likely, doubtful, sure = (sum(logit > bound for logit in logits.tolist()) for bound in (_UNLIKELY, *_DOUBT))
    if likely:
        anchors = anchors[passed[:likely]]
        evidence[:likely, 2] = model.depth.margins(hdd := view.hdd(anchors))
        if intensity is not None and doubtful > sure:
            support = model.fused.second_half(hdd[sure:doubtful], view.hog(as_grey(intensity), anchors[sure:doubtful]))
            # Only support beyond chance counts, so a useless image neither hides nor invents anybody.
            evidence[sure:doubtful, 3] = np.maximum(support - model.chance_support, 0)
    return found, evidence
