"""rclpy's message classes, by name."""

import array
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any


def is_installed(package: str) -> bool:
    """vision_msgs and tf2 come with a ROS distribution, but not with the wheels."""
    return find_spec(package) is not None


@cache
def message_class(kind: str) -> Any:
    package, name = kind.split("/")
    return getattr(import_module(f"{package}.msg"), name)


def make_message(kind: str, **fields: Any) -> Any:
    # Humble checks bytes one by one, but takes an array as it is.
    if kind.startswith("sensor_msgs") and "data" in fields:
        fields["data"] = array.array("B", fields["data"])
    return message_class(kind)(**fields)
