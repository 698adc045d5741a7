"""A bag's /tf and /tf_static, for the command line, which runs without tf2."""

from bisect import bisect_left
from typing import Any

import numpy as np

from ..errors import InputError
from ..geometry.pose import Pose
from .images import stamp_ns

MAX_AGE_NS = 200_000_000  # a pose older than this is stale
_KEPT = 2000  # samples of each transform


def pose_of(transform: Any) -> Pose:
    """From a geometry_msgs/Transform."""
    return _as_pose(_as_numbers(transform))


def _as_numbers(transform: Any) -> np.ndarray:
    offset, turn = transform.translation, transform.rotation
    return np.array([offset.x, offset.y, offset.z, turn.x, turn.y, turn.z, turn.w])


def _as_pose(numbers: np.ndarray) -> Pose:
    return Pose.from_quaternion(numbers[:3].tolist(), numbers[3:].tolist())


class TransformTree:
    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._static: dict[str, Any] = {}
        self._history: dict[str, list[tuple[int, Any]]] = {}

    def add(self, message: Any, static: bool) -> None:
        for stamped in message.transforms:
            child, stamp = stamped.child_frame_id.lstrip("/"), stamp_ns(stamped)
            self._parents[child] = stamped.header.frame_id.lstrip("/")
            if static:
                self._static[child] = stamped.transform
                continue
            history = self._history.setdefault(child, [])
            if history and stamp < history[-1][0] - 5 * MAX_AGE_NS:  # time jumped back
                history.clear()
            history.insert(bisect_left(history, stamp, key=lambda sample: sample[0]), (stamp, stamped.transform))
            del history[:-_KEPT]

    def lookup(self, target: str, source: str, stamp: int) -> Pose:
        """The pose of `source` in `target` at that time."""
        up_from_source, up_from_target = self._lineage(source), self._lineage(target)
        shared = next((frame for frame in up_from_source if frame in up_from_target), None)
        if shared is None:
            raise InputError(f"no transform from {source} to {target}")
        poses = []
        for lineage in (up_from_source, up_from_target):
            pose = Pose.identity()
            for frame in lineage[: lineage.index(shared)]:
                pose = self._in_parent(frame, stamp) @ pose
            poses.append(pose)
        return poses[1].inverse() @ poses[0]

    def _lineage(self, frame: str) -> list[str]:
        lineage = [frame]
        while (parent := self._parents.get(lineage[-1])) and parent not in lineage:
            lineage.append(parent)
        return lineage

    def _in_parent(self, frame: str, stamp: int) -> Pose:
        if frame in self._static:
            return pose_of(self._static[frame])
        history = self._history[frame]
        index = bisect_left(history, stamp, key=lambda sample: sample[0])
        (before, first), (after, second) = history[max(index - 1, 0)], history[min(index, len(history) - 1)]
        if (age := min(abs(stamp - before), abs(stamp - after))) > MAX_AGE_NS:
            raise InputError(f"the transform of {frame} is stale by {age / 1e9:.2f} s")
        start, end = _as_numbers(first), _as_numbers(second)
        if start[3:] @ end[3:] < 0:  # q and -q are the same turn
            end[3:] *= -1
        return _as_pose(start + (end - start) * ((stamp - before) / (after - before) if after > before else 0))
