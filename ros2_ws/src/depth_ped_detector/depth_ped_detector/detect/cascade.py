"""Which anchors go on from each stage to the next. The work follows the number of people, not the clutter."""

import numpy as np

from ..sensing.view import View
from . import bodies, features
from .anchors import DEPTH, strongest
from .gate import Gate
from .network import BATCH, LOGIT, Network

# How many anchors may enter each stage. They bound the time of the worst frame.
MAX_GATED, MAX_SCREENED, MAX_VERIFIED = 512, 160, 56
_GATE_BATCH = 64  # its descriptors fit in the processor's cache
_FIRST_SCREENED, _SCREEN_BATCH = 24, 16
_GATE_SPACING_M, _SCREEN_SPACING_M = 0.12, 0.3
_CLEAR_GATE_MARGIN, _SCREEN_FLOOR, _PROMISING = 2.0, -2.3, 2.0  # logits


def pass_gate(gate: Gate, view: View, anchors: np.ndarray) -> tuple[np.ndarray, int]:
    """Indices of the anchors that are worth a closer look, best first, and how many of them clearly are."""
    if len(anchors) > MAX_GATED:  # the nearest matter most
        nearest = np.argsort(anchors[:, DEPTH])[:MAX_GATED]
        rows, clear = pass_gate(gate, view, anchors[nearest])
        return nearest[rows], clear
    margins = np.empty(len(anchors), np.float32)
    for start in range(0, len(anchors), _GATE_BATCH):
        batch = anchors[start : start + _GATE_BATCH]
        margins[start : start + _GATE_BATCH] = gate.margins(features.coarse_hdd(view, batch), len(batch))
    rows = strongest(anchors, margins, 0.0, view.camera.fx, view.camera.fy, _GATE_SPACING_M, MAX_SCREENED)
    return rows, int(np.count_nonzero(margins[rows] > _CLEAR_GATE_MARGIN))


def screen(network: Network, view: View, anchors: np.ndarray, clear: int) -> tuple[np.ndarray, np.ndarray]:
    """The patches and logits of the first anchors. It goes on down the list for as long as it meets people."""
    patches, logits, start, end = [], [], 0, max(clear, _FIRST_SCREENED)
    while True:
        patches.append(features.patches(view, anchors[start:end]))
        logits.append(network(patches[-1])[:, LOGIT])
        if end >= len(anchors) or logits[-1][-_SCREEN_BATCH:].max() < _PROMISING:
            return np.concatenate(patches), np.concatenate(logits)
        start, end = end, end + _SCREEN_BATCH


def verify(
    network: Network, view: View, anchors: np.ndarray, patches: np.ndarray, logits: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Indices of screened anchors, and their outputs. Anchors on a person who is already certain are skipped."""
    fx, fy = view.camera.fx, view.camera.fy
    waiting = strongest(anchors, logits, _SCREEN_FLOOR, fx, fy, _SCREEN_SPACING_M, MAX_SCREENED)
    rows, outputs = [], []
    for _ in range(MAX_VERIFIED // BATCH):
        rows.append(waiting[:BATCH])
        outputs.append(network(patches[rows[-1]]))
        waiting = bodies.unexplained(anchors, waiting[BATCH:], rows[-1], outputs[-1], fx, fy)
        if not len(waiting):
            break
    return np.concatenate(rows), np.concatenate(outputs)
