"""Guesses the sensor behind a recorded depth image, so that added people get the same flaws."""

from dataclasses import replace

import numpy as np

from .sensors import Sensor

_MIN_SHADOWS = 20


def matching_sensor(depth: np.ndarray, kind: str, rng: np.random.Generator) -> Sensor:
    rows = depth[::4]
    sensor = Sensor.random(_kind(rows) if kind == "auto" else kind, rng)
    # Placement has settled the range, and a person who is mostly holes would teach little.
    sensor = replace(sensor, near=0.0, far=30.0, dropout=0.6 * sensor.dropout)
    return replace(sensor, baseline=abs(sensor.baseline) * _shadow_side(rows))


def _kind(depth: np.ndarray) -> str:
    """Triangulating cameras report depth in steps that grow with its square."""
    values = np.flatnonzero(np.bincount(depth.ravel(), minlength=5000)[1500:5000]) + 1500
    if len(values) < 10:
        return "structured_light"
    steps = np.diff(values)
    if np.median(steps) <= 1:
        return "tof"
    return "structured_light" if np.median(steps / values[1:] ** 2) > 1.8e-6 else "active_stereo"


def _shadow_side(depth: np.ndarray) -> float:
    """1 where holes lie to the right of near things, -1 to their left, and next to 0 with no shadows."""
    rows, columns = np.nonzero(depth)
    holes = np.flatnonzero((np.diff(columns) > 1) & (np.diff(rows) == 0))
    jumps = depth[rows[holes + 1], columns[holes + 1]].astype(int) - depth[rows[holes], columns[holes]]
    vote = int(np.sign(jumps[np.abs(jumps) > 200]).sum())
    return float(np.sign(vote)) if abs(vote) >= _MIN_SHADOWS else 1e-3
