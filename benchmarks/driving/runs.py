"""One drive from the start to the goal, and what is kept of it."""

import json
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.executors import Executor
from rclpy.node import Node

from depth_ped_detector.errors import InputError
from depth_ped_detector.io.forecasts import TRACK_POINT
from depth_ped_detector.ros.names import NAME
from depth_ped_detector.ros.types import message_class

from .people import on_floor
from .robot import MAP_IN_ODOM, RADIUS_M, TICK_S, Robot, mapped
from .scenes import SCENES, Scene
from .stack import Stack

_SETTLING_S = 1.5  # for the global costmap's next update
_FAULT_AFTER_M, _FAULT_S = 1.5, 4.0
_RESTART_S = 2.0  # before which no killed node is back
_ON_THE_BODY_M = 0.4  # a track this near to a body is of that person


class Simulation:
    def __init__(self, node: Node, executor: Executor, cameras: list[str]) -> None:
        self._executor, self._ticked_at = executor, time.monotonic()
        self.robot, self._tracks = Robot(node, cameras), np.empty((0, 2))
        node.create_subscription(message_class("sensor_msgs/PointCloud2"), f"{NAME}/tracks", self._on_tracks, 1)

    def _on_tracks(self, cloud: Any) -> None:
        points = np.frombuffer(cloud.data, TRACK_POINT)
        self._tracks = on_floor(MAP_IN_ODOM.inverse(), np.column_stack([points["x"], points["y"]]))

    def enter(self, name: str, seed: int) -> Scene:
        rng = np.random.default_rng([seed, *name.encode()])
        self.robot.enter(scene := SCENES[name](rng), seed, rng)
        return scene

    def tick(self) -> float:
        """Returns the seconds that have passed."""
        while True:  # at least once, also when the simulation is late
            self._executor.spin_once(timeout_sec=max(self._ticked_at + TICK_S - time.monotonic(), 0))
            if (now := time.monotonic()) >= self._ticked_at + TICK_S:
                break
        seconds, self._ticked_at = now - self._ticked_at, now
        self.robot.move(seconds)
        self.robot.sense()
        return seconds

    def wait(self, condition: Callable[[], Any], seconds: float, what: str) -> None:
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline:
                raise InputError(f"the launched nodes did not {what}: see the log beside the results")
            self.tick()

    def pause(self, seconds: float) -> None:
        while seconds > 0:
            seconds -= self.tick()

    def drive(self, stack: Stack, name: str, seed: int, file: Path) -> None:
        scene, robot = self.enter(name, seed), self.robot
        self._ticked_at = time.monotonic()
        self.pause(0.3)
        stack.forget()
        self.pause(_SETTLING_S)
        stack.send_goal(scene.goal)
        now, failed_at, moments = 0.0, math.inf, []
        while not stack.is_done() and now < scene.seconds:
            now += (seconds := self.tick())
            for person in scene.people:
                person.advance(now, seconds, robot.spot)
            if scene.fault and robot.spot[0] > _FAULT_AFTER_M and failed_at == math.inf:
                failed_at = now
                if scene.fault == "killed_node":
                    stack.kill_detector()
            lasts = _RESTART_S if scene.fault == "killed_node" else _FAULT_S
            robot.fault = scene.fault if failed_at <= now < failed_at + lasts else ""
            moments.append({"time": now, **self._moment(scene)})
        run = {"scene": name, "seed": seed, "goal": scene.goal, "arrived": stack.finish(), "moments": moments}
        run["walls"] = mapped(scene).round(2).tolist()
        run["bodies"] = [person.outline()[::6].round(2).tolist() for person in scene.people]
        file.write_text(json.dumps(run))
        self.wait(lambda: not robot.velocity.any(), 10, "stop the robot")

    def _moment(self, scene: Scene) -> dict[str, Any]:
        robot, outlines = self.robot, [person.outline() for person in scene.people]
        return {
            "spot": robot.spot.tolist(),
            "speed": float(robot.velocity[0]),
            "is_faulty": bool(robot.fault),
            "people": [person.spot.tolist() for person in scene.people],
            "tracks": self._tracks.round(2).tolist(),
            "gaps": [_least_distance(outline, robot.spot[None]) - RADIUS_M for outline in outlines],
            "are_tracked": [_least_distance(outline, self._tracks) < _ON_THE_BODY_M for outline in outlines],
        }


def _least_distance(spots: np.ndarray, others: np.ndarray) -> float:
    return float(np.linalg.norm(spots[:, None] - others, axis=2).min(initial=math.inf))
