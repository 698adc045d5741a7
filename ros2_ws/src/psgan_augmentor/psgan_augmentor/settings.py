"""Everything that a user can set. The command's options, the node's parameters and the docs come from here."""

from dataclasses import dataclass

from depth_ped_detector.options import Options, setting

from .postures import USUAL_MIX, posture_shares


@dataclass(frozen=True)
class Settings(Options):
    people: int = setting(3, "The most people to add to a frame.", (0, 50))
    postures: str = setting(USUAL_MIX, "How often each posture is tried, in frames with depth.")
    children: float = setting(0.1, "The share of children.", (0, 1))
    against_walls: float = setting(0.15, "The share who are tried right beside a wall or furniture.", (0, 1))
    dark_clothes: float = setting(0.1, "The share whose jacket or trousers return no depth.", (0, 1))
    seed: int = setting(0, "The same seed gives the same data set.", (0, 2**32 - 1))
    format: str = setting("coco", "`coco`, or `yolo` for Ultralytics.", choices=("coco", "yolo"))
    model: str = setting("default", "A generator from `ped-train gan`, or `default` for the shipped one.")
    no_people: bool = setting(False, "Declares that nobody is in the bags, so that all in them is background.")
    false_alarms: bool = setting(False, "With `no_people`: you have looked, and nothing found in the bags is a person.")
    copies: int = setting(1, "How often to use each frame, with new people each time.", (1, 1000))
    validation: float = setting(0.2, "The share of the time, or of the bags, that goes to `val`.", (0, 0.9))
    keep_duplicates: bool = setting(False, "Keeps a bag's frames that hardly differ from the last one kept.")
    finder: str = setting(
        "facebook/detr-resnet-50", "Finds real people in bags without depth: a DETR's hub name or folder."
    )
    camera_height: float = setting(0.0, "Metres above the floor. 0: work it out from each frame.", (0, 50))
    camera_pitch: float = setting(0.0, "Degrees downwards, used with `camera_height`.", (-45, 90))
    walkable: str = setting("", "An image that is white where people may stand.")
    sensor: str = setting(
        "auto", "The noise on added depth.", choices=("auto", "structured_light", "active_stereo", "tof")
    )
    image_topic: str = setting("", "The colour, grey or infrared stream. Empty: find it.")
    depth_topic: str = setting("", "The depth stream. Empty: find it. `none`: use no depth.")
    info_topic: str = setting("", "The camera info. Empty: find it.")
    intrinsics: str = setting("", "FX,FY,CX,CY for a bag without camera info.")
    depth_unit: float = setting(0.0, "The metres in one count of a bag's depth. 0: as its encoding says.", (0, 1))
    radial_depth: bool = setting(False, "The depth is distance along each ray, not Z.")
    workers: int = setting(0, "Frames to work on at once. 0: one for each core.", (0, 1024))
    ray_address: str = setting("", "A running Ray cluster to paint on: HOST:PORT or `auto`. Needs the `ray` extra.")

    def __post_init__(self) -> None:
        super().__post_init__()
        posture_shares(self.postures)


# They change how fast a data set is made, not what is in it.
SPEED_ONLY = ("workers", "ray_address")
