"""Builds outgoing messages, for rclpy and for bags alike.

`make(type, **fields)` is the only difference between the two: it builds one message of a named type.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..geometry.pose import Pose
from ..report import Report
from ..sensing.frame import Frame
from ..world.barriers import Barrier
from ..world.tracked import Tracked
from .drawing import draw_report
from .forecasts import PREDICTED_POINT, TRACK_POINT, predicted_points, track_points
from .obstacles import (
    POINT,
    SURROUNDING_POINT,
    barrier_points,
    body_points,
    clearing_points,
    obstacle_points,
    surrounding_points,
)

OK, WARN, ERROR = 0, 1, 2
_UINT32, _FLOAT32 = 6, 7  # PointField's data types
_CYLINDER, _CUBE_LIST, _TEXT, _DELETE_ALL = 3, 6, 9, 3  # Marker's types and action
_MOST_CUBES = 200  # of one marker: each is a message to build
_IMAGE_ENCODINGS = {("u1", 2): "mono8", ("u2", 2): "mono16", ("u1", 3): "bgr8"}


class Messages:
    def __init__(self, make: Callable[..., Any]) -> None:
        self.make = make
        kinds = (POINT, SURROUNDING_POINT, TRACK_POINT, PREDICTED_POINT)
        self._point_fields = {kind: self._fields(kind) for kind in kinds}

    def _fields(self, point: np.dtype) -> list[Any]:
        field = partial(self.make, "sensor_msgs/PointField", count=1)
        return [
            field(name=name, offset=4 * index, datatype=_UINT32 if name == "id" else _FLOAT32)
            for index, name in enumerate(point.names or ())
        ]

    def header(self, stamp_ns: int, frame_id: str) -> Any:
        sec, nanosec = divmod(stamp_ns, 10**9)
        return self.make(
            "std_msgs/Header", stamp=self.make("builtin_interfaces/Time", sec=sec, nanosec=nanosec), frame_id=frame_id
        )

    def _header(self, report: Report) -> Any:
        return self.header(report.frame.stamp_ns, report.frame_id)

    def _vector(self, kind: str, values: Any) -> Any:
        # Humble's float fields refuse NumPy's numbers.
        return self.make(f"geometry_msgs/{kind}", **dict(zip("xyzw", map(float, values), strict=False)))

    def _pose(self, report: Report, track: Tracked, lift: float = 0.0) -> Any:
        pose = _upright(report, track, lift)
        position, orientation = self._vector("Point", pose.translation), self._vector("Quaternion", pose.quaternion())
        return self.make("geometry_msgs/Pose", position=position, orientation=orientation)

    def poses(self, report: Report) -> Any:
        poses = [self._pose(report, track) for track in report.detected]
        return self.make("geometry_msgs/PoseArray", header=self._header(report), poses=poses)

    def target(self, report: Report) -> Any:
        assert report.target and report.target.track
        pose = self._pose(report, report.target.track)
        return self.make("geometry_msgs/PoseStamped", header=self._header(report), pose=pose)

    def target_state(self, report: Report) -> Any:
        assert report.target
        state, track = report.target.state, report.target.track
        return self.make("std_msgs/String", data=f"{state} {track.id}" if track else state)

    def body_frames(self, report: Report) -> Any:
        header = self._header(report)
        links = [self._link(header, f"body_{track.id}", _upright(report, track)) for track in report.tracks]
        return self.make("tf2_msgs/TFMessage", transforms=links)

    def cloud(self, header: Any, points: np.ndarray) -> Any:
        layout = {"height": 1, "width": len(points), "point_step": points.itemsize, "row_step": points.nbytes}
        return self.make(
            "sensor_msgs/PointCloud2",
            header=header,
            fields=self._point_fields[points.dtype],
            data=points.tobytes(),
            is_dense=True,
            **layout,
        )

    def obstacles(self, report: Report) -> Any:
        return self.cloud(self._header(report), obstacle_points(report))

    def bodies(self, report: Report) -> Any:
        return self.cloud(self._header(report), body_points(report))

    def surroundings(self, report: Report) -> Any:
        return self.cloud(self.header(report.frame.stamp_ns, report.base_frame), surrounding_points(report))

    def tracks(self, report: Report) -> Any:
        return self.cloud(self._header(report), track_points(report))

    def predictions(self, report: Report) -> Any:
        return self.cloud(self._header(report), predicted_points(report))

    def people(self, report: Report) -> Any:
        people = []
        for track in (track.moved(report.world_to_output) for track in report.tracks):
            motion = {
                "position": self._vector("Point", track.position),
                "velocity": self._vector("Point", track.velocity),
            }
            people.append(self.make("people_msgs/Person", name=str(track.id), reliability=float(track.score), **motion))
        return self.make("people_msgs/People", header=self._header(report), people=people)

    def clearing(self, report: Report) -> Any:
        # In the camera's own frame, where Nav2 starts the rays.
        local = report.in_camera_frame()
        return self.cloud(self._header(local), clearing_points(local))

    def markers(self, report: Report) -> Any:
        markers = [self.make("visualization_msgs/Marker", header=self._header(report), action=_DELETE_ALL)]
        for track in report.detected:
            markers += self._markers(report, track, "bodies", f"#{track.id}:{track.score:.2f}", opacity=0.5)
        for track in report.tracks:
            if not track.is_detected:
                markers += self._markers(report, track, "hidden", f"#{track.id}:hidden", opacity=0.2)
        markers += [self._unseen_marker(report, number, barrier) for number, barrier in enumerate(report.barriers)]
        return self.make("visualization_msgs/MarkerArray", markers=markers)

    def _marker(self, report: Report, **fields: Any) -> Any:
        lifetime = self.make("builtin_interfaces/Duration", sec=1)
        return self.make("visualization_msgs/Marker", header=self._header(report), lifetime=lifetime, **fields)

    def _unseen_marker(self, report: Report, number: int, barrier: Barrier) -> Any:
        points = report.world_to_output.apply(barrier_points(barrier, report))
        return self._marker(
            report,
            ns="unseen",
            id=number,
            type=_CUBE_LIST,
            pose=self.make("geometry_msgs/Pose", orientation=self._vector("Quaternion", (0, 0, 0, 1))),
            points=[self._vector("Point", point) for point in points[:: len(points) // _MOST_CUBES + 1].tolist()],
            scale=self._vector("Vector3", (0.05, 0.05, 0.05)),
            color=self.make("std_msgs/ColorRGBA", r=1.0, g=0.2, b=0.2, a=0.5),
        )

    def _markers(self, report: Report, track: Tracked, group: str, label: str, opacity: float) -> list[Any]:
        width, height = track.size
        marker = partial(self._marker, report, id=track.id)
        colour = partial(self.make, "std_msgs/ColorRGBA", r=1.0, g=0.6, b=0.1)
        body, above = self._pose(report, track), self._pose(report, track, height / 2 + 0.2)
        size, letters = self._vector("Vector3", (width, width, height)), self._vector("Vector3", (0, 0, 0.2))
        return [
            marker(ns=group, type=_CYLINDER, pose=body, scale=size, color=colour(a=opacity)),
            marker(ns="labels", type=_TEXT, pose=above, scale=letters, color=colour(a=1.0), text=label),
        ]

    def _detection(self, kind: str, report: Report, track: Tracked, box: Any) -> Any:
        hypothesis = self.make("vision_msgs/ObjectHypothesis", class_id="person", score=float(track.score))
        covariance = np.diag([0, 0, 0, 0, 0, track.heading_variance])
        turn = np.kron(np.eye(2), report.world_to_output.rotation)
        covariance[:3, :3] = track.covariance
        located = self.make(
            "geometry_msgs/PoseWithCovariance",
            pose=self._pose(report, track),
            covariance=(turn @ covariance @ turn.T).ravel(),
        )
        results = [self.make("vision_msgs/ObjectHypothesisWithPose", hypothesis=hypothesis, pose=located)]
        return self.make(
            f"vision_msgs/{kind}", header=self._header(report), results=results, bbox=box, id=str(track.id)
        )

    def detections(self, report: Report) -> Any:
        detections = []
        for track in report.detected:
            width, height = track.size
            size = self._vector("Vector3", (width, width, height))
            box = self.make("vision_msgs/BoundingBox3D", center=self._pose(report, track), size=size)
            detections.append(self._detection("Detection3D", report, track, box))
        return self.make("vision_msgs/Detection3DArray", header=self._header(report), detections=detections)

    def detections_2d(self, report: Report) -> Any:
        """Of this frame alone, and in the image's own frame, whatever the fixed frame."""
        local, detections = report.in_camera_frame(), []
        # This frame's people come first among the detected.
        for (x, y, width, height), track in zip(report.people.boxes.tolist(), report.detected, strict=False):
            middle = self.make("vision_msgs/Point2D", x=x + width / 2, y=y + height / 2)
            centre = self.make("vision_msgs/Pose2D", position=middle)
            box = self.make("vision_msgs/BoundingBox2D", center=centre, size_x=width, size_y=height)
            detections.append(self._detection("Detection2D", local, track, box))
        return self.make("vision_msgs/Detection2DArray", header=self._header(local), detections=detections)

    def debug_image(self, report: Report) -> Any:
        return self.image(report.frame, draw_report(report))

    def image(self, frame: Frame, pixels: np.ndarray, encoding: str = "") -> Any:
        return self.stamped_image(self.header(frame.stamp_ns, frame.frame_id), pixels, encoding)

    def stamped_image(self, header: Any, pixels: np.ndarray, encoding: str = "") -> Any:
        height, width = pixels.shape[:2]
        encoding = encoding or _IMAGE_ENCODINGS[pixels.dtype.str[1:], pixels.ndim]
        data = pixels.astype(pixels.dtype.newbyteorder("<"), copy=False).tobytes()
        return self.make(
            "sensor_msgs/Image",
            header=header,
            height=height,
            width=width,
            encoding=encoding,
            step=len(data) // height,
            data=data,
        )

    def camera_messages(self, frame: Frame) -> dict[str, Any]:
        """What a driver would publish for this frame, by the node's input topics, with the depth last."""
        (height, width), camera, lens = frame.depth.shape, frame.camera, frame.distortion
        k = camera.matrix()
        matrices = {"k": k.ravel(), "r": np.eye(3).ravel(), "p": np.column_stack([k, np.zeros(3)]).ravel()}
        model = "equidistant" if lens and lens.fisheye else "plumb_bob"
        header = self.header(frame.stamp_ns, frame.frame_id)
        info = self.make(
            "sensor_msgs/CameraInfo",
            header=header,
            height=height,
            width=width,
            distortion_model=model,
            d=list(lens.coefficients if lens else ()),
            **matrices,
        )
        if frame.is_cropped:
            info.roi.width, info.width = width, width + 1
        depth = frame.depth if frame.recorded is None else frame.recorded
        encoding = "32FC1" if depth.dtype.kind == "f" else "16UC1"
        intensity = {} if frame.intensity is None else {"intensity/image": self.image(frame, frame.intensity)}
        return {"depth/camera_info": info, **intensity, "depth/image": self.image(frame, depth, encoding)}

    def transforms(self, stamp_ns: int, parent: str, child: str, pose: Pose) -> Any:
        return self.make("tf2_msgs/TFMessage", transforms=[self._link(self.header(stamp_ns, parent), child, pose)])

    def _link(self, header: Any, child: str, pose: Pose) -> Any:
        offset, turn = self._vector("Vector3", pose.translation), self._vector("Quaternion", pose.quaternion())
        transform = self.make("geometry_msgs/Transform", translation=offset, rotation=turn)
        return self.make("geometry_msgs/TransformStamped", header=header, child_frame_id=child, transform=transform)

    def status(self, name: str, level: int, text: str, values: dict[str, object]) -> Any:
        pairs = [self.make("diagnostic_msgs/KeyValue", key=key, value=str(value)) for key, value in values.items()]
        return self.make(
            "diagnostic_msgs/DiagnosticStatus",
            level=bytes([level]),
            name=name,
            message=text,
            hardware_id="depth camera",
            values=pairs,
        )

    def diagnostics(self, stamp_ns: int, statuses: list[Any]) -> Any:
        return self.make("diagnostic_msgs/DiagnosticArray", header=self.header(stamp_ns, ""), status=statuses)


