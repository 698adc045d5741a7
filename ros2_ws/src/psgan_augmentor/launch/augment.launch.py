"""Augments a bag, and ends when the data set is written."""

from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription
from psgan_augmentor.ros.settings import NodeSettings


def start(context: Any) -> list[Node]:
    values = NodeSettings.parse({name: value for name, value in context.launch_configurations.items() if value})
    parameters = {name: ParameterValue(value, value_type=type(value)) for name, value in values.items()}
    return [
        Node(
            package="psgan_augmentor",
            executable="augmentor_node",
            parameters=[parameters],
            output="screen",
            on_exit=fail,
        )
    ]


def fail(event: Any, context: Any) -> None:
    """Scripts need `ros2 launch` itself to fail, which a node's exit status alone doesn't make it do."""
    if event.returncode and not context.is_shutdown:
        raise RuntimeError("the augmentor failed: see its last line above")


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=None if name in ("bag", "output") else "", description=text)
        for name, text in NodeSettings.help().items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start)])
