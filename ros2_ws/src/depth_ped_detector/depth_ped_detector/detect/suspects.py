"""For labelling: whatever could be a person that the detector missed."""

import numpy as np

from ..sensing.frame import Frame
from ..sensing.view import View
from . import bodies, features
from .cascade import MAX_SCREENED, anchors_for, pass_gate
from .model import Model
from .network import LOGIT
from .people import People

_SMALLEST_M, _LARGEST_M = (0.3, 0.9), (1.1, 2.2)  # a person-sized box's shorter and longer side
_DOUBTFUL = 0.001  # lower scores cover no more of the missed people in simulation
_ABOVE_ALL = 2.0  # a score


def suspects(model: Model, frame: Frame, people: People) -> tuple[np.ndarray, np.ndarray]:
    """Boxes and scores of the person-sized things that pass the gate, apart from the `people` who were found."""
    view = View.of(frame)
    anchors = anchors_for(model.gate, view)
    anchors = anchors[pass_gate(model.gate, view, anchors)[0][:MAX_SCREENED]]
    outputs = model.verifier(features.patches(view, anchors))
    found = bodies.draw_boxes(anchors, outputs, view)
    sizes = np.sort((found[:, 2:4] - found[:, :2]) * found[:, 4:] / (view.camera.fx, view.camera.fy), axis=1)
    scores = bodies.chances(outputs[:, LOGIT].astype(float).clip(-30, 30))
    rows = ((sizes >= _SMALLEST_M) & (sizes <= _LARGEST_M)).all(1) | (scores > _DOUBTFUL)
    found, scores = found[rows], scores[rows]

    # The known people rank first, and so absorb their own candidates.
    corners = np.hstack([people.boxes[:, :2], people.boxes[:, :2] + people.boxes[:, 2:]])
    known = np.column_stack([corners, surface_depths(people.positions)])
    ranks = np.concatenate([np.full(len(known), _ABOVE_ALL), scores])
    found = np.vstack([known, found])
    rows, merged = bodies.merge(found, ranks, 0.0, view.grid.metres, view.grid.steps)
    merged, rows = merged[rows >= len(known)], rows[rows >= len(known)]
    return np.hstack([merged[:, :2], merged[:, 2:4] - merged[:, :2]]), ranks[rows]


def surface_depths(positions: np.ndarray) -> np.ndarray:
    """The depth that a camera measures on people whose centres are here."""
    return np.asarray(positions[:, 2] - bodies.HALF_THICKNESS_M)
