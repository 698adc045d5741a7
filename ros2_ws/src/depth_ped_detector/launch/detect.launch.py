"""The detector, and optionally a recording and RViz."""

from functools import partial
from pathlib import Path
from typing import Any

import yaml
from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from depth_ped_detector.files import regular_file
from depth_ped_detector.options import parse_setting
from depth_ped_detector.settings import HELP, SHIPPED_MODELS, Settings
from launch import LaunchDescription

PACKAGE = "depth_ped_detector"
TOPICS = {"depth_topic": "depth/image", "info_topic": "depth/camera_info", "intensity_topic": "intensity/image"}
ARGUMENTS = {
    "bag": "A recording to play into the node. The launch ends with it.",
    "intrinsics": "FX,FY,CX,CY for a recording without camera info.",
    "loop": "Whether to play the recording again and again.",
    "rviz": "Whether to start RViz.",
    "namespace": "For the node and its inputs, so that cameras can run side by side.",
    "params_file": "A YAML file of parameters. Launch arguments win over it.",
    "use_sim_time": "Whether to follow /clock.",
    **{name: f"Read {topic} from this topic; one for each camera." for name, topic in TOPICS.items()},
}


def start(context: Any) -> list[Node]:
    given = {name: value for name, value in context.launch_configurations.items() if value}
    share, namespace = Path(get_package_share_directory(PACKAGE)), given.get("namespace", "")
    values = Settings.parse(given)
    if "use_sim_time" in given or "bag" in given:  # a recording's stamps are current only on its own clock
        values["use_sim_time"] = is_on(given, "use_sim_time", default="true")
    clock = [{"use_sim_time": values.get("use_sim_time", False)}]
    # launch_ros would only warn of the first, and the second would restart the node for ever.
    params_file = regular_file(Path(given.get("params_file", share / "config" / "detector.yaml")).expanduser())
    if values.get("model", Settings.model) not in SHIPPED_MODELS:
        regular_file(Path(values["model"]).expanduser())

    run = partial(Node, package=PACKAGE, namespace=namespace, output="screen")
    cameras = Settings(cameras=given.get("cameras") or parameter_in(params_file, "cameras")).camera_names()
    nodes = []
    if "bag" in given:
        if any(cameras):
            raise ValueError("bag:= plays one camera: for several, use ros2 bag play --clock, and use_sim_time:=true")
        # The player publishes plain images on topics of its own, whatever the bag holds.
        remappings = [(topic, f"player/{topic}") for topic in TOPICS.values()]
        arguments = player_arguments(given, params_file)
        nodes.append(run(executable="depth-ped", arguments=arguments, remappings=remappings, on_exit=end))
    else:
        remappings = [pair for name in TOPICS if name in given for pair in remapped(name, given[name], cameras)]
    typed = {name: ParameterValue(value, value_type=type(value)) for name, value in values.items()}
    nodes.append(
        run(
            executable="detector_node",
            parameters=[str(params_file), typed],
            remappings=remappings,
            on_exit=fail_on_error if "bag" in given else None,
            respawn=True,
            respawn_delay=1.0,
        )
    )
    if is_on(given, "rviz"):
        arguments = ["-d", str(share / "rviz" / "detector.rviz")]
        arguments += ["-f", given["fixed_frame"]] if "fixed_frame" in given else []
        nodes.append(
            Node(package="rviz2", executable="rviz2", namespace=namespace, arguments=arguments, parameters=clock)
        )
    return nodes


def parameter_in(params_file: Path, parameter: str) -> str:
    """The file's value for this node, as a launch argument would give it."""
    found, sections = "", [("", yaml.safe_load(params_file.read_bytes()))]
    for name, section in sections:  # it grows, since namespaces may nest
        if isinstance(section, dict):
            sections += section.items()
            if str(name).endswith(("*", PACKAGE)):
                found = section.get("ros__parameters", {}).get(parameter, found)
    return ",".join(found) if isinstance(found, list) else str(found)


def is_on(given: dict[str, str], name: str, default: str = "false") -> bool:
    return bool(parse_setting(name, given.get(name, default), bool))


def remapped(argument: str, text: str, cameras: list[str]) -> list[tuple[str, str]]:
    topics = [topic.strip() for topic in text.split(",")]
    if len(topics) != len(cameras):
        raise ValueError(f"{argument} needs one topic for each of the cameras, with commas between them")
    own = [f"{camera}/{TOPICS[argument]}" if camera else TOPICS[argument] for camera in cameras]
    return [(name, topic) for name, topic in zip(own, topics, strict=True) if topic]


def player_arguments(given: dict[str, str], params_file: Path) -> list[str]:
    arguments = ["play", given["bag"]]
    arguments += ["--loop"] if is_on(given, "loop") else []
    arguments += ["--clock"] if is_on(given, "use_sim_time", default="true") else []
    if unit := given.get("depth_unit") or parameter_in(params_file, "depth_unit"):
        arguments += [f"--depth-unit={unit}", "--keep-unit"]
    passed_on = [name for name in (*TOPICS, "intrinsics") if name in given]
    return arguments + [f"--{name.replace('_', '-')}={given[name]}" for name in passed_on]


def fail_on_error(event: Any, context: Any) -> None:
    """Scripts need `ros2 launch` itself to fail, and the player would wait for ever. A signal's status is negative."""
    if event.returncode > 0 and not context.is_shutdown:
        raise RuntimeError("the recording could not be played: see the error above")


def end(event: Any, context: Any) -> Shutdown:
    fail_on_error(event, context)
    return Shutdown()


def generate_launch_description() -> LaunchDescription:
    # Empty means "not given", so that a default never overrides the parameter file.
    declarations = [
        DeclareLaunchArgument(name, default_value="", description=text) for name, text in (ARGUMENTS | HELP).items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start)])
