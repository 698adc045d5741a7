"""A round robot with a lidar and depth cameras, as a ROS node. It runs on the wall clock, as Nav2's loops do."""

import math
import time
from array import array
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from depth_ped_detector.geometry.pose import Pose
from depth_ped_detector.io.messages import Messages
from depth_ped_detector.ros.player import Player
from depth_ped_detector.ros.types import make_message, message_class
from depth_ped_detector.sensing.frame import Frame
from ped_training.simulation.scenes import LENSES, Stage
from psgan_augmentor.render.mesh import Mesh
from psgan_augmentor.render.raster import Canvas
from psgan_augmentor.render.sensors import Sensor

from .people import on_floor
from .scenes import Scene
from .sections import BEAMS, LIDAR_HEIGHT_M, LIDAR_RANGE_M, ranges, section

RADIUS_M = 0.22  # as in Nav2's stock parameters
TICK_S = 1 / 30
CAMERA_YAWS = {"left": 0.6, "right": -0.6, "rear": math.pi}  # any other looks ahead
MAP_IN_ODOM = Pose.on_floor(30, -20, 0.7)  # far from its origin, as after a long drive
_TICKS_A_FRAME, _TICKS_A_SCAN = 2, 3
_ACCELERATION = np.array([2.5, 3.2])  # forwards and turning: the stock velocity smoother's
_COMMAND_LASTS_S = 0.5
_LENSES = ("realsense", "kinect2", "kinect1")
_CELL_M, _MAP_CORNER, _MAP_CELLS = 0.05, np.array([-2.5, -6.0]), (240, 250)


