"""Everything that a user can set. The node's parameters, the command's options and the docs come from here."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

from .cameras import PRESETS
from .errors import InputError


def _setting(default: Any, help: str, limits: tuple[float, float] | None = None, choices: tuple[str, ...] = ()) -> Any:
    return field(default=default, metadata={"help": help, "limits": limits, "choices": choices})


DEFAULT_TRACKING_FRAME = "odom"


@dataclass(frozen=True)
class Settings:
    camera: str = _setting("generic", "The driver whose default topics to read.", choices=tuple(PRESETS))
    model: str = _setting("default", "A model file from `ped-train svm`, or `default` for the shipped one.")
    min_score: float = _setting(0.8, "People with a lower score are not reported.", (0, 1))
    use_intensity: bool = _setting(True, "Whether to use the intensity image, where there is one.")
    radial_depth: bool = _setting(
        False, "The image holds distance along each ray, not Z. Always so for a topic named `distance`."
    )
    fixed_frame: str = _setting(
        "",
        "The tf frame to track and publish in. Empty: publish in the camera's, track in `odom` if it exists.",
    )
    base_frame: str = _setting("base_link", "The robot's frame, for the points on `~/stop`.")
    camera_height: float = _setting(0.0, "Metres above the floor, used without tf. 0: fit the floor.", (0, 10))
    camera_pitch: float = _setting(0.0, "Degrees downwards, used with `camera_height`.", (-90, 90))
    timeout: float = _setting(0.6, "Seconds without a good frame after which the node is blind.", (0.05, 60))
    reliability: str = _setting(
        "auto", "QoS of the inputs. `auto` follows each publisher.", choices=("auto", "reliable", "best_effort")
    )
    autostart: bool = _setting(True, "Whether the node configures and activates itself.")

    def __post_init__(self) -> None:
        for setting in fields(self):
            name, value, kind = setting.name, getattr(self, setting.name), type(setting.default)
            if kind is float and type(value) is int:
                object.__setattr__(self, name, value := float(value))
            if not isinstance(value, kind):
                raise InputError(f"{name} must be a {kind.__name__}, got {value!r}")
            low, high = setting.metadata["limits"] or (-math.inf, math.inf)
            if kind is float and not low <= getattr(self, name) <= high:
                raise InputError(f"{name} must be from {low} to {high}, got {value}")
            if (choices := setting.metadata["choices"]) and value not in choices:
                raise InputError(f"{name} must be one of {', '.join(choices)}, got {value!r}")


HELP = {setting.name: setting.metadata["help"] for setting in fields(Settings)}


def parse_setting(name: str, text: str, kind: type) -> Any:
    """A value as typed after `name:=`."""
    truth = {"true": True, "1": True, "yes": True, "on": True, "false": False, "0": False, "no": False, "off": False}
    try:
        return truth[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError) as error:
        raise InputError(f"{name} must be {'true or false' if kind is bool else 'a number'}, got {text!r}") from error
