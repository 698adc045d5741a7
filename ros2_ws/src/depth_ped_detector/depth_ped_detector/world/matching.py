"""Pairs measurements with tracks, by their positions on the floor."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..kernels.compiler import kernel
from .measurement import Measurement
from .track import Track

_GATE_M, _WIDEST_GATE_M = 0.55, 1.6
_BODY_SPREAD_M, _PLACE_SPREAD_M = 0.15, 0.35
_HEIGHT_WEIGHT = 0.35  # the centre of what is visible rises when the legs go out of view
_UNREPORTED_COST, _STOPPING_COST, _NO_MATCH = 1.5, 1.0, 12.0


def match(measurements: Sequence[Measurement], tracks: Sequence[Track]) -> dict[int, Track]:
    """By the measurements' indices."""
    if not tracks or not measurements:
        return {}
    positions = np.array([measurement.position for measurement in measurements])
    expected = []  # a track's column, a place, its variance, the spread around it, and a handicap
    for column, track in enumerate(tracks):
        handicap = 0 if track.is_reportable else _UNREPORTED_COST
        expected.append(
            [column, *track.motion.position.tolist(), track.motion.floor_variance, _BODY_SPREAD_M, handicap]
        )
        for place in track.places.open if track.places else ():  # they may have stopped on the way
            expected.append([column, *place.centre.tolist(), 0, _PLACE_SPREAD_M, _STOPPING_COST])
    costs = _costs(positions, np.array(expected), len(tracks))
    rows, columns = linear_sum_assignment(costs)
    pairs = zip(rows.tolist(), columns.tolist(), strict=True)
    return {row: tracks[column] for row, column in pairs if costs[row, column] < _NO_MATCH}


@kernel
def _costs(positions: np.ndarray, expected: np.ndarray, tracks: int) -> np.ndarray:
    """The negative log likelihood: a well-known track wins over a vague one at the same distance."""
    costs = np.full((len(positions), tracks), _NO_MATCH)
    for column, x, y, z, variance, spread, handicap in expected:
        gate, total = min(_GATE_M + 2 * np.sqrt(variance), _WIDEST_GATE_M), variance + spread**2
        for row, position in enumerate(positions):
            square = (position[0] - x) ** 2 + (position[1] - y) ** 2 + (_HEIGHT_WEIGHT * (position[2] - z)) ** 2
            if square < gate**2:
                costs[row, int(column)] = min(costs[row, int(column)], square / (2 * total) + np.log(total) + handicap)
    return costs
