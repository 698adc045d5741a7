"""`depth-ped doctor`: over real DDS, and each verdict on its own."""

import os
import shlex
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="rclpy has no build for this Python")

import rclpy
from forms import cloud
from helpers import assert_one_line_error, command
from rclpy.qos import qos_profile_sensor_data
from test_node import DOMAINS, OUT, fresh, start

from depth_ped_detector import Intrinsics
from depth_ped_detector.errors import InputError
from depth_ped_detector.geometry.pose import Pose
from depth_ped_detector.io.topics import Topics
from depth_ped_detector.ros.doctor_camera import Heard, check_camera
from depth_ped_detector.ros.doctor_launch import Usable, launch_lines, preset_for
from depth_ped_detector.settings import Settings
from ped_training.evaluation.conditions import points_of

NOW_NS, PERIOD_NS = 1_700_000_000 * 10**9, 50_000_000
TOPICS = Topics("/front/depth/image_raw", "/front/depth/camera_info")


class Driver:
    """Publishes on best effort, as camera drivers do."""

    def __init__(self, node):
        self._node, self._publishers = node, {}

    def publish(self, messages):
        for topic, message in messages.items():
            if topic not in self._publishers:
                self._publishers[topic] = self._node.create_publisher(type(message), topic, qos_profile_sensor_data)
            self._publishers[topic].publish(message)


