"""Notices depth in counts smaller than a millimetre, which makes people too large and far to be recognised."""

import math
from dataclasses import replace

import numpy as np

from ..geometry.floor import fit_floor
from ..kernels.compiler import kernel
from ..sensing.readings import as_millimetres
from ..sensing.view import View
from .anchors import FAR_M
from .model import Model
from .observations import Observations
from .observing import observe

_USUAL_UNITS = (0.00025, 0.0002, 0.0001)  # metres a count
_SURE = 2.5  # log odds
_NEAREST_M = 0.4  # hardly anything in a true view is nearer
_DISTANT_NEAR_M, _DISTANT_FAR_M = 4.0, 11.0  # most true views are nearer, and are spared a second look
_HIGHEST_MOUNT_M = 4.5
_VERDICT = "so the depth is probably not in millimetres: set depth_unit, such as to 0.00025, 0.0002 or 0.0001"
_SOMEBODY = 1.5  # log odds at which a person shows that the scale is right
_CHECK_S, _MEMORY_S = 0.3, 10.0


class ScaleWatch:
    """For a stream, whose unit doesn't change: one frame that shows the fault speaks for those that follow."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._fault = ""
        self._checked_at = self._found_at = -math.inf

    def fault(self, view: View, observations: Observations) -> str:
        stamp = view.frame.stamp
        if abs(stamp - self._found_at) > _MEMORY_S:
            self._fault = ""
        if observations.best > _SOMEBODY:
            self._fault = ""
        elif not 0 <= stamp - self._checked_at < _CHECK_S:
            self._checked_at = stamp
            if fault := _scale_fault(self._model, view):
                self._fault, self._found_at = fault, stamp
        return self._fault


def _scale_fault(model: Model, view: View) -> str:
    """For a view in which nobody was found. Empty if its distances could be true."""
    nearest, farthest = _span(view.grid.metres)
    if nearest >= FAR_M:
        return f"nothing lies within {FAR_M:g} m, {_VERDICT}"
    if nearest < _DISTANT_NEAR_M and farthest < _DISTANT_FAR_M:
        return ""
    for unit in _USUAL_UNITS:
        if nearest * unit * 1000 < _NEAREST_M:
            break
        frame = replace(view.frame, depth=as_millimetres(view.frame.depth, unit), intensity=None)
        shrunk = View.of(frame, view.upright.roll)
        if observe(model, shrunk).best > _SURE:
            return f"people appear several times too large, {_VERDICT}"
        mount = fit_floor(shrunk.grid.millimetres, shrunk.grid.camera)
        if mount and (height := mount.translation[2] / (1000 * unit)) > _HIGHEST_MOUNT_M:
            return f"the floor appears {height:.0f} m below the camera, {_VERDICT}"
    return ""


@kernel
def _span(metres: np.ndarray) -> tuple[float, float]:
    """The depths, to a quarter of a metre, that leave out the nearest and the farthest 3 % of the readings."""
    counts, readings = np.zeros(161), 0
    for row in range(0, len(metres), 3):
        for value in metres[row]:
            counts[np.uint32(value * 4)] += value > 0
            readings += value > 0
    nearest = farthest = passed = 0.0
    for count in counts:
        passed += count
        nearest += 0.25 * (passed < 0.03 * readings)
        farthest += 0.25 * (passed < 0.97 * readings)
    return nearest, farthest
