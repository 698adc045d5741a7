"""Everything that a user can set. The node's parameters, the command's options and the docs come from here."""

import math
import re
from dataclasses import dataclass

from .cameras import PRESETS
from .errors import InputError
from .options import Options, setting

DEFAULT_TRACKING_FRAME = "odom"
MAX_CAMERAS = 6
SHIPPED_MODELS = ("default", "simulated")


@dataclass(frozen=True)
class CameraSettings(Options):
    """What may differ between the cameras of one robot."""

    camera: str = setting("generic", "The driver whose default topics to read.", choices=tuple(PRESETS))
    depth_unit: float = setting(
        0.0, "The metres in one count of the depth. 0: a millimetre in 16-bit images, and a metre in floats.", (0, 1)
    )
    radial_depth: bool = setting(
        False, "The image holds distance along each ray, not Z. Always so for a topic named `distance`."
    )
    use_intensity: bool = setting(True, "Whether to use the intensity image, where there is one.")
    mask: str = setting("", "An image of the camera's view that is white on the robot's own body.")
    noiseless: bool = setting(
        False, "The images are simulated without noise, so they may repeat or be flat. Always so for `gazebo`."
    )
    camera_height: float = setting(0.0, "Metres above the floor, used without tf. 0: fit the floor.", (0, 10))
    camera_pitch: float = setting(0.0, "Degrees downwards, used with `camera_height`.", (-90, 90))
    camera_roll: float = setting(
        0.0, "Degrees clockwise, seen from behind the camera, used without tf. 180 is upside down.", (-360, 360)
    )
    stamps: str = setting(
        "header", "When a frame was taken. `arrival` is for a driver with its own clock.", choices=("header", "arrival")
    )
    reliability: str = setting(
        "auto", "QoS of the inputs. `auto` follows each publisher.", choices=("auto", "reliable", "best_effort")
    )

    @property
    def is_noiseless(self) -> bool:
        return self.noiseless or PRESETS[self.camera].noiseless


@dataclass(frozen=True)
class Settings(CameraSettings):
    """What all cameras share, and their defaults."""

    cameras: str = setting("", "The namespaces of up to six cameras, such as `front,rear`. Empty: one camera.")
    model: str = setting("default", "A model file from `ped-train svm`, or a shipped one: `default` or `simulated`.")
    classifier: str = setting(
        "combined",
        "What scores a person: the networks and the SVMs together, or `svm` alone.",
        choices=("combined", "svm"),
    )
    min_score: float = setting(0.8, "People with a lower score are not reported.", (0, 1))
    fixed_frame: str = setting(
        "",
        "The tf frame to track and publish in. Empty: publish in the camera's, track in `odom` if it exists.",
    )
    base_frame: str = setting("base_link", "The robot's frame, at floor level.")
    body_box: str = setting("", "XMIN,YMIN,ZMIN,XMAX,YMAX,ZMAX in `base_frame`: a part of the robot that is in view.")
    follow: str = setting("", "Whom `~/target` locks on to: `nearest`, or a track's id. Empty: nobody.")
    body_frames: bool = setting(False, "Whether to publish a tf frame `body_<id>` for each person.")
    timeout: float = setting(0.6, "Seconds without a good frame after which a camera is blind.", (0.05, 60))
    autostart: bool = setting(True, "Whether the node configures and activates itself.")

    def __post_init__(self) -> None:
        if type(self.follow) is int:  # as YAML and `ros2 param set` read an id
            object.__setattr__(self, "follow", str(self.follow))
        super().__post_init__()
        if not re.fullmatch(r"(nearest|[1-9]\d{0,9})?", self.follow, re.ASCII):
            raise InputError(f"follow must be nearest, a track's id or empty, got {self.follow!r}")
        self.body_corners()
        names = self.camera_names()
        if not all(re.fullmatch(r"(/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", name, re.ASCII) for name in names):
            raise InputError(f"cameras must be ROS namespaces, such as front,rear, got {self.cameras!r}")
        if len(names) > MAX_CAMERAS or len(set(names)) < len(names):
            raise InputError(f"cameras must be up to {MAX_CAMERAS} different names, got {self.cameras!r}")

    def camera_names(self) -> list[str]:
        """One empty name where none is given."""
        return _words(self.cameras) or [""]

    def body_corners(self) -> tuple[float, ...]:
        try:
            corners = tuple(map(float, _words(self.body_box)))
        except ValueError:
            corners = (math.nan,)
        is_box = len(corners) == 6 and all(-100 < corners[axis] < corners[axis + 3] < 100 for axis in range(3))
        if corners and not is_box:
            raise InputError(f"body_box must be XMIN,YMIN,ZMIN,XMAX,YMAX,ZMAX in metres, got {self.body_box!r}")
        return corners


def _words(text: str) -> list[str]:
    return [word.strip("'\"") for word in text.strip("[]() ").replace(",", " ").split()]


HELP = Settings.help()
