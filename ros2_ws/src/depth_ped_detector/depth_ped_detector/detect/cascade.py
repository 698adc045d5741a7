"""Which anchors go on from each stage to the next. The work follows the number of people, not the clutter."""

from dataclasses import dataclass

import numpy as np

from ..sensing.view import View
from . import bodies, features, framing
from .anchors import DEPTH, propose, strongest
from .gate import Gate
from .holes import propose_in_holes
from .network import EDGES, LOGIT, Network

# How many anchors may enter each stage. They bound the time of the worst frame.
MAX_GATED, MAX_SCREENED, MAX_VERIFIED, MAX_REFINED = 512, 160, 56, 24
BATCH = 4
_CROWD = 8  # bodies
_GATE_BATCH = 64  # its descriptors fit in the processor's cache
_FIRST_SCREENED, _SCREEN_BATCH = 24, 16
_GATE_SPACING_M, _SCREEN_SPACING_M = 0.12, 0.3
_CLEAR_GATE_MARGIN, _SCREEN_FLOOR, _PROMISING = 2.0, -1.5, 2.0  # logits
BEYOND_DOUBT = 4.0  # a verifier's logit that the refiner would hardly ever overturn


@dataclass(frozen=True, eq=False)
class Verified:
    """Parallel arrays, one row for each anchor that the verifier has judged."""

    anchors: np.ndarray
    bodies: np.ndarray  # as `bodies.draw_boxes` gives them
    screen_logits: np.ndarray
    logits: np.ndarray
    left_out: np.ndarray  # other anchors, which could be people, and for which a stage had no room


def anchors_for(gate: Gate, view: View) -> np.ndarray:
    anchors = propose(view.grid)
    return np.concatenate([anchors, propose_in_holes(view.grid)]) if gate.sees_holes else anchors


def run(gate: Gate, screen: Network, verifier: Network, view: View, anchors: np.ndarray) -> Verified:
    ungated = anchors[:0]
    if len(anchors) > MAX_GATED:  # the nearest matter most
        anchors, ungated = np.split(anchors[np.argsort(anchors[:, DEPTH])], [MAX_GATED])
    rows, clear = pass_gate(gate, view, anchors)
    anchors = anchors[rows]
    patches, screened, unscreened = _screen(screen, view, anchors, clear)
    rows, outputs, unverified = _verify(verifier, view, anchors, patches, screened)
    passed = anchors[rows]
    found = bodies.draw_boxes(passed, outputs, view.camera, view.shape)
    return Verified(passed, found, screened[rows], outputs[:, LOGIT], np.concatenate([ungated, unscreened, unverified]))


def pass_gate(gate: Gate, view: View, anchors: np.ndarray) -> tuple[np.ndarray, int]:
    """Indices of the anchors that are worth a closer look, best first, and how many of them clearly are."""
    margins = np.empty(len(anchors), np.float32)
    for start in range(0, len(anchors), _GATE_BATCH):
        batch = anchors[start : start + _GATE_BATCH]
        margins[start : start + _GATE_BATCH] = gate.margins(features.coarse_hdd(view, batch, gate.hole_mm), len(batch))
    rows = strongest(anchors, margins, 0.0, view.camera.fx, view.camera.fy, _GATE_SPACING_M, MAX_GATED)
    return rows, int(np.count_nonzero(margins[rows] > _CLEAR_GATE_MARGIN))


def _screen(network: Network, view: View, anchors: np.ndarray, clear: int) -> tuple[np.ndarray, ...]:
    """The patches and logits of the first anchors, and the anchors that the limit left out.

    It goes on down the list for as long as it meets people.
    """
    patches, logits, start, end = [], [], 0, min(max(clear, _FIRST_SCREENED), MAX_SCREENED)
    while True:
        patches.append(features.patches(view, anchors[start:end]))
        logits.append(network(patches[-1])[:, LOGIT])
        is_done = end >= len(anchors) or logits[-1][-_SCREEN_BATCH:].max() < _PROMISING
        if is_done or end >= MAX_SCREENED:
            return np.concatenate(patches), np.concatenate(logits), anchors[:0] if is_done else anchors[end:]
        start, end = end, end + _SCREEN_BATCH


def _verify(
    network: Network, view: View, anchors: np.ndarray, patches: np.ndarray, logits: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Indices of screened anchors, their outputs, and the likely anchors that the limit left out.

    Anchors on a person who is already certain are skipped.
    """
    fx, fy = view.camera.fx, view.camera.fy
    waiting = strongest(anchors, logits, _SCREEN_FLOOR, fx, fy, _SCREEN_SPACING_M, MAX_GATED)
    rows, outputs = [], []
    for _ in range(MAX_VERIFIED // BATCH):
        rows.append(waiting[:BATCH])
        outputs.append(network(patches[rows[-1]]))
        waiting = bodies.unexplained(anchors, waiting[BATCH:], rows[-1], outputs[-1], fx, fy)
        if not len(waiting):
            break
    return np.concatenate(rows), np.concatenate(outputs), anchors[waiting[logits[waiting] > 0]]


def refine(network: Network, view: View, found: np.ndarray, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A second look at the bodies, which come in falling order. Those beyond doubt keep their verdict.

    In a crowd, they keep their box too.
    """
    sure = int(np.count_nonzero(logits > BEYOND_DOUBT)) if len(found) > _CROWD else 0
    if sure == len(found):
        return found, logits
    chosen = slice(sure, sure + MAX_REFINED)
    close_ups = framing.close_ups(found[chosen], view.camera)
    outputs = network(features.close_up_patches(view, close_ups))
    assert close_ups.stretches is not None
    outputs[:, EDGES] *= close_ups.stretches[:, (0, 1, 0, 1)]
    found, logits = found.copy(), logits.copy()
    found[chosen] = bodies.draw_boxes(close_ups.anchors, outputs, view.camera, view.shape)
    logits[chosen] = np.where(logits[chosen] > BEYOND_DOUBT, logits[chosen], outputs[:, LOGIT])
    return found, logits
