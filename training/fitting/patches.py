"""The networks' training samples: patches at anchors, and close-ups of the boxes that are drawn from them."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from depth_ped_detector.detect import cascade, features
from depth_ped_detector.detect.anchors import DEPTH
from depth_ped_detector.detect.framing import close_ups
from depth_ped_detector.detect.gate import Gate
from depth_ped_detector.detect.network import Network

from .collection import Arrays, collect
from .entries import Entry
from .examples import BACKGROUND, Example

_BEST_GATED, _OTHERS_GATED = 14, 10  # of a frame's anchors
_LOWEST_LOGIT = -5.0  # of the verifier, for a close-up


def collect_patches(entries: Sequence[Entry], gate: Gate, untaught: bool = False) -> Arrays:
    """With `untaught`, also those that are neither person nor background."""
    return collect(entries, partial(_pick_patches, gate, untaught), "Patches for the screen and the verifier")


def collect_close_ups(
    entries: Sequence[Entry], gate: Gate, screen: Network, verifier: Network, untaught: bool = False
) -> Arrays:
    return collect(entries, partial(_pick_close_ups, gate, screen, verifier, untaught), "Close-ups for the refiner")


def _pick_patches(gate: Gate, untaught: bool, example: Example) -> Arrays:
    gated = example.gated(gate)
    others = example.rng.permutation(gated[_BEST_GATED:])[:_OTHERS_GATED]
    on_top = np.flatnonzero(example.on_top[: len(example.anchors_for(gate))])
    rows = np.unique(np.concatenate([gated[:_BEST_GATED], others, on_top]))
    rows = rows if untaught else rows[example.owners[rows] >= BACKGROUND]
    anchors = example.anchors[rows]
    samples = _targets(example, anchors, example.owners[rows])
    return samples | {"codes": features.patches(example.view, anchors), "is_key": example.on_top[rows]}


def _pick_close_ups(gate: Gate, screen: Network, verifier: Network, untaught: bool, example: Example) -> Arrays:
    view = example.view
    verified = cascade.run(gate, screen, verifier, view, example.anchors_for(gate))
    owners, _ = example.owners_of(verified.bodies)
    kept = (verified.logits > _LOWEST_LOGIT) & (untaught | (owners >= BACKGROUND))
    framing = close_ups(verified.bodies[kept], view.camera)
    assert framing.stretches is not None
    samples = _targets(example, framing.anchors, owners[kept])
    samples["edges"] /= np.tile(framing.stretches, 2)
    is_key = verified.logits[kept] < cascade.BEYOND_DOUBT
    return samples | {"codes": features.close_up_patches(view, framing), "is_key": is_key}


def _targets(example: Example, anchors: np.ndarray, owners: np.ndarray) -> Arrays:
    camera, (height, width) = example.view.camera, example.view.shape
    rows = owners.clip(BACKGROUND)  # which is -1, and so picks the row of zeros
    boxes, distances = np.vstack([example.boxes, np.zeros(4)])[rows], np.append(example.distances, 0)[rows]
    edges = (boxes - np.tile(anchors[:, :2], 2)) * anchors[:, DEPTH, None] / np.tile((camera.fx, camera.fy), 2)
    return {
        "is_person": owners >= 0,
        "taught": example.taught(owners),
        "edges": edges.astype(np.float32),
        "cut_off": np.abs(boxes - (0, 0, width, height)) < 1.5,
        "body_depth": (distances - anchors[:, DEPTH]).astype(np.float32),
        "priority": np.ones(len(anchors), np.float32),
    }
