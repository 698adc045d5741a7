"""Where a camera is over the floor."""

import math
from collections.abc import Iterable

import numpy as np

from depth_ped_detector.geometry.camera import Intrinsics
from depth_ped_detector.geometry.floor import fit_floor, fit_up
from depth_ped_detector.geometry.pose import Pose
from depth_ped_detector.sensing.frame import Frame

MOUNT_FRAMES = 24
_SAMPLES_ACROSS = 128
_STEEPEST_FIT_DEGREES, _SWAY_M = 55, 0.12  # from steeper, a floor looks like a wall
_FLOOR_SHARE, _FLOOR_THICKNESS_M, _LOWEST_OVERHEAD_M = 0.05, 0.12, 1.8
_USUAL_HEIGHT_M, _HIGHEST_GUESS_M = 1.35, 2.2


def sampled_points(depth: np.ndarray, camera: Intrinsics) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows, the columns and the points in the optical frame of some of the readings."""
    step = max(depth.shape[1] // _SAMPLES_ACROSS, 1)
    rows, columns = (axis * step for axis in np.nonzero(depth[::step, ::step]))
    return rows, columns, camera.unproject(columns, rows, depth[rows, columns] / 1000)


def steady_mount(frames: Iterable[Frame]) -> Pose | None:
    """The mount that most of these frames agree on. It serves where the floor is hidden; a hand has none."""
    fits = [fit for frame in frames if (fit := _fit(frame))]
    votes = [sum(_same_mount(fit, other) for other in fits) for fit in fits]
    return fits[int(np.argmax(votes))] if fits and max(votes) >= max(0.7 * len(fits), 3) else None


def _same_mount(a: Pose, b: Pose) -> bool:
    return bool(abs(a.translation[2] - b.translation[2]) < 0.08 and a.rotation[2] @ b.rotation[2] > math.cos(0.04))


def _is_steep(up: np.ndarray) -> bool:
    return bool(-up[2] > math.sin(math.radians(_STEEPEST_FIT_DEGREES)) * np.linalg.norm(up))


def _fit(frame: Frame) -> Pose | None:
    pose = frame.mount or frame.pose
    up = pose.up if pose else frame.up
    if up is None or not _is_steep(up):
        return fit_floor(frame.depth, frame.camera)
    # From above, the floor is the lowest level that holds much of the view.
    drops = -np.sort(sampled_points(frame.depth, frame.camera)[2] @ Pose.from_up(up).up)
    least = max(round(_FLOOR_SHARE * len(drops)), 1)
    crowded = np.flatnonzero(drops[:-least] - drops[least:] < _FLOOR_THICKNESS_M)
    if not len(crowded):
        return None
    height = float(np.median(drops[np.abs(drops - drops[crowded[0]] + _FLOOR_THICKNESS_M) <= _FLOOR_THICKNESS_M]))
    return Pose.from_up(up, height) if height > _LOWEST_OVERHEAD_M else None


def frame_mount(depth: np.ndarray, camera: Intrinsics, steady: Pose | None) -> Pose | None:
    """A frame's own fit follows the robot's sway, unless it has taken something else for the floor."""
    if steady and _is_steep(steady.up):
        return steady
    own = fit_floor(depth, camera)
    if own and steady and abs(own.translation[2] - steady.translation[2]) > _SWAY_M:
        return steady
    return own or steady


def guessed_mount(depth: np.ndarray, camera: Intrinsics) -> Pose | None:
    """With no floor in view: walls tell which way is up, and the floor is under all that is seen."""
    if (up := fit_up(depth, camera)) is None:
        return None
    height = max(-float(np.percentile(sampled_points(depth, camera)[2] @ up, 1)), _USUAL_HEIGHT_M)
    return Pose.from_up(up, height) if height < _HIGHEST_GUESS_M else None
