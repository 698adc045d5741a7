"""The command that starts the node on the cameras that the doctor has heard."""

import shlex
from dataclasses import dataclass, fields

from ..cameras import PRESETS
from ..io.topics import Topics
from ..settings import Settings
from .names import NAME

_INPUTS = {"depth_topic": "depth/image", "info_topic": "depth/camera_info", "intensity_topic": "intensity/image"}


@dataclass(frozen=True)
class Usable:
    """A camera on which the node can work."""

    topics: Topics
    parameters: dict[str, str]
    has_transforms: bool


def preset_for(topics: Topics) -> str:
    """The first with these topics. A simulator's is known by the last word alone, which is not the user's choice."""
    for name, preset in PRESETS.items():
        is_simulated = preset.noiseless and topics.depth.rpartition("/")[2] == preset.depth.rpartition("/")[2]
        if is_simulated or (topics.depth, topics.info) == (f"/{preset.depth}", f"/{preset.info}"):
            return name
    return Settings.camera


def changed_parameters(settings: Settings) -> dict[str, str]:
    values = {each.name: getattr(settings, each.name) for each in fields(settings)}
    changed = {name: value for name, value in values.items() if value != getattr(Settings, name)}
    return {name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in changed.items()}


def launch_lines(cameras: list[Usable], has_launch: bool) -> list[str]:
    """One node for all cameras where tf joins them and they need the same parameters, else one for each."""
    if len(cameras) == 1:
        return [_line(cameras, [""], "", has_launch)]
    names = [f"camera{number}" for number in range(1, len(cameras) + 1)]
    if all(camera.has_transforms and camera.parameters == cameras[0].parameters for camera in cameras):
        return [_line(cameras, names, "", has_launch)]
    return [_line([camera], [""], name, has_launch) for camera, name in zip(cameras, names, strict=True)]


def _line(cameras: list[Usable], names: list[str], namespace: str, has_launch: bool) -> str:
    parameters = cameras[0].parameters | ({"cameras": ",".join(names)} if any(names) else {})
    preset = PRESETS[parameters.get("camera", Settings.camera)]
    heard = [(camera.topics.depth, camera.topics.info, camera.topics.intensity) for camera in cameras]
    is_preset = not namespace and not any(names) and heard[0][:2] == (f"/{preset.depth}", f"/{preset.info}")
    columns = {} if is_preset else dict(zip(_INPUTS, zip(*heard, strict=True), strict=True))
    if has_launch:
        topics = {argument: ",".join(column) for argument, column in columns.items() if any(column)}
        arguments = ({"namespace": namespace} if namespace else {}) | parameters | topics
        words = [f"{name}:={value}" for name, value in arguments.items()]
        return shlex.join(["ros2", "launch", NAME, "detect.launch.py", *words])
    rules = [f"__ns:=/{namespace}"] if namespace else []
    for argument, column in columns.items():
        own = (f"{name}/{_INPUTS[argument]}".lstrip("/") for name in names)
        rules += [f"{name}:={topic}" for name, topic in zip(own, column, strict=True) if topic]
    words = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
    words += [word for rule in rules for word in ("-r", rule)]
    return shlex.join(["depth-ped", "node", *(["--ros-args", *words] if words else [])])
