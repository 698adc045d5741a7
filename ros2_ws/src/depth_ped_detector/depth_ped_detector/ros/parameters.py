"""The settings as ROS parameters."""

from array import array
from dataclasses import Field, fields, replace
from difflib import get_close_matches
from typing import Any, TypeVar

from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor
from rclpy.node import Node

from ..errors import InputError
from ..options import Options
from ..settings import HELP, CameraSettings, Settings

Chosen = TypeVar("Chosen", bound=Options)
LIVE = ("min_score", "use_intensity", "camera_height", "camera_pitch", "camera_roll", "timeout", "follow")


def declare_settings(node: Node, kind: type[Chosen], read_only: bool = False) -> Chosen:
    known = kind.help()
    # rclpy drops an unknown name silently, and a mistyped `fixed_frame` must not pass unseen.
    for name in node._parameter_overrides:
        if (
            name not in known
            and "." not in name
            and (meant := get_close_matches(name.lower().replace("-", "_"), known, 1, cutoff=0.87))
        ):
            raise InputError(f"unknown parameter {name}: did you mean {meant[0]}?")
    settings = kind(**{name: _value(given) for name, given in node._parameter_overrides.items() if name in known})
    for setting in fields(settings):
        descriptor = _descriptor(setting, read_only)
        node.declare_parameter(setting.name, getattr(settings, setting.name), descriptor, ignore_override=True)
    return settings


def declare_overrides(node: Node, settings: Settings) -> dict[str, dict[str, Any]]:
    """By camera: the parameters such as `rear.mask`, which are fixed from the start."""
    overrides: dict[str, dict[str, Any]] = {}
    for full_name, given in node._parameter_overrides.items():
        camera, _, name = full_name.rpartition(".")
        if not camera or not (camera in settings.camera_names() or name in CameraSettings.help()):
            continue
        if camera not in settings.camera_names():
            raise InputError(f"{full_name} is for no camera: cameras is {settings.cameras!r}")
        if name not in CameraSettings.help():
            raise InputError(f"unknown parameter {full_name}: a camera has {', '.join(CameraSettings.help())}")
        overrides.setdefault(camera, {})[name] = given.value
        node.declare_parameter(full_name, given.value, ParameterDescriptor(description=HELP[name], read_only=True))
    return overrides


def _value(parameter: Any) -> Any:
    """A YAML list is the same as its items with commas between them."""
    value = parameter.value
    return ",".join(map(str, value)) if isinstance(value, list | tuple | array) else value


def changed(settings: Settings, parameters: list[Any], configured: bool) -> Settings:
    values = {parameter.name: _value(parameter) for parameter in parameters if parameter.name in HELP}
    for name, value in values.items():
        if configured and name not in LIVE and value != getattr(settings, name):
            raise InputError(f"{name} can only change while the node is unconfigured")
    return replace(settings, **values)


def _descriptor(setting: Field[Any], read_only: bool) -> ParameterDescriptor:
    # Dynamic typing lets `5` stand for 5.0; Settings checks types and ranges.
    descriptor = ParameterDescriptor(description=setting.metadata["help"], dynamic_typing=True, read_only=read_only)
    if (limits := setting.metadata["limits"]) and isinstance(setting.default, float):
        descriptor.floating_point_range = [FloatingPointRange(from_value=float(limits[0]), to_value=float(limits[1]))]
    descriptor.additional_constraints = ", ".join(setting.metadata["choices"])
    return descriptor
