"""Builds outgoing messages, for rclpy and for bags alike.

`make(type, **fields)` is the only difference between the two: it builds one message of a named type.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..geometry.pose import Pose
from ..pipeline import Report
from ..sensing.frame import Frame
from .drawing import draw_people
from .obstacles import POINT, clearing_points, extents, obstacle_points

OK, WARN, ERROR = 0, 1, 2
_UINT32, _FLOAT32 = 6, 7  # PointField's data types
_CYLINDER, _TEXT, _DELETE_ALL = 3, 9, 3  # Marker's types and action
_IMAGE_ENCODINGS = {("u1", 2): "mono8", ("u2", 2): "mono16", ("u1", 3): "bgr8"}


class Messages:
    def __init__(self, make: Callable[..., Any]) -> None:
        self.make = make
        self._point_fields = [
            make(
                "sensor_msgs/PointField",
                name=name,
                offset=4 * i,
                datatype=_UINT32 if name == "id" else _FLOAT32,
                count=1,
            )
            for i, name in enumerate(POINT.names or ())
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

    def _poses(self, report: Report, lift: np.ndarray | float = 0.0) -> list[Any]:
        """Upright, and facing the way that each person moves."""
        people, level = report.people, report.to_level
        if not len(people) or people.velocities is None:
            return []
        level_to_output = report.to_output @ level.inverse()
        centres = level.apply(people.positions)
        centres[:, 2] += lift
        poses = []
        for centre, (vx, vy, _) in zip(
            level_to_output.apply(centres), people.velocities @ level.rotation.T, strict=True
        ):
            heading = Pose.on_floor(0, 0, np.arctan2(vy, vx) if np.hypot(vx, vy) > 0.2 else 0)
            orientation = self._vector("Quaternion", (level_to_output @ heading).quaternion())
            poses.append(
                self.make("geometry_msgs/Pose", position=self._vector("Point", centre), orientation=orientation)
            )
        return poses

    def poses(self, report: Report) -> Any:
        return self.make("geometry_msgs/PoseArray", header=self._header(report), poses=self._poses(report))

    def cloud(self, header: Any, points: np.ndarray) -> Any:
        layout = {"height": 1, "width": len(points), "point_step": POINT.itemsize, "row_step": points.nbytes}
        return self.make(
            "sensor_msgs/PointCloud2",
            header=header,
            fields=self._point_fields,
            data=points.tobytes(),
            is_dense=True,
            **layout,
        )

    def obstacles(self, report: Report) -> Any:
        return self.cloud(self._header(report), obstacle_points(report))

    def clearing(self, report: Report) -> Any:
        # In the camera's own frame, where Nav2 starts the rays.
        local = report.in_camera_frame()
        return self.cloud(self._header(local), clearing_points(local))

    def markers(self, report: Report) -> Any:
        header, people, sizes = self._header(report), report.people, extents(report, report.people)
        lifetime = self.make("builtin_interfaces/Duration", sec=1)
        markers = [self.make("visualization_msgs/Marker", header=header, action=_DELETE_ALL)]
        for row, (body, label) in enumerate(
            zip(self._poses(report), self._poses(report, sizes[:, 1] / 2 + 0.2), strict=True)
        ):
            track_id, (width, height) = self._id(report, row), sizes[row]
            for kind, name, pose, scale, alpha in (
                (_CYLINDER, "bodies", body, (width, width, height), 0.5),
                (_TEXT, "labels", label, (0, 0, 0.2), 1.0),
            ):
                look = {
                    "scale": self._vector("Vector3", scale),
                    "text": f"#{track_id}:{people.scores[row]:.2f}" * (kind == _TEXT),
                }
                look["color"] = self.make("std_msgs/ColorRGBA", r=1.0, g=0.6, b=0.1, a=alpha)
                markers.append(
                    self.make(
                        "visualization_msgs/Marker",
                        header=header,
                        ns=name,
                        id=track_id,
                        type=kind,
                        pose=pose,
                        lifetime=lifetime,
                        **look,
                    )
                )
        return self.make("visualization_msgs/MarkerArray", markers=markers)

    @staticmethod
    def _id(report: Report, row: int) -> int:
        assert report.people.ids is not None
        return int(report.people.ids[row])

    def _detections(self, kind: str, header: Any, report: Report, poses: list[Any], boxes: list[Any]) -> Any:
        detections = []
        for row, (pose, box) in enumerate(zip(poses, boxes, strict=True)):
            hypothesis = self.make(
                "vision_msgs/ObjectHypothesis", class_id="person", score=float(report.people.scores[row])
            )
            located = self.make("geometry_msgs/PoseWithCovariance", pose=pose)
            results = [self.make("vision_msgs/ObjectHypothesisWithPose", hypothesis=hypothesis, pose=located)]
            detections.append(
                self.make(
                    f"vision_msgs/{kind}", header=header, results=results, bbox=box, id=str(self._id(report, row))
                )
            )
        return self.make(f"vision_msgs/{kind}Array", header=header, detections=detections)

    def detections(self, report: Report) -> Any:
        poses = self._poses(report)
        boxes = [
            self.make("vision_msgs/BoundingBox3D", center=pose, size=self._vector("Vector3", (width, width, height)))
            for pose, (width, height) in zip(poses, extents(report, report.people), strict=True)
        ]
        return self._detections("Detection3D", self._header(report), report, poses, boxes)

    def detections_2d(self, report: Report) -> Any:
        """In the image's own frame, whatever the fixed frame."""
        boxes = []
        for x, y, width, height in report.people.boxes.tolist():
            centre = self.make(
                "vision_msgs/Pose2D", position=self.make("vision_msgs/Point2D", x=x + width / 2, y=y + height / 2)
            )
            boxes.append(self.make("vision_msgs/BoundingBox2D", center=centre, size_x=width, size_y=height))
        local = report.in_camera_frame()
        return self._detections("Detection2D", self._header(local), report, self._poses(local), boxes)

    def debug_image(self, report: Report) -> Any:
        return self.image(report.frame, draw_people(report.frame, report.people))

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
        k = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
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
        intensity = {} if frame.intensity is None else {"intensity/image": self.image(frame, frame.intensity)}
        return {"depth/camera_info": info, **intensity, "depth/image": self.image(frame, frame.depth, "16UC1")}

    def transforms(self, stamp_ns: int, parent: str, child: str, pose: Pose) -> Any:
        offset, turn = self._vector("Vector3", pose.translation), self._vector("Quaternion", pose.quaternion())
        transform = self.make("geometry_msgs/Transform", translation=offset, rotation=turn)
        stamped = self.make(
            "geometry_msgs/TransformStamped",
            header=self.header(stamp_ns, parent),
            child_frame_id=child,
            transform=transform,
        )
        return self.make("tf2_msgs/TFMessage", transforms=[stamped])

    def diagnostics(self, stamp_ns: int, name: str, level: int, text: str, values: dict[str, object]) -> Any:
        pairs = [self.make("diagnostic_msgs/KeyValue", key=key, value=str(value)) for key, value in values.items()]
        status = self.make(
            "diagnostic_msgs/DiagnosticStatus",
            level=bytes([level]),
            name=name,
            message=text,
            hardware_id="depth camera",
            values=pairs,
        )
        return self.make("diagnostic_msgs/DiagnosticArray", header=self.header(stamp_ns, ""), status=[status])


def says_nobody_falsely(report: Report) -> bool:
    """An empty list would pass for an empty room, so a blind frame without people publishes none."""
    return bool(report.people.blind_reason) and not len(report.people)
