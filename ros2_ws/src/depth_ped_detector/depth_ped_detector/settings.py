"""Everything that a user can set. The node's parameters, the command's options and the docs come from here."""

from dataclasses import dataclass

from .cameras import PRESETS
from .options import Options, setting

DEFAULT_TRACKING_FRAME = "odom"


@dataclass(frozen=True)
class Settings(Options):
    camera: str = setting("generic", "The driver whose default topics to read.", choices=tuple(PRESETS))
    model: str = setting("default", "A model file from `ped-train svm`, or `default` for the shipped one.")
    min_score: float = setting(0.8, "People with a lower score are not reported.", (0, 1))
    use_intensity: bool = setting(True, "Whether to use the intensity image, where there is one.")
    radial_depth: bool = setting(
        False, "The image holds distance along each ray, not Z. Always so for a topic named `distance`."
    )
    fixed_frame: str = setting(
        "",
        "The tf frame to track and publish in. Empty: publish in the camera's, track in `odom` if it exists.",
    )
    base_frame: str = setting("base_link", "The robot's frame, for the points on `~/stop`.")
    camera_height: float = setting(0.0, "Metres above the floor, used without tf. 0: fit the floor.", (0, 10))
    camera_pitch: float = setting(0.0, "Degrees downwards, used with `camera_height`.", (-90, 90))
    timeout: float = setting(0.6, "Seconds without a good frame after which the node is blind.", (0.05, 60))
    reliability: str = setting(
        "auto", "QoS of the inputs. `auto` follows each publisher.", choices=("auto", "reliable", "best_effort")
    )
    autostart: bool = setting(True, "Whether the node configures and activates itself.")


HELP = Settings.help()
