"""The node's parameters: the command's options, and its two arguments."""

from dataclasses import dataclass

from depth_ped_detector.options import setting

from ..settings import Settings


@dataclass(frozen=True)
class NodeSettings(Settings):
    bag: str = setting("", "A bag or a COCO data set. Separate several with commas.")
    output: str = setting("", "A new folder. A run that is in it goes on.")
