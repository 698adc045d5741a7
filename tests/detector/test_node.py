"""The real node in another process, over real DDS."""

import itertools
import json
import os
import time
from dataclasses import replace

import numpy as np
import psutil
import pytest

pytest.importorskip("rclpy", reason="rclpy has no build for this Python")

from forms import BAD_DEPTH, DEPTH_FORMS, INFO_FORMS, INTENSITY_FORMS, cloud, unorganised
from harness import Harness
from helpers import assert_one_line_error, assert_same_places, command, detect, doubled, radial, write_bag
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data

from depth_ped_detector.cameras import PRESETS
from depth_ped_detector.io.images import stamp_ns
from depth_ped_detector.io.messages import ERROR, OK, WARN, Messages
from depth_ped_detector.io.obstacles import POINT
from depth_ped_detector.ros.types import is_installed, make_message, message_class
from ped_training.evaluation.conditions import points_of

OUT = Messages(make_message)
DOMAINS = itertools.count(int(os.environ.get("FIRST_ROS_DOMAIN", 1)))  # runs side by side start 30 apart
STAMPS = itertools.count(10**10, 10**8)
needs_tf2 = pytest.mark.skipif(not is_installed("tf2_ros"), reason="tf2 comes only with a ROS distribution")


def start(*arguments, namespace="", domain=None, **parameters):
    flags = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
    return Harness(domain or next(DOMAINS), [*arguments, *flags], namespace)


