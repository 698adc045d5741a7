"""Calls the detector's kernels with every type that a frame can bring, in parts that can compile side by side."""

import numpy as np

from ..geometry.camera import Intrinsics
from ..sensing.blindness import survey
from ..sensing.faults import picture_fault
from ..sensing.frame import Frame
from ..sensing.images import as_grey
from ..sensing.readings import as_millimetres
from ..sensing.regions import FIELDS, merged
from ..sensing.view import View
from . import bodies, cascade, features
from .anchors import strongest
from .framing import Framing, close_ups
from .holes import hole_shares
from .model import Model
from .observations import Observations
from .scale import ScaleWatch

CAMERA = Intrinsics(64, 64, 32, 32)
_ANCHORS = np.array([[32, 32, 2]], np.float32)


def slope() -> np.ndarray:
    """Metres, with a driver's code among them."""
    metres = np.linspace(2, 3, 64 * 64, dtype=np.float32).reshape(64, 64)
    metres[0, 0] = np.inf
    return metres


def _view() -> View:
    return View.of(Frame(np.full((64, 64), 2000, np.uint16), CAMERA))


def descriptors(model: Model) -> None:
    view = _view()
    hdd = features.hdd(view, Framing(_ANCHORS))
    model.depth.margins(hdd)
    for dtype in (np.uint8, np.uint16):
        hog = features.hog(view, as_grey(view.depth.astype(dtype)), Framing(_ANCHORS))
        model.fused.support(hdd, hog, model.chance_support)
    model.gate.margins(features.coarse_hdd(view, _ANCHORS), 1)


def networks(model: Model) -> None:
    """Each rounds its weights at its first call."""
    view = _view()
    cascade.anchors_for(model.gate, view)
    logits, rows = np.zeros(1, np.float32), np.zeros(1, np.intp)
    strongest(_ANCHORS, logits, 0.0, 1.0, 1.0, 1.0)
    model.screen(features.patches(view, _ANCHORS))
    outputs = model.verifier(features.patches(view, _ANCHORS))
    bodies.unexplained(_ANCHORS, rows, rows, outputs, 1.0, 1.0)
    found = bodies.draw_boxes(_ANCHORS, outputs, view)
    if model.refiner:
        model.refiner(features.close_up_patches(view, close_ups(found, CAMERA)))
    bodies.distinct(view.grid, found, logits, 0.5)
    bodies.chances(logits.astype(float))
    hole_shares(view.grid.metres, view.grid.steps, found)
    bodies.locate(view, found)


def sensing(model: Model) -> None:
    view = View.of(Frame.of(slope(), CAMERA))
    survey(view)
    merged(np.empty((0, FIELDS)))
    picture_fault(view)
    as_millimetres(view.depth, unit=0.002)
    ScaleWatch(model).fault(view, Observations.none())


PARTS = (descriptors, networks, sensing)