class Robot:
    def __init__(self, node: Node, cameras: list[str]) -> None:
        """`cameras` are namespaces, or one empty name."""
        self._node, self._messages = node, Messages(make_message)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._map, self._static = (
            node.create_publisher(message_class(kind), topic, latched)
            for kind, topic in (("nav_msgs/OccupancyGrid", "map"), ("tf2_msgs/TFMessage", "tf_static"))
        )
        self._tf = node.create_publisher(message_class("tf2_msgs/TFMessage"), "tf", 10)
        self._odometry = node.create_publisher(message_class("nav_msgs/Odometry"), "odom", 10)
        self._lidar = node.create_publisher(message_class("sensor_msgs/LaserScan"), "scan", 10)
        self._players = {camera: Player(node, with_intensity=False, camera=camera) for camera in cameras}
        node.create_subscription(message_class("geometry_msgs/Twist"), "cmd_vel", self._obey, 1)
        self._command, self._commanded_at, self._ticks = np.zeros(2), 0.0, 0

    def enter(self, scene: Scene, seed: int, rng: Generator) -> None:
        self._scene, self._rng, self._walls = scene, rng, section(scene.solids)
        self.spot, self.yaw, self.velocity, self.fault = np.zeros(2), scene.yaw, np.zeros(2), ""
        self._lens = LENSES[_LENSES[seed % len(_LENSES)]]
        self._sensor = Sensor.random(self._lens.kind, rng)
        level = Pose.on_floor(0.1, 0, 0) @ Pose.from_mount(rng.uniform(0.7, 1.1), rng.uniform(0.05, 0.2))
        self._mounts = {name: Pose.on_floor(0, 0, CAMERA_YAWS.get(name, 0)) @ level for name in self._players}
        links = [("map", "odom", MAP_IN_ODOM.inverse()), ("base_footprint", "base_link", Pose.identity())]
        links.append(("base_link", "lidar", Pose(np.eye(3), np.array([0, 0, LIDAR_HEIGHT_M]))))
        links += [("base_link", _optical(name), mount) for name, mount in self._mounts.items()]
        transforms = [self._messages.transforms(0, *link).transforms[0] for link in links]
        self._static.publish(make_message("tf2_msgs/TFMessage", transforms=transforms))
        self._publish_map(mapped(scene))

    @property
    def pose(self) -> Pose:
        return Pose.on_floor(self.spot[0], self.spot[1], self.yaw)

    def _obey(self, twist: Any) -> None:
        self._command, self._commanded_at = np.array([twist.linear.x, twist.angular.z]), time.monotonic()

    def move(self, seconds: float) -> None:
        wanted = self._command * (time.monotonic() - self._commanded_at < _COMMAND_LASTS_S)
        self.velocity += (wanted - self.velocity).clip(-_ACCELERATION * seconds, _ACCELERATION * seconds)
        forwards, turning = self.velocity * seconds
        self.yaw += turning
        self.spot = self.spot + forwards * np.array([math.cos(self.yaw), math.sin(self.yaw)])

    def sense(self) -> None:
        stamp, self._ticks = time.time_ns(), self._ticks + 1
        self._publish_odometry(stamp)
        if self._ticks % _TICKS_A_SCAN == 0:
            self._publish_scan(stamp)
        if self._ticks % _TICKS_A_FRAME == 0 and self.fault != "dead_camera":
            for name, player in self._players.items():
                player.send(self._messages.camera_messages(self._render(name, stamp)))

    def _publish_odometry(self, stamp: int) -> None:
        links = self._messages.transforms(stamp, "odom", "base_footprint", MAP_IN_ODOM @ self.pose)
        self._tf.publish(links)
        (link,) = links.transforms
        odometry = make_message("nav_msgs/Odometry", header=link.header, child_frame_id=link.child_frame_id)
        pose, twist = odometry.pose.pose, odometry.twist.twist
        pose.position.x, pose.position.y = link.transform.translation.x, link.transform.translation.y
        pose.orientation = link.transform.rotation
        twist.linear.x, twist.angular.z = self.velocity.tolist()
        self._odometry.publish(odometry)

    def _publish_scan(self, stamp: int) -> None:
        segments = np.concatenate([self._walls, *(person.section() for person in self._scene.people)])
        metres = ranges(on_floor(self.pose.inverse(), segments)) + self._rng.normal(0, 0.01, len(BEAMS))
        scan = make_message(
            "sensor_msgs/LaserScan",
            header=self._messages.header(stamp, "lidar"),
            angle_min=float(BEAMS[0]),
            angle_max=float(BEAMS[-1]),
            angle_increment=float(BEAMS[1] - BEAMS[0]),
            range_min=0.05,
            range_max=LIDAR_RANGE_M,
            ranges=array("f", metres),
        )
        self._lidar.publish(scan)

    def _render(self, name: str, stamp: int) -> Frame:
        lens, scene = self._lens, self._scene
        canvas = Canvas.empty(lens.height, lens.width, lens.intrinsics(), self.pose @ self._mounts[name])
        canvas.draw(scene.solids)
        if scene.glass:
            canvas.black_parts += canvas.draw(scene.glass)
        stage = Stage(canvas)
        for person in scene.people:
            stage.put(person.actor, person.place)
        frame_id = _optical("unknown" if self.fault == "no_transform" else name)
        return Frame(self._sensor.measure(canvas, self._rng), canvas.camera, None, stamp, frame_id)

    def _publish_map(self, walls: np.ndarray) -> None:
        cells = np.zeros(_MAP_CELLS, np.uint8)
        cv2.polylines(cells, list(((walls - _MAP_CORNER) // _CELL_M).astype(np.int32)), False, 100)
        grid = make_message("nav_msgs/OccupancyGrid", header=self._messages.header(time.time_ns(), "map"))
        grid.info.resolution, (grid.info.height, grid.info.width) = _CELL_M, _MAP_CELLS
        grid.info.origin.position.x, grid.info.origin.position.y = _MAP_CORNER.tolist()
        grid.data = array("b", cells.tobytes())
        self._map.publish(grid)


def mapped(scene: Scene) -> np.ndarray:
    """The segments that the map holds."""
    return section(Mesh.join(filter(None, [scene.solids, scene.glass])))


def _optical(camera: str) -> str:
    return f"{camera or 'camera'}_optical_frame"
