"""People and unseen regions as the 3D shapes that planners take."""

from functools import cache

import numpy as np

from ..report import Report
from ..world.barriers import Barrier
from ..world.tracked import Tracked


def point_type(*fields: str) -> np.dtype:
    """A position and an id, then these floats."""
    return np.dtype([(name, "<u4" if name == "id" else "<f4") for name in ("x", "y", "z", "id", *fields)])


POINT = point_type("vx", "vy", "vz")
SURROUNDING_POINT = point_type("vx", "vy", "radius", "camera_x", "camera_y")
MIN_RADIUS_M, LYING_RADIUS_M = 0.25, 0.9
CLEARING_RANGE_M = 10.0
_LEVEL_STEP_M = 0.15  # puts three rings between the collision monitor's 0.05 and 0.5 m
_ABOVE_FLOOR_M, _SHORTEST_M, _TALLEST_M = 0.1, 0.5, 1.9
_UNSURE_REACH_M, _UNKNOWN_REACH_M = 1.0, 1.7  # below a centre, where the floor may be lower than it seems


RING = np.array([(np.cos(angle), np.sin(angle), 0) for angle in np.radians(range(0, 360, 15))])
_WIDE_RING = np.vstack([RING, np.zeros(3)])  # with its axis
_LEAST_NEARNESS = 0.1  # so that a spot at the lens still has a direction


@cache
def horizon(reach: float) -> np.ndarray:
    """A level square, with points closer than a 5 cm cell: rays to a circle would skip some cells."""
    along = np.arange(-reach, reach, 0.04)
    return np.array([point for t in along for side in (-reach, reach) for point in ((t, side, 0), (side, t, 0))])


def obstacle_points(report: Report) -> np.ndarray:
    """All that a robot must keep out of. The points of unseen regions have the id 0."""
    walls = [as_cloud(report.world_to_output.apply(barrier_points(barrier, report))) for barrier in report.barriers]
    return np.concatenate([body_points(report), *walls])


def body_points(report: Report) -> np.ndarray:
    """An upright cylinder wherever somebody is or may be, down to the floor even where the legs are out of view."""
    to_output = report.world_to_output
    clouds = [np.empty(0, POINT)]
    for track in report.tracks:
        points = np.concatenate(
            [_cylinder(*place, track, report) for place in zip(track.places, track.slacks, strict=True)]
        )
        clouds.append(as_cloud(to_output.apply(points), track.id, to_output.rotation @ track.velocity))
    return np.concatenate(clouds)


def body_radius(track: Tracked) -> float:
    return LYING_RADIUS_M if track.is_lying else float(min(max(track.size[0] / 2, MIN_RADIUS_M), LYING_RADIUS_M))


def _cylinder(centre: np.ndarray, slack: float, track: Tracked, report: Report) -> np.ndarray:
    x, y, z = centre
    lowest = _lowest(z, report)
    heights = np.arange(lowest, min(z + max(track.size[1] / 2, 0.4), lowest + 6), _LEVEL_STEP_M)
    radius = body_radius(track) + slack
    ring = (_WIDE_RING if radius > 0.35 else RING[::2]) * radius + (x, y, 0)
    return np.asarray(ring + heights[:, None, None] * (0, 0, 1)).reshape(-1, 3)


def barrier_points(barrier: Barrier, report: Report) -> np.ndarray:
    """(N, 3) in the world: a wall from the floor up to the top of the region, or of a person."""
    lowest = _lowest(barrier.low, report)
    if report.floor is not None and report.is_floor_sure:  # a region's near face may reach through the floor
        lowest = report.floor + _ABOVE_FLOOR_M
    tallest = _TALLEST_M if report.is_floor_sure else _TALLEST_M + _UNKNOWN_REACH_M
    heights = lowest + np.arange(0, np.clip(barrier.high - lowest, _SHORTEST_M, tallest), _LEVEL_STEP_M)
    spots = np.tile(barrier.spots, (len(heights), 1))
    return np.column_stack([spots, heights.repeat(len(barrier.spots))])


def _lowest(z: float, report: Report) -> float:
    """How far down the points reach of something that is seen at this height."""
    if report.floor is None:
        return z - _UNKNOWN_REACH_M
    return min(z if report.is_floor_sure else z - _UNSURE_REACH_M, report.floor + _ABOVE_FLOOR_M)


def surrounding_points(report: Report) -> np.ndarray:
    """From above, in the base frame: a disc wherever somebody is or may be, and the spots of unseen regions."""
    assert report.to_base
    to_base, rows = report.to_base @ report.to_world.inverse(), []
    level = report.to_world.translation[2]
    for track in report.tracks:
        radius = body_radius(track)
        velocity = to_base.rotation @ (track.predicted(np.ones(1))[0] - track.position)
        for place, slack in zip(track.places, track.slacks, strict=True):
            is_likeliest = np.array_equal(place, track.position)
            rows.append((*to_base.apply(place), track.id, *velocity[:2] * is_likeliest, radius + slack, 0, 0))
    for barrier in report.barriers:
        camera = to_base.apply(np.append(barrier.camera, level))
        spots = to_base.apply(np.column_stack([barrier.spots, np.full(len(barrier.spots), level)]))
        nearest = camera + (spots - camera) * max(barrier.nearness, _LEAST_NEARNESS)
        rows += [(*spot, 0, 0, 0, 0, *camera[:2]) for spot in nearest.tolist()]
    return np.array(rows, SURROUNDING_POINT)


def clearing_points(report: Report) -> np.ndarray:
    """A far square around the camera. Rays to it wipe a people-only costmap layer before it is marked again."""
    return as_cloud(report.world_to_output.apply(horizon(CLEARING_RANGE_M) + report.to_world.translation))


def stop_points() -> np.ndarray:
    """Points all over the robot's own base, so that any stop zone around it fires."""
    steps = np.linspace(-0.6, 0.6, 13)
    return as_cloud(np.array([(x, y, 0.25) for x in steps for y in steps]))


def as_cloud(points: np.ndarray, track_id: int = 0, velocity: np.ndarray | float = 0.0) -> np.ndarray:
    columns = np.empty((len(points), POINT.itemsize // 4), "<f4")
    columns[:, :3], columns[:, 4:] = points, velocity
    cloud = columns.view(POINT)[:, 0]
    cloud["id"] = track_id
    return cloud