def _upright(report: Report, track: Tracked, lift: float = 0.0) -> Pose:
    """In the outputs' frame, and facing the way that they walk, or last walked."""
    heading = Pose.on_floor(0, 0, np.arctan2(track.heading[1], track.heading[0]))
    return report.world_to_output @ Pose(heading.rotation, track.position + np.array([0, 0, lift]))


def unseen_boxes(report: Report) -> list[list[int]]:
    """For diagnostics."""
    return list(report.people.unseen.round().astype(int).tolist())


def is_withheld(output: str, report: Report) -> bool:
    """An empty list would pass for an empty room, so a blind frame publishes none."""
    people = report.people
    if output in ("target", "target_state"):
        return not report.target or (output == "target" and not report.target.track)
    if output == "surroundings":
        return people.is_broken or not report.to_base
    if people.status == "ok" or output == "debug_image":
        return False
    if output in ("obstacles", "markers"):
        return not report.tracks and not report.barriers
    # Beside an unseen region the robot may still move, and needs these. The region is among the obstacles.
    if output == "clearing":
        return people.is_broken
    if output in ("bodies", "predictions"):
        return people.is_broken and not report.tracks
    if output in ("tracks", "people", "body_frames"):
        return not report.tracks
    return not len(people if output == "detections_2d" else report.detected)
