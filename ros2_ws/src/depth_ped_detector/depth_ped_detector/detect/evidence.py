"""Runs the cascade on a view, and gathers what each stage thinks of each person that it suspects."""

from dataclasses import dataclass

import numpy as np

from ..sensing.view import View
from . import bodies, cascade, features
from .framing import Framing, portraits
from .holes import hole_shares
from .model import EVIDENCE, Model

REFINER, VERIFIER, SCREEN, DEPTH_SVM, INTENSITY, INTENSITY_IN_HOLES, CONSTANT = range(len(EVIDENCE))
# The least chances that are followed up. Lower ones cost time, and add no recall up to 0.3 false alarms a frame.
WORTH_REFINING, _WORTH_SCORING = 0.08, 0.04


@dataclass(frozen=True, eq=False)
class Candidates:
    """Parallel arrays, one row for each body that the networks propose."""

    bodies: np.ndarray
    framing: Framing  # of the SVMs' windows
    hole_shares: np.ndarray
    evidence: np.ndarray  # a column for each of the model's EVIDENCE
    left_out: np.ndarray  # anchors for which the cascade had no room


def find_candidates(model: Model, view: View, anchors: np.ndarray) -> Candidates:
    """With the networks' evidence alone."""
    verified = cascade.run(model.gate, model.screen, model.verifier, view, anchors)
    floor = WORTH_REFINING if model.refiner else _WORTH_SCORING
    rows, found = bodies.distinct(view.grid, verified.bodies, verified.logits, floor)
    verdicts = verified.logits[rows]
    if model.refiner:
        cascade.refine(model.refiner, view, found, verdicts)
        kept, found = bodies.distinct(view.grid, found, verdicts, _WORTH_SCORING)
        rows, verdicts = rows[kept], verdicts[kept]
    evidence = np.zeros((len(found), len(EVIDENCE)))
    evidence[:, REFINER] = verdicts
    evidence[:, VERIFIER] = verified.logits[rows]
    evidence[:, SCREEN] = verified.screen_logits[rows]
    evidence[:, CONSTANT] = 1
    # Only a refiner's boxes are exact enough to fit a window to.
    framing = portraits(found, view.camera) if model.refiner else Framing(verified.anchors[rows])
    shares = hole_shares(view.grid.metres, view.grid.steps, found)
    return Candidates(found, framing, shares, evidence, verified.left_out)


def gather_evidence(model: Model, view: View, anchors: np.ndarray) -> Candidates:
    candidates = find_candidates(model, view, anchors)
    if not len(evidence := candidates.evidence):
        return candidates
    hdd = features.hdd(view, candidates.framing, model.gate.hole_mm)
    evidence[:, DEPTH_SVM] = model.depth.margins(hdd)
    if view.frame.intensity is not None:
        hog = features.hog(view, view.grey(), candidates.framing)
        # Only support beyond chance counts, so a useless image neither hides nor invents anybody.
        evidence[:, INTENSITY] = model.fused.support(hdd, hog, model.chance_support)
        evidence[:, INTENSITY_IN_HOLES] = evidence[:, INTENSITY] * candidates.hole_shares
    return candidates
