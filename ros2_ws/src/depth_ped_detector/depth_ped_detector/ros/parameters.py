"""The settings as ROS parameters."""

from dataclasses import Field, fields, replace
from difflib import get_close_matches
from typing import Any, TypeVar

from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor
from rclpy.node import Node

from ..errors import InputError
from ..options import Options
from ..settings import HELP, Settings

Chosen = TypeVar("Chosen", bound=Options)
LIVE = ("min_score", "use_intensity", "camera_height", "camera_pitch", "timeout")


def declare_settings(node: Node, kind: type[Chosen]) -> Chosen:
    known = kind.help()
    # rclpy drops an unknown name silently, and a mistyped `fixed_frame` must not pass unseen.
    for name in node._parameter_overrides:
        if name not in known and (meant := get_close_matches(name.lower().replace("-", "_"), known, 1, cutoff=0.87)):
            raise InputError(f"unknown parameter {name}: did you mean {meant[0]}?")
    settings = kind(**{name: given.value for name, given in node._parameter_overrides.items() if name in known})
    for setting in fields(settings):
        node.declare_parameter(
            setting.name, getattr(settings, setting.name), _descriptor(setting), ignore_override=True
        )
    return settings


def changed(settings: Settings, parameters: list[Any], configured: bool) -> Settings:
    values = {parameter.name: parameter.value for parameter in parameters if parameter.name in HELP}
    for name, value in values.items():
        if configured and name not in LIVE and value != getattr(settings, name):
            raise InputError(f"{name} can only change while the node is unconfigured")
    return replace(settings, **values)


def _descriptor(setting: Field[Any]) -> ParameterDescriptor:
    # Dynamic typing lets `5` stand for 5.0; Settings checks types and ranges.
    descriptor = ParameterDescriptor(description=setting.metadata["help"], dynamic_typing=True)
    if (limits := setting.metadata["limits"]) and isinstance(setting.default, float):
        descriptor.floating_point_range = [FloatingPointRange(from_value=float(limits[0]), to_value=float(limits[1]))]
    descriptor.additional_constraints = ", ".join(setting.metadata["choices"])
    return descriptor
