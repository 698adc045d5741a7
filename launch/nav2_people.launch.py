"""The detector, Nav2, and the guard between Nav2 and the base."""

import atexit
import math
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import yaml
from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription, OpaqueFunction
from launch.frontend.parse_substitution import parse_substitution
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.utilities import perform_substitutions
from launch_ros.actions import Node, PushRosNamespace, SetRemap
from launch_ros.parameter_descriptions import ParameterValue

from depth_ped_detector.files import regular_file
from depth_ped_detector.navigation.nav2 import Setup, section, set_up, with_patience
from depth_ped_detector.navigation.settings import GuardSettings
from depth_ped_detector.options import parse_setting
from launch import LaunchDescription

PACKAGE = "depth_ped_detector"
TREES = {
    "default_nav_to_pose_bt_xml": "navigate_to_pose_w_replanning_and_recovery.xml",
    "default_nav_through_poses_bt_xml": "navigate_through_poses_w_replanning_and_recovery.xml",
}


def start(context: Any) -> list[Any]:
    given = {name: value for name, value in context.launch_configurations.items() if value}
    # Absolute, so that it stays the same where Nav2's launch file pushes it again, as it does after Jazzy.
    namespace = f"/{given.get('namespace', '').strip('/')}".rstrip("/")
    own = read_parameters(Path(given["nav2_params"]).expanduser(), namespace, context)
    layer = yaml.safe_load(Path(__file__).with_name("nav2_people.yaml").read_bytes())
    setup = set_up(own, layer, namespace, os.environ.get("ROS_DISTRO", ""))
    params_file = write_parameters(setup)
    clock = {"use_sim_time": parse_setting("use_sim_time", given.get("use_sim_time", "false"), bool)}

    guarding = setup.guard | ({"footprint": ""} if "robot_radius" in given else {}) | GuardSettings.parse(given)
    GuardSettings(**guarding)  # a bad value would restart the guard for ever
    guard = Node(
        package=PACKAGE,
        executable="guard_node",
        parameters=[{name: ParameterValue(value, value_type=type(value)) for name, value in guarding.items()}, clock],
        remappings=[("cmd_vel", setup.base_topic)],
        output="screen",
        respawn=True,
    )
    frames = {name: given.get(name, frame) for name, frame in setup.detector.items()}
    detector = include(PACKAGE, "detect.launch.py", namespace=namespace, **frames)
    navigation = [SetRemap(*pair) for pair in setup.remappings]
    navigation.append(include("nav2_bringup", "navigation_launch.py", namespace=namespace, params_file=params_file))
    monitor = monitor_nodes(setup, clock) if setup.needs_monitor else []
    # As in Nav2, each namespace has its own tf.
    robot = [PushRosNamespace(namespace or "/"), SetRemap("/tf", "tf"), SetRemap("/tf_static", "tf_static")]
    return [GroupAction([*robot, guard, detector, GroupAction(navigation), *monitor])]


def include(package: str, name: str, **arguments: str) -> GroupAction:
    source = PythonLaunchDescriptionSource(f"{get_package_share_directory(package)}/launch/{name}")
    # In a group, so that one file's `params_file` doesn't reach the other.
    return GroupAction([IncludeLaunchDescription(source, launch_arguments=arguments.items())])


def read_parameters(path: Path, namespace: str, context: Any) -> Any:
    """With `$(...)` and `<robot_namespace>` filled in, as Nav2's launch files do."""
    with regular_file(path).open("rb") as file:
        text = yaml.safe_dump(yaml.safe_load(file), width=math.inf, allow_unicode=True)  # a comment may hold `$(`
    text = perform_substitutions(context, parse_substitution(text))
    return yaml.safe_load(text.replace("<robot_namespace>", namespace))


def write_parameters(setup: Setup) -> str:
    """With the behaviour trees beside them."""
    folder = Path(tempfile.mkdtemp(prefix="nav2_people_"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    navigator = section(setup.parameters, "bt_navigator")
    for name, stock in TREES.items():
        path = navigator.get(name) or f"{get_package_share_directory('nav2_bt_navigator')}/behavior_trees/{stock}"
        tree = regular_file(Path(path))
        (patient := folder / stock).write_bytes(with_patience(tree.read_bytes()))
        navigator[name] = str(patient)
    (file := folder / "nav2_params.yaml").write_text(yaml.safe_dump(setup.parameters))
    return str(file)


def monitor_nodes(setup: Setup, clock: dict[str, bool]) -> list[Node]:
    own = section(setup.parameters, "collision_monitor")
    managed = {"autostart": True, "node_names": ["collision_monitor"]}
    return [
        Node(package="nav2_collision_monitor", executable="collision_monitor", parameters=[own, clock]),
        Node(
            package="nav2_lifecycle_manager",
            executable="lifecycle_manager",
            name="collision_monitor_manager",
            parameters=[managed, clock],
        ),
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("nav2_params", description="The robot's own Nav2 parameter file."),
            DeclareLaunchArgument("use_sim_time", default_value="false"),
            *(
                DeclareLaunchArgument(name, default_value="", description=text)
                for name, text in GuardSettings.help().items()
            ),
            OpaqueFunction(function=start),
        ]
    )
