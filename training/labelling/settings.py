"""The options of every command that labels a recording."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

import typer

from depth_ped_detector.console import Command, options_of
from depth_ped_detector.options import Options, setting
from depth_ped_detector.settings import Settings as DetectorSettings
from psgan_augmentor.settings import Settings as AugmentorSettings

NO_FINDER, USUAL_STORE = "none", Path("out/labels")
LabelStore = Annotated[Path, typer.Option(help="Keeps each recording's labels, for the next command on it.")]
_STREAMS = ("image_topic", "depth_topic", "info_topic", "intrinsics")
_CAMERA = ("depth_unit", "radial_depth", "noiseless", "fixed_frame", "base_frame")
_MOUNT = ("camera_height", "camera_pitch", "camera_roll")


@dataclass(frozen=True)
class Labeller(Options):
    frames: int = setting(120, "The most frames of each recording to label.", (1, 2000))
    review: int = setting(30, "How many of them to export for correction.", (1, 500))
    finder: str = setting(AugmentorSettings.finder, "The colour network: a DETR's hub name or folder, or `none`.")


@dataclass(frozen=True)
class LabelSettings:
    labeller: Labeller
    streams: AugmentorSettings
    detector: DetectorSettings

    @classmethod
    def of(cls, **options: Any) -> "LabelSettings":
        """What is neither the labeller's nor a stream's is the detector's."""
        own = {field.name: options.pop(field.name) for field in fields(Labeller) if field.name in options}
        streams = {name: options.pop(name) for name in _STREAMS if name in options}
        return cls(Labeller(**own), AugmentorSettings(**streams), DetectorSettings(**options))

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults. The model is no option of the labels."""
        return {
            name: value
            for group in (self.labeller, self.streams, self.detector)
            for name, value in vars(group).items()
            if name != "model" and value != getattr(type(group), name)
        }


def label_options(command: Command) -> Command:
    command = options_of(Labeller)(command)
    command = options_of(AugmentorSettings, *_STREAMS)(command)
    return options_of(DetectorSettings, *_CAMERA, *_MOUNT)(command)
