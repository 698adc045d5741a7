"""People as the 3D shapes that planners take."""

import numpy as np

from ..detect.people import People
from ..pipeline import Report

POINT = np.dtype([(name, "<u4" if name == "id" else "<f4") for name in ("x", "y", "z", "id", "vx", "vy", "vz")])
MIN_RADIUS_M, LYING_RADIUS_M = 0.25, 0.9
CLEARING_RANGE_M = 10.0
_LEVEL_STEP_M = 0.15  # puts three rings between the collision monitor's 0.05 and 0.5 m


_RING = np.array([(np.cos(angle), np.sin(angle), 0) for angle in np.radians(range(0, 360, 15))])
# A square, with points closer than a 5 cm cell: rays to a circle would skip some cells.
_SIDE = np.arange(-CLEARING_RANGE_M, CLEARING_RANGE_M, 0.04)
_HORIZON = np.array([p for t in _SIDE for s in (-CLEARING_RANGE_M, CLEARING_RANGE_M) for p in ((t, s, 0), (s, t, 0))])


def extents(report: Report, people: People) -> np.ndarray:
    """(N, 2): the width and height of each visible body, in metres."""
    camera = report.frame.camera
    return people.boxes[:, 2:] * people.positions[:, 2:] / (camera.fx, camera.fy)


def obstacle_points(report: Report) -> np.ndarray:
    """An upright cylinder for each person, down to the floor even where the legs are out of view."""
    people = People.join([report.people, report.missed])
    assert people.ids is not None and people.velocities is not None
    level_to_output = report.to_output @ report.to_level.inverse()
    velocities = people.velocities @ report.to_output.rotation.T
    clouds = [np.empty(0, POINT)]
    rows = zip(report.to_level.apply(people.positions), extents(report, people), people.ids, velocities, strict=True)
    for (x, y, z), (width, height), track_id, velocity in rows:
        # A fitted floor may be a table, and odom's origin may be above the floor: reach down further.
        lowest = min(z - {"parameters": 0, "unknown": 1.7}.get(report.floor_source, 1.0), 0.1)
        heights = np.arange(lowest, min(z + max(height / 2, 0.4), lowest + 3), _LEVEL_STEP_M)
        lying = report.floor_source != "unknown" and z < 0.3 and height < 1.2
        radius = LYING_RADIUS_M if lying else min(max(width / 2, MIN_RADIUS_M), LYING_RADIUS_M)
        ring = _RING[:: 1 if radius > 0.4 else 2] * radius + (x, y, 0)
        points = level_to_output.apply((ring + heights[:, None, None] * (0, 0, 1)).reshape(-1, 3))
        clouds.append(as_cloud(points, track_id, velocity))
    return np.concatenate(clouds)


def clearing_points(report: Report) -> np.ndarray:
    """A far square around the camera. Rays to it wipe a people-only costmap layer before it is marked again."""
    square = _HORIZON + report.to_level.translation
    return as_cloud((report.to_output @ report.to_level.inverse()).apply(square))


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