def run_doctor(domain, messages, *arguments):
    """While `messages()` are published again and again."""
    environment = os.environ | {"ROS_DOMAIN_ID": str(domain), "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    words = [sys.executable, "-m", "depth_ped_detector", "doctor", "--seconds", "1.5", *arguments]
    with ExitStack() as stack:
        context = rclpy.Context()
        rclpy.init(args=[], context=context, domain_id=domain)
        stack.callback(context.try_shutdown)
        node = rclpy.create_node("driver", context=context)
        stack.callback(node.destroy_node)
        driver = Driver(node)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        doctor = stack.enter_context(subprocess.Popen(words, env=environment, text=True, **pipes))
        stack.callback(doctor.kill)
        deadline = time.monotonic() + 240
        while doctor.poll() is None and time.monotonic() < deadline:
            driver.publish(messages())
            time.sleep(PERIOD_NS / 1e9)
        return subprocess.CompletedProcess(words, doctor.poll(), *doctor.communicate(timeout=1))


@pytest.fixture(autouse=True)
def on_this_computer(monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")


def live(frame, depth_topic, info_topic):
    messages = OUT.camera_messages(replace(fresh(frame), stamp_ns=time.time_ns()))
    return {depth_topic: messages["depth/image"], info_topic: messages["depth/camera_info"]}


def test_it_tells_cameras_apart_and_its_line_starts_a_node_that_finds_people(detector, frame):
    def messages():
        good, other = live(frame, TOPICS.depth, TOPICS.info), OUT.camera_messages(replace(frame, frame_id="rear"))
        twin = {"/front/aligned_depth_to_color/image_raw": good[TOPICS.depth]}
        picture = {"/depth_camera/color/image": other["intensity/image"]}
        return good | twin | picture | {"/rear/depth/image_raw": other["depth/image"]}

    run = run_doctor(next(DOMAINS), messages)
    assert "Start the node" in run.stdout, run.stdout
    _, front, rear, line = run.stdout.split("\n\n")
    assert front.startswith(f"Camera {TOPICS.depth}")
    subjects = ["rate", "lost frames", "clock", "images", "calibration", "transforms", "units", "view", "mount"]
    assert [row[7:20].strip() for row in front.splitlines()[1:]] == subjects
    assert "FAIL" not in front
    assert "FAIL calibration  no CameraInfo" in rear
    assert_one_line_error(run, "calibration")

    if "ros2 launch" not in line:
        with start(*shlex.split(line.partition("--ros-args")[2])) as node:
            node.listen("poses")
            driver = Driver(node.peer)

            def has_found_people():
                driver.publish(live(frame, TOPICS.depth, TOPICS.info))
                return any(len(message.poses) == 3 for message in node.heard["poses"])

            node.wait(has_found_people, 60, "find the people")


def test_a_camera_with_only_a_cloud_passes(detector, frame):
    run = run_doctor(next(DOMAINS), lambda: {"/tof/points": cloud(OUT, now := fresh(frame), points_of(now)[::2, ::2])})
    assert run.returncode == 0, run.stdout + run.stderr
    assert "a point cloud" in run.stdout
    assert "stamps:=arrival" in run.stdout.splitlines()[-1]
    assert ":=/tof/points" in run.stdout.splitlines()[-1]


def test_a_topic_that_nobody_publishes_fails_and_the_others_are_named(detector, frame):
    run = run_doctor(next(DOMAINS), lambda: live(frame, "/range", "/info"), "--depth-topic", "typo")
    assert "nobody publishes images on /typo. Name one with --depth-topic: /range" in run.stdout
    assert_one_line_error(run, "cameras")


def test_a_bad_time_is_refused():
    assert_one_line_error(command("depth-ped", "doctor", "--seconds", "nan"), "--seconds")


def no_tf(target, source, stamp):
    raise InputError(f"no transform from {source} to {target}")


def findings(frame, numbers=range(16), lookup=no_tf, age_ns=0, moves=True, settings=None, **changes):
    heard = Heard(TOPICS, 1.0)
    for number in numbers:
        arrival = NOW_NS + number * PERIOD_NS
        shown = replace(fresh(frame) if moves else frame, stamp_ns=arrival - age_ns)
        messages = OUT.camera_messages(replace(shown, recorded=frame.recorded))
        heard.add(messages["depth/image"], arrival)
        heard.info, heard.ended_ns = messages["depth/camera_info"], arrival
    checked = check_camera(replace(heard, **changes), settings or Settings(), lookup)
    return {finding.subject: finding for finding in checked}


def test_a_good_camera_with_tf_has_nothing_to_mend(frame, clip):
    found = findings(frame, lookup=lambda *_: clip[10].pose)
    assert {finding.level for finding in found.values()} == {"ok"}
    assert found["rate"].text.startswith("20.0 Hz")
    assert found["view"].text.endswith(": 3")
    assert found["mount"].text.startswith(f"{clip[10].pose.translation[2]:.2f} m high")


def test_each_fault_is_found_under_its_own_subject(frame, clip):
    raised = Pose(np.eye(3), np.array([0, 0, 0.5])) @ clip[10].pose
    cases = [
        ("rate", "FAIL", "1 frames", {"numbers": [0]}),
        ("rate", "FAIL", "stopped", {"ended_ns": NOW_NS + 3 * 10**9}),
        ("rate", "warn", "1.0 Hz", {"numbers": [0, 20, 40]}),
        ("lost frames", "warn", "4 of 20", {"numbers": [*range(12), *range(16, 20)]}),
        ("clock", "warn", "5.0 s ahead", {"age_ns": -5 * 10**9}),
        ("calibration", "FAIL", "is silent", {"info": None}),
        ("calibration", "FAIL", "uncalibrated", {"frame": replace(frame, camera=Intrinsics(1, 1, 160, 120))}),
        ("transforms", "warn", "base_link", {}),
        ("transforms", "FAIL", "map", {"settings": Settings(fixed_frame="map")}),
        ("units", "FAIL", "depth_unit", {"frame": replace(frame, depth=frame.depth.clip(0, 9000) * np.uint16(4))}),
        ("view", "warn", "covered", {"frame": replace(frame, depth=frame.depth * 0)}),
        ("view", "FAIL", "frozen", {"moves": False}),
        ("mount", "warn", "Is base_frame on the floor", {"lookup": lambda *_: raised}),
    ]
    for subject, level, words, changes in cases:
        finding = findings(**{"frame": frame} | changes)[subject]
        assert finding.level == level, finding
        assert words in finding.text


def test_what_a_parameter_mends_gets_that_parameter(frame):
    in_millimetres = findings(replace(frame, recorded=frame.depth.astype(np.float32)), range(3))
    assert in_millimetres["images"].parameters == {"depth_unit": "0.001"}
    assert in_millimetres["view"].level == "ok"
    simulated = findings(frame, range(3), age_ns=NOW_NS - 10**9, clock_ns=10**9)
    assert simulated["clock"].parameters == {"use_sim_time": "true"}


def test_launch_lines():
    realsense = Topics("/camera/camera/depth/image_rect_raw", "/camera/camera/depth/camera_info")
    assert [preset_for(each) for each in (realsense, TOPICS, Topics("/a/depth_image"))] == [
        "realsense",
        "generic",
        "gazebo",
    ]
    launch, known = "ros2 launch depth_ped_detector detect.launch.py", Usable(realsense, {"camera": "realsense"}, False)
    assert launch_lines([known], True) == [f"{launch} camera:=realsense"]
    assert launch_lines([known], False) == ["depth-ped node --ros-args -p camera:=realsense"]

    rig = [Usable(Topics("/a", "/b"), {}, True), Usable(Topics("/c", "", "/d"), {}, True)]
    joined = "cameras:=camera1,camera2 depth_topic:=/a,/c info_topic:=/b, intensity_topic:=,/d"
    assert launch_lines(rig, True) == [f"{launch} {joined}"]
    assert launch_lines(rig, False)[0].endswith("-r camera1/depth/camera_info:=/b -r camera2/intensity/image:=/d")
    apart = launch_lines([rig[0], replace(rig[1], has_transforms=False)], True)
    assert apart[1] == f"{launch} namespace:=camera2 depth_topic:=/c intensity_topic:=/d"
