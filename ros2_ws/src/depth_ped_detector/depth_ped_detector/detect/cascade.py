"""Which anchors go on from each stage to the next. The work follows the number of people, not the clutter."""

from dataclasses import dataclass

import numpy as np

from ..sensing.view import View
from . import bodies, features, framing
from .anchors import DEPTH, propose, strongest
from .few import count_above, joined
from .gate import Gate
from .holes import propose_in_holes
from .network import LOGIT, Network

# How many anchors may enter each stage. They bound the time of the worst frame.
MAX_GATED, MAX_SCREENED, MAX_VERIFIED, MAX_REFINED = 512, 160, 56, 24
_CROWD = 8  # bodies
_GATE_BATCH = 96  # its descriptors fit in the processor's cache
_FIRST_SCREENED, _SCREEN_BATCH, _VERIFIER_BATCH = 24, 16, 4
_GATE_SPACING_M, _SCREEN_SPACING_M = 0.12, 0.3
_CLEAR_GATE_MARGIN, _SCREEN_FLOOR, _PROMISING = 2.0, -1.7, 2.0  # logits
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
    return joined([anchors, propose_in_holes(view.grid)]) if gate.sees_holes else anchors


def run(gate: Gate, screen: Network, verifier: Network, view: View, anchors: np.ndarray) -> Verified:
    ungated = anchors[:0]
    if len(anchors) > MAX_GATED:  # the nearest matter most
        anchors, ungated = np.split(anchors[np.argsort(anchors[:, DEPTH])], [MAX_GATED])
    rows, clear = pass_gate(gate, view, anchors)
    anchors = anchors.take(rows, 0)
    patches, screened, unscreened = _screen(screen, view, anchors, clear)
    rows, outputs, unverified = _verify(verifier, view, anchors, patches, screened)
    passed = anchors.take(rows, 0)
    found = bodies.draw_boxes(passed, outputs, view)
    return Verified(passed, found, screened[rows], _logits(outputs), joined([ungated, unscreened, unverified]))


def pass_gate(gate: Gate, view: View, anchors: np.ndarray) -> tuple[np.ndarray, int]:
    """Indices of the anchors that are worth a closer look, best first, and how many of them clearly are."""
    batches = (anchors[start : start + _GATE_BATCH] for start in range(0, max(len(anchors), 1), _GATE_BATCH))
    margins = joined([gate.margins(features.coarse_hdd(view, batch, gate.hole_mm), len(batch)) for batch in batches])
    rows = strongest(anchors, margins, 0.0, view.camera.fx, view.camera.fy, _GATE_SPACING_M)
    return rows, count_above(margins[rows], _CLEAR_GATE_MARGIN)


def _screen(network: Network, view: View, anchors: np.ndarray, clear: int) -> tuple[np.ndarray, ...]:
    """The patches and logits of the first anchors, and the anchors that the limit left out.

    It goes on down the list for as long as it meets people.
    """
    patches, logits, start, end = [], [], 0, min(max(clear, _FIRST_SCREENED), MAX_SCREENED)
    while True:
        patches.append(features.patches(view, anchors[start:end]))
        logits.append(_logits(network(patches[-1])))
        is_done = end >= len(anchors) or not count_above(logits[-1][-_SCREEN_BATCH:], _PROMISING)
        if is_done or end >= MAX_SCREENED:
            return joined(patches), joined(logits), anchors[:0] if is_done else anchors[end:]
        start, end = end, end + _SCREEN_BATCH


def _verify(
    network: Network, view: View, anchors: np.ndarray, patches: np.ndarray, logits: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Indices of screened anchors, their outputs, and the likely anchors that the limit left out.

    Anchors on a person who is already certain are skipped.
    """
    fx, fy = view.camera.fx, view.camera.fy
    waiting = strongest(anchors, logits, _SCREEN_FLOOR, fx, fy, _SCREEN_SPACING_M)
    rows, outputs = [], []
    for _ in range(MAX_VERIFIED // _VERIFIER_BATCH):
        rows.append(waiting[:_VERIFIER_BATCH])
        outputs.append(network(patches.take(rows[-1], 0)))
        waiting = bodies.unexplained(anchors, waiting[_VERIFIER_BATCH:], rows[-1], outputs[-1], fx, fy)
        if not len(waiting):
            return joined(rows), joined(outputs), anchors[:0]
    return joined(rows), joined(outputs), anchors[waiting[logits[waiting] > 0]]


def refine(network: Network, view: View, found: np.ndarray, logits: np.ndarray) -> None:
    """Mends bodies, which come in falling order, and their logits by a second look.

    Those beyond doubt keep their verdict. In a crowd, they keep their box too.
    """
    sure = count_above(logits, BEYOND_DOUBT)
    first = sure if len(found) > _CROWD else 0
    chosen = slice(first, first + MAX_REFINED)
    if first == len(found):
        return
    close_ups = framing.close_ups(found[chosen], view.camera)
    outputs = network(features.close_up_patches(view, close_ups))
    found[chosen] = bodies.draw_boxes(close_ups.anchors, outputs, view, close_ups.stretches)
    logits[sure : chosen.stop] = outputs[sure - first :, LOGIT]


def _logits(outputs: np.ndarray) -> np.ndarray:
    return outputs[:, LOGIT].copy()  # kernels compile again for an array with gaps
