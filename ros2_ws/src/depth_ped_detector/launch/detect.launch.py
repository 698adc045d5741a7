"""The detector, and optionally a recording and RViz."""

from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from depth_ped_detector.options import parse_setting
from depth_ped_detector.settings import HELP, Settings
from launch import LaunchDescription

PACKAGE = "depth_ped_detector"
TOPICS = {"depth_topic": "depth/image", "info_topic": "depth/camera_info", "intensity_topic": "intensity/image"}
ARGUMENTS = {
    "bag": "A recording to play into the node. The launch ends with it.",
    "loop": "Whether to play the recording again and again.",
    "rviz": "Whether to start RViz.",
    "namespace": "For the node and its inputs, so that cameras can run side by side.",
    "params_file": "A YAML file of parameters. Launch arguments win over it.",
    "use_sim_time": "Whether to follow /clock.",
    **{name: f"Read {topic} from this topic." for name, topic in TOPICS.items()},
}


def start(context: Any) -> list[Node]:
    given = {name: value for name, value in context.launch_configurations.items() if value}
    share, namespace = Path(get_package_share_directory(PACKAGE)), given.get("namespace", "")

    def is_on(name: str) -> bool:
        return bool(parse_setting(name, given.get(name, "false"), bool))

    values = Settings.parse(given)
    values |= {"use_sim_time": is_on("use_sim_time")} if "use_sim_time" in given else {}
    params_file = Path(given.get("params_file", share / "config" / "detector.yaml")).expanduser()
    if not params_file.is_file():  # launch_ros would only warn, and run on defaults
        raise FileNotFoundError(f"params_file {params_file} does not exist")

    remappings = [(topic, given[name]) for name, topic in TOPICS.items() if name in given]
    nodes = []
    if "bag" in given:
        # The player publishes plain images on topics of its own, whatever the bag holds.
        remappings = [(topic, f"player/{topic}") for topic in TOPICS.values()]
        arguments = ["play", given["bag"], *["--loop"] * is_on("loop")]
        arguments += [f"--{name.replace('_', '-')}={given[name]}" for name in TOPICS if name in given]
        nodes.append(
            Node(
                package=PACKAGE,
                executable="depth-ped",
                namespace=namespace,
                arguments=arguments,
                remappings=remappings,
                output="screen",
                on_exit=Shutdown(),
            )
        )
    parameters = [
        str(params_file),
        {name: ParameterValue(value, value_type=type(value)) for name, value in values.items()},
    ]
    nodes.append(
        Node(
            package=PACKAGE,
            executable="detector_node",
            namespace=namespace,
            parameters=parameters,
            remappings=remappings,
            output="screen",
            on_exit=Shutdown(),
        )
    )
    if is_on("rviz"):
        arguments = [
            "-d",
            str(share / "rviz" / "detector.rviz"),
            *(["-f", given["fixed_frame"]] if "fixed_frame" in given else []),
        ]
        nodes.append(Node(package="rviz2", executable="rviz2", namespace=namespace, arguments=arguments))
    return nodes


def generate_launch_description() -> LaunchDescription:
    # Empty means "not given", so that a default never overrides the parameter file.
    declarations = [
        DeclareLaunchArgument(name, default_value="", description=text) for name, text in (ARGUMENTS | HELP).items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start)])
