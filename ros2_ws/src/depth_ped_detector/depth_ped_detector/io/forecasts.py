"""Tracks as clouds: one point a person for social planners, and where each will be for costmaps."""

import math

import numpy as np

from ..report import Report
from ..world.motion import level_variance
from ..world.tracked import Tracked
from .obstacles import RING, body_radius, point_type

TRACK_POINT = point_type("vx", "vy", "vz", "score", "radius", "sigma", "unseen_for", "velocity_sigma")
PREDICTED_POINT = point_type("t")
SECONDS_AHEAD = np.arange(0, 2.01, 0.25)
_STRAYING = 0.15  # metres a second by which a ring widens
_SHIN_M = 0.25  # within the heights that Nav2's collision monitor counts


def track_points(report: Report) -> np.ndarray:
    to_output, rows = report.world_to_output, []
    for track in report.tracks:
        position, velocity = to_output.apply(track.position), to_output.rotation @ track.velocity
        radius = body_radius(track)
        sigma = math.sqrt(level_variance(track.covariance))
        velocity_sigma = math.sqrt(level_variance(track.velocity_covariance))
        certainty = (track.score, radius, sigma, track.unseen_for, velocity_sigma)
        rows.append((*position, track.id, *velocity, *certainty))
    return np.array(rows, TRACK_POINT)


def predicted_points(report: Report) -> np.ndarray:
    """Rings along each walker's way. Somebody who stands has only the one of now."""
    return np.concatenate([np.empty(0, PREDICTED_POINT), *(_rings(track, report) for track in report.tracks)])


def _rings(track: Tracked, report: Report) -> np.ndarray:
    seconds = SECONDS_AHEAD if track.is_walking else SECONDS_AHEAD[:1]
    radii = body_radius(track) + _STRAYING * seconds
    points = track.predicted(seconds)[:, None] + radii[:, None, None] * RING
    if report.floor is not None and report.is_floor_sure:
        points[..., 2] = report.floor + _SHIN_M
    cloud = np.empty(points.shape[:2], PREDICTED_POINT)
    cloud["x"], cloud["y"], cloud["z"] = np.moveaxis(report.world_to_output.apply(points), 2, 0)
    cloud["id"], cloud["t"] = track.id, seconds[:, None]
    return cloud.ravel()