def fresh(frame, **changes):
    """Under the next stamp, and a millimetre off now and then, as no real picture repeats."""
    frame = replace(frame, stamp_ns=next(STAMPS), recorded=None, **changes)
    return replace(frame, depth=np.where(frame.depth, frame.depth + frame.stamp_ns // 10**8 % 2, 0).astype(np.uint16))


def far_wall(frame):
    return np.random.default_rng(0).integers(7990, 8010, frame.depth.shape).astype(np.uint16)


def places(message):
    return [(pose.position.x, pose.position.y, pose.position.z) for pose in message.poses]


def read_points(cloud, names):
    """By the message's own fields, as a stranger's node would."""
    fields = {field.name: field for field in cloud.fields}
    kinds = {name: {6: "<u4", 7: "<f4"}[fields[name].datatype] for name in names}
    columns = [
        np.ndarray(cloud.width, kinds[name], cloud.data, fields[name].offset, cloud.point_step) for name in names
    ]
    return np.column_stack(columns)


def await_status(node, level, *words, keep=lambda: None):
    """Waits for a new diagnostic like this, calling `keep` meanwhile. Returns its figures."""
    heard = node.heard["/diagnostics"]
    heard.clear()

    def matching():
        keep()
        statuses = [message.status[0] for message in heard]
        return [s for s in statuses if s.level[0] == level and all(word in s.message for word in words)]

    node.wait(matching, 60, f"report level {level} with {words}")
    return {pair.key: pair.value for pair in matching()[-1].values}


def await_poses(node, send):
    """Sends until there is an answer, for publishers that the node has yet to match."""
    node.pause(0.1)
    node.heard["poses"].clear()
    node.wait(lambda: (send(), node.pause(0.1)) and node.heard["poses"], 60, "answer")
    return node.heard["poses"][-1]


def call(node, service, name, request):
    client = next((each for each in node.peer.clients if each.srv_type is service), None)
    if client is None:
        client = node.peer.create_client(service, f"depth_ped_detector/{name}")
        node.wait(client.service_is_ready, 60, f"offer {name}")
        node.pause(0.3)
    future = client.call_async(request)
    node.wait(future.done, 240, f"answer {name}")
    return future.result()


@pytest.fixture
def expected(detector, frame):
    return detector.detect(frame.depth, frame.camera).positions


def test_the_node_gives_the_commands_people_with_the_frames_stamps(tmp_path, clip):
    frames = [replace(frame, pose=None) for frame in clip]
    lines = detect(write_bag(tmp_path / "bag", frames))
    with start() as node:
        node.listen("obstacles", "tracks", "predictions", "markers", "debug_image", "poses")
        player = node.connect(with_intensity=True)
        for frame, line in zip(frames, lines, strict=True):
            poses = node.step(player, frame, "poses")
            node.wait(
                lambda f=frame: any(stamp_ns(m.markers[0]) == f.stamp_ns for m in node.heard["markers"]), 20, "mark"
            )
            assert poses.header.frame_id == frame.frame_id
            np.testing.assert_allclose(places(poses), [person["position"] for person in line["people"]], atol=6e-4)
            bodies = [marker for marker in node.heard["markers"][-1].markers if marker.ns == "bodies"]
            assert [marker.id for marker in bodies] == [person["id"] for person in line["people"]]
            for marker, person in zip(bodies, line["people"], strict=True):
                size = np.array([marker.scale.x, marker.scale.z]) * frame.camera.fx / marker.pose.position.z
                np.testing.assert_allclose(size, person["box"][2:], atol=0.06)
        node.wait(
            lambda: all(
                len(node.heard[name]) == len(frames) for name in ("obstacles", "predictions", "tracks", "debug_image")
            ),
            20,
            "publish for every frame",
        )
        points = np.frombuffer(node.heard["obstacles"][12].data, POINT)
        for person in lines[12]["people"]:
            np.testing.assert_allclose(points[points["id"] == person["id"]]["vx"], person["velocity"][0], atol=6e-4)
        tracks = read_points(node.heard["tracks"][12], ["id", "x", "y", "z"]).tolist()
        listed = sorted((person["id"], *person["position"]) for person in lines[12]["people"] + lines[12]["hidden"])
        np.testing.assert_allclose(sorted(tracks), listed, atol=6e-4)
        assert read_points(node.heard["predictions"][12], ["t"]).max() == 2
        assert node.interrupt() == 0
        assert "Traceback" not in node.log()


def test_a_cold_start_compiles_before_it_subscribes_and_says_so(frame, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    for is_cold in (True, False):
        with start() as node:
            if is_cold:
                node.listen("stop", "/diagnostics")
                await_status(node, ERROR, "compiling")
                node.wait(lambda: node.heard["stop"] and node.heard["stop"][-1].width, 20, "ask for a stop")
            node.listen("poses", "debug_image")
            player = node.connect(with_intensity=True)
            assert ("Compiling" in node.log()) == is_cold
            cached = set(tmp_path.rglob("*.nbc"))
            assert len(node.step(player, fresh(frame), "poses").poses) == 3
            for _ in range(6):
                node.step(player, fresh(frame, depth=np.where(frame.depth < 6000, 0, frame.depth)), "debug_image")
            assert set(tmp_path.rglob("*.nbc")) == cached  # nothing was left to compile


def test_every_raw_form_and_a_size_change_give_the_same_people(frame, expected):
    with start() as node:
        node.listen("poses")
        player = node.connect(with_intensity=True)
        for topic, forms in (("depth/image", DEPTH_FORMS), ("intensity/image", INTENSITY_FORMS)):
            for name, form in forms.items():
                if hasattr(message := form(OUT, now := fresh(frame)), "encoding"):
                    node.heard["poses"].clear()
                    player.send(OUT.camera_messages(now) | {topic: message})
                    node.wait(lambda: node.heard["poses"], 20, f"answer {name}")
                    assert_same_places(places(node.heard["poses"][0]), expected)
        for form in INFO_FORMS.values():
            messages = OUT.camera_messages(fresh(frame))
            player.send({"depth/camera_info": form(messages.pop("depth/camera_info"))})
            assert_same_places(
                places(await_poses(node, lambda: player.send({"depth/image": OUT.image(fresh(frame), frame.depth)}))),
                expected,
            )
        assert_same_places(places(node.step(player, fresh(doubled(frame)), "poses")), expected, 0.06)


def test_compressed_topics_with_a_latched_info_and_best_effort_images(frame, expected):
    remaps = ["-r", "depth/image:=/d/compressedDepth", "-r", "intensity/image:=/ir/compressed"]
    with start(*remaps) as node:
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        info = node.peer.create_publisher(message_class("sensor_msgs/CameraInfo"), "depth/camera_info", latched)
        info.publish(OUT.camera_messages(frame)["depth/camera_info"])
        node.listen("poses", "/diagnostics")
        kind = message_class("sensor_msgs/CompressedImage")
        depth, ir = (
            node.peer.create_publisher(kind, name, qos_profile_sensor_data)
            for name in ("/d/compressedDepth", "/ir/compressed")
        )

        clock = node.peer.create_publisher(message_class("rosgraph_msgs/Clock"), "/clock", 10)

        def send(form):
            ir.publish(INTENSITY_FORMS["JPEG"](OUT, now := fresh(frame)))
            clock.publish(make_message("rosgraph_msgs/Clock", clock=OUT.header(now.stamp_ns, "").stamp))
            depth.publish(form(OUT, now))

        for name, form in DEPTH_FORMS.items():
            if hasattr(form(OUT, frame), "format"):
                assert_same_places(
                    places(await_poses(node, lambda form=form: send(form))),
                    expected,
                    0.06 if "inverse" in name else 0.03,
                )
        assert (
            await_status(node, OK, keep=lambda: (send(DEPTH_FORMS["compressed PNG"]), node.pause(0.05)))["intensity"]
            == "True"
        )
        await_status(node, ERROR, "JPEG", keep=lambda: send(BAD_DEPTH["JPEG"]))


def test_faults_are_named_never_empty_and_heal(frame):
    with start() as node:
        node.listen("poses", "obstacles", "clearing", "stop", "debug_image", "/diagnostics")
        stray = node.peer.create_publisher(message_class("sensor_msgs/Image"), "/camera/depth/image_raw", 1)
        await_status(node, ERROR, "/depth/image is silent", stray.topic_name)
        player = node.connect(with_intensity=True)

        def play(**changes):
            return lambda: node.step(player, fresh(frame, **changes))

        def send(make):
            return lambda: (player.send({"depth/image": make()}), node.pause(0.05))

        await_status(
            node, ERROR, "/depth/camera_info is silent", keep=send(lambda: OUT.image(fresh(frame), frame.depth))
        )
        stuck = fresh(frame)
        faults = {
            "noise": play(depth=np.random.default_rng(0).integers(500, 8000, frame.depth.shape).astype(np.uint16)),
            "silent": lambda: None,
            "stuck at one value": play(depth=np.full_like(frame.depth, 3000)),
            "straight cut": play(depth=np.vstack([far_wall(frame)[:150], frame.depth[150:] * 0])),
            "frozen": lambda: node.step(player, replace(fresh(frame), depth=far_wall(frame))),
            "stalled": send(lambda: OUT.image(stuck, far_wall(frame))),
            "too short": send(lambda: BAD_DEPTH["too short"](OUT, fresh(frame))),
        }
        for cause, keep in faults.items():
            await_status(node, OK, keep=play())
            node.wait(lambda: (play()(), node.heard["stop"][-1].width == 0)[1], 20, "lift the stop")
            await_status(node, ERROR, cause, keep=keep)
            node.pause(0.2)
            for name in ("poses", "obstacles", "clearing", "stop"):
                node.heard[name].clear()
            node.wait(lambda keep=keep: (keep(), len(node.heard["stop"]) > 2)[1], 20, "ask for a stop")
            assert all(points.width >= 4 for points in node.heard["stop"])
            assert not node.heard["poses"] + node.heard["clearing"]
            assert all(points.width for points in node.heard["obstacles"])  # those who were there are remembered

        await_status(node, WARN, "depth alone", keep=play(intensity=None))
        await_status(node, WARN, "depth alone", "160x120", keep=play(intensity=frame.intensity[::2, ::2]))
        player.send({"depth/image": BAD_DEPTH["yuv422"](OUT, fresh(frame))})
        node.pause(0.1)
        await_status(node, WARN, "yuv422", keep=play())
        empty = node.step(player, fresh(frame, depth=far_wall(frame)), "obstacles")
        assert (empty.width, [field.name for field in empty.fields][:3]) == (0, ["x", "y", "z"])


def test_an_unseen_region_is_an_obstacle_and_no_stop(frame):
    depth = far_wall(frame)
    depth[:, :130] = 0
    with start() as node:
        node.listen("poses", "obstacles", "bodies", "clearing", "stop", "/diagnostics")
        player = node.connect(with_intensity=False)

        def play():
            return node.step(player, fresh(frame, depth=depth, intensity=None), "obstacles")

        figures = await_status(node, ERROR, "hole", keep=play)
        assert (figures["blind"], figures["broken"]) == ("True", "False")
        ((left, top, width, height),) = json.loads(figures["unseen"])
        assert (left, top, height) == (0, 0, 240) and 130 <= width < 160
        points = np.frombuffer(play().data, POINT)
        assert len(points) >= 4 and (points["x"] < 0).all()
        node.wait(lambda: (play(), node.heard["stop"][-1].width == 0)[1], 20, "lift the stop")
        node.wait(lambda: node.heard["clearing"] and node.heard["bodies"], 20, "clear")
        assert not node.heard["poses"]


def test_a_burst_is_dropped_and_counted_and_the_newest_frame_is_answered(frame):
    with start() as node:
        node.listen("poses", "/diagnostics")
        player = node.connect(with_intensity=False)
        # Without a calibration, frames can only replace each other.
        for _ in range(5):
            player.send({"depth/image": OUT.image(last := fresh(frame), frame.depth)})
            node.pause(0.05)
        player.send({"depth/camera_info": OUT.camera_messages(frame)["depth/camera_info"]})
        node.wait(lambda: node.heard["poses"], 20, "answer")
        assert [stamp_ns(message) for message in node.heard["poses"]] == [last.stamp_ns]
        assert await_status(node, ERROR)["dropped_frames"] == "4"


def test_lifecycle_and_parameters(frame):
    def set_parameter(name, value):
        request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
        return call(node, SetParameters, "set_parameters", request).results[0]

    def change(*transitions):
        for transition in transitions:
            assert call(
                node, ChangeState, "change_state", ChangeState.Request(transition=Transition(id=transition))
            ).success

    with start(autostart="false", camera_height=1) as node:
        node.listen("/diagnostics")
        await_status(node, ERROR, "not active")
        change(Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE)
        node.listen("poses")
        player = node.connect(with_intensity=False)
        assert len(node.step(player, fresh(frame), "poses").poses) == 3
        assert set_parameter("min_score", 1).successful
        assert len(node.step(player, fresh(frame), "poses").poses) == 0
        for name, value in (("min_score", 2), ("min_score", 1.5), ("min_score", "high"), ("camera", "zed")):
            assert name in (result := set_parameter(name, value)).reason
            assert not result.successful
        (described,) = call(
            node, DescribeParameters, "describe_parameters", DescribeParameters.Request(names=["min_score"])
        ).descriptors
        assert described.description and described.floating_point_range[0].to_value == 1

        change(Transition.TRANSITION_DEACTIVATE)
        await_status(node, ERROR, "not active", keep=lambda: (player.publish(fresh(frame)), node.pause(0.05)))
        change(Transition.TRANSITION_CLEANUP, Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE)
        assert await_poses(node, lambda: player.publish(fresh(frame))).poses == []

        sizes = []
        for _ in range(3):
            for _ in range(6):
                change(Transition.TRANSITION_DEACTIVATE, Transition.TRANSITION_CLEANUP)
                change(Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE)
            sizes.append(psutil.Process(node.process.pid).memory_info().rss)
        assert sizes[-1] - sizes[0] < 12e6  # a model alone is 2.8 MB


def test_two_cameras_side_by_side_with_presets(frame, expected):
    domain = next(DOMAINS)
    with (
        start(namespace="front", domain=domain, camera="ifm") as front,
        start(namespace="rear", domain=domain, camera="gazebo") as rear,
    ):
        in_link_frame = expected[:, [2, 0, 1]] * (1, -1, -1)
        for node, preset, seen, truth in (
            (front, "ifm", radial(frame), expected),
            (rear, "gazebo", replace(frame, frame_id="camera_link"), in_link_frame),
        ):
            node.listen("poses")
            names = {"depth/image": PRESETS[preset].depth, "depth/camera_info": PRESETS[preset].info}
            publishers = {
                key: node.peer.create_publisher(type(OUT.camera_messages(seen)[key]), name, 5)
                for key, name in names.items()
            }

            def send(publishers=publishers, seen=seen):
                for key, publisher in publishers.items():
                    publisher.publish(OUT.camera_messages(fresh(seen))[key])

            found = np.array(places(await_poses(node, send)))
            np.testing.assert_allclose(np.sort(found, axis=0), np.sort(truth, axis=0), atol=0.03)


@pytest.mark.parametrize("stamps", ["header", "arrival"])
def test_stamps_of_another_clock_stop_the_robot_but_keep_their_people(frame, stamps):
    with start(use_sim_time="false", stamps=stamps) as node:
        node.listen("poses", "stop", "/diagnostics")
        player = node.connect(with_intensity=False)

        def play(age):
            return lambda: (player.publish(replace(fresh(frame), stamp_ns=time.time_ns() - age)), node.pause(0.1))

        for age, cause in ((30 * 10**9, "s old"), (-30 * 10**9, "future"), (time.time_ns() - 10**9, "stamps:=arrival")):
            if stamps == "header":
                await_status(node, ERROR, cause, keep=play(age))
                node.wait(lambda: node.heard["stop"][-1].width, 20, "ask for a stop")
            poses = await_poses(node, play(age))
            assert len(poses.poses) == 3
            assert (abs(stamp_ns(poses) - time.time_ns()) < 20e9) == (stamps == "arrival")
        keep = play(0 if stamps == "header" else 30 * 10**9)
        node.wait(lambda: (keep(), node.heard["stop"][-1].width == 0)[1], 20, "lift the stop")


def test_frames_that_never_arrive_are_counted_from_the_stamps(frame):
    with start() as node:
        node.listen("debug_image", "/diagnostics")
        player = node.connect(with_intensity=False)
        for index in range(40):
            if (now := fresh(frame)) and (index < 12 or index % 3 == 0):
                node.step(player, now)
        figures = await_status(node, WARN, "lost before they arrive", keep=lambda: node.step(player, fresh(frame)))
        assert figures["lost_frames"] == "18"


def test_a_point_cloud_needs_no_camera_info(frame, expected):
    with start("-r", "depth/image:=/points") as node:
        node.listen("poses")
        publisher = node.peer.create_publisher(message_class("sensor_msgs/PointCloud2"), "/points", 5)
        for _ in range(2):  # only a very sure person is reported in the first frame
            poses = await_poses(
                node, lambda: publisher.publish(cloud(OUT, fresh(frame), unorganised(points_of(frame))))
            )
        assert_same_places(places(poses), expected, 0.08)


def test_several_cameras_without_tf_are_each_named_and_never_empty(frame):
    with start("-p", "rear.camera:=zed", cameras="[front,rear]") as node:
        node.listen("poses", "/diagnostics")
        front = node.connect(with_intensity=False, camera="front")
        causes = ("front: blind: no transform", "rear: blind: /rear/zed/zed_node/depth/depth_registered is silent")
        await_status(node, ERROR, *causes, keep=lambda: (front.publish(fresh(frame)), node.pause(0.05)))
        names = [status.name for status in node.heard["/diagnostics"][-1].status]
        assert names == ["depth_ped_detector", "depth_ped_detector: front", "depth_ped_detector: rear"]
        assert not node.heard["poses"]


def test_a_target_is_chosen_while_the_node_runs(frame, expected):
    with start(follow="nearest") as node:
        node.listen("debug_image", "target", "target_state")
        player = node.connect(with_intensity=True)

        def state_becomes(text):
            states = node.heard["target_state"]
            node.wait(lambda: node.step(player, fresh(frame)) and states and states[-1].data.startswith(text), 20, text)
            return states[-1].data

        nearest = int(state_becomes("following").split()[1])
        position = node.step(player, fresh(frame), "target").pose.position
        closest = min(expected, key=lambda place: np.hypot(place[0], place[2]))
        np.testing.assert_allclose([position.x, position.y, position.z], closest, atol=0.05)
        for number, text in ((nearest % 2 + 1, f"following {nearest % 2 + 1}"), (99, "searching")):
            request = SetParameters.Request(parameters=[Parameter("follow", value=number).to_parameter_msg()])
            assert call(node, SetParameters, "set_parameters", request).results[0].successful
            state_becomes(text)


@needs_tf2
def test_people_are_tf_frames_on_request(clip):
    with start(fixed_frame="odom", body_frames=True) as node:
        node.listen("detections")
        links = []
        node.peer.create_subscription(
            message_class("tf2_msgs/TFMessage"), "/tf", lambda m: links.extend(m.transforms), 99
        )
        player = node.connect(with_intensity=False)

        def bodies():
            return {link.child_frame_id: link for link in links if link.child_frame_id.startswith("body_")}

        node.wait(lambda: (player.publish(fresh(clip[10])), node.pause(0.1), len(bodies()) >= 3)[2], 60, "give frames")
        node.pause(0.3)
        for detection in node.heard["detections"][-1].detections:
            link = bodies()[f"body_{detection.id}"]
            assert link.header.frame_id == "odom"
            assert link.transform.translation.x == pytest.approx(detection.bbox.center.position.x)


@needs_tf2
def test_two_cameras_share_their_tracks_and_a_dead_one_does_not_silence_the_other(clip):
    with start(cameras="front,rear", fixed_frame="odom") as node:
        node.listen("detections", "stop", "/diagnostics")
        players = {name: node.connect(with_intensity=False, camera=name) for name in ("front", "rear")}

        def play(*names):
            now = fresh(clip[10])
            for name in names:
                players[name].publish(replace(now, frame_id=f"{name}_optical"))
            node.pause(0.1)

        await_status(node, OK, keep=lambda: play("front", "rear"))
        await_status(node, ERROR, "rear: blind", "silent", keep=lambda: play("front"))
        assert [status.level[0] for status in node.heard["/diagnostics"][-1].status] == [ERROR, OK, ERROR]
        latest = node.step(players["front"], fresh(clip[10], frame_id="front_optical"), "detections")
        assert {each.id for message in node.heard["detections"] for each in message.detections} == {"1", "2", "3"}
        assert all(0 < each.results[0].pose.covariance[0] < 0.1**2 for each in latest.detections)


def test_a_missing_transform_is_an_error_and_nothing_is_published(frame):
    with start(fixed_frame="odom") as node:
        node.listen("poses", "/diagnostics")
        player = node.connect(with_intensity=False)
        await_status(node, ERROR, "no transform", "odom", keep=lambda: (player.publish(fresh(frame)), node.pause(0.05)))
        assert not node.heard["poses"]


@needs_tf2
def test_tf2_poses_through_a_loop_and_going_stale(clip, detector):
    with start(fixed_frame="odom") as node:
        node.listen("poses", "detections", "detections_2d", "/diagnostics")
        player = node.connect(with_intensity=False)
        for first in (27, 5):  # outside the crossing; the second pass goes back in time
            frames = iter(clip[first:])
            await_poses(node, lambda frames=frames: player.publish(next(frames)))
            poses = node.step(player, frame := next(frames), "poses")
            people = detector.detect(frame.depth, frame.camera)
            assert poses.header.frame_id == "odom"
            np.testing.assert_allclose(places(poses), frame.pose.apply(people.positions), atol=1e-3)
            node.pause(0.2)
            np.testing.assert_allclose(
                [d.bbox.size_y for d in node.heard["detections_2d"][-1].detections], people.boxes[:, 3]
            )
            assert [d.bbox.center for d in node.heard["detections"][-1].detections] == list(poses.poses)
        await_status(node, ERROR, "stale", keep=lambda: (player.publish(fresh(frame, pose=None)), node.pause(0.05)))


@pytest.mark.parametrize(
    ("parameter", "cause"),
    [
        ("model:=nowhere.npz", "nowhere.npz"),
        ("min_score:=7.5", "min_score"),
        ("camera:=webcam", "realsense"),
        ("fixed_fram:=odom", "fixed_frame"),
        ("cameras:=a,b,c,d,e,f,g", "up to 6"),
        ("rear.mask:=m.png", "for no camera"),
        ("body_box:=[0.0,1.0]", "XMIN"),
    ],
)
def test_a_bad_parameter_ends_the_node_with_one_line(monkeypatch, parameter, cause):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    monkeypatch.setenv("ROS_DOMAIN_ID", str(next(DOMAINS)))
    assert_one_line_error(command("depth-ped", "node", "--ros-args", "-p", parameter), cause)
