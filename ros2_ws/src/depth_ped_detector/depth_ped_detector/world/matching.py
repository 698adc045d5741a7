"""Pairs measurements with tracks, by their positions on the floor."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from .track import Measurement, Track

_GATE_M, _WIDEST_GATE_M = 0.55, 1.6
_BODY_SPREAD_M, _PLACE_SPREAD_M = 0.15, 0.35
_HEIGHT_WEIGHT = np.array([1, 1, 0.35])  # the centre of what is visible rises when the legs go out of view
_UNREPORTED_COST, _NO_MATCH = 1.5, 12.0


def match(measurements: Sequence[Measurement], tracks: Sequence[Track]) -> dict[int, Track]:
    """By the measurements' indices."""
    if not tracks or not measurements:
        return {}
    positions = np.array([measurement.position for measurement in measurements])
    variances = np.array([track.motion.position_covariance[:2, :2].trace() / 2 for track in tracks])
    costs = _costs(positions, np.array([track.motion.position for track in tracks]), variances)
    for column, track in enumerate(tracks):
        if track.places and track.places.open:  # they may have stopped on the way
            centres = np.array([place.centre for place in track.places.open])
            on_the_way = _costs(positions, centres, np.zeros(len(centres)), _PLACE_SPREAD_M).min(1) + 1
            costs[:, column] = np.minimum(costs[:, column], on_the_way)
        if not track.is_reportable:
            costs[:, column] += _UNREPORTED_COST
    rows, columns = linear_sum_assignment(np.minimum(costs, _NO_MATCH))
    pairs = zip(rows.tolist(), columns.tolist(), strict=True)
    return {row: tracks[column] for row, column in pairs if costs[row, column] < _NO_MATCH}


def _costs(
    positions: np.ndarray, expected: np.ndarray, variances: np.ndarray, spread: float = _BODY_SPREAD_M
) -> np.ndarray:
    """The negative log likelihood: a well-known track wins over a vague one at the same distance."""
    squares = (((positions[:, None] - expected) * _HEIGHT_WEIGHT) ** 2).sum(axis=2)
    gates = np.minimum(_GATE_M + 2 * np.sqrt(variances), _WIDEST_GATE_M)
    spreads = variances + spread**2
    return np.where(squares < gates**2, squares / (2 * spreads) + np.log(spreads), _NO_MATCH)
