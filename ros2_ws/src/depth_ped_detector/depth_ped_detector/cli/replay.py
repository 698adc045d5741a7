"""Running the pipeline over a recording, with the options that `detect` and `report` share."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..console import options_of, progress
from ..errors import InputError
from ..settings import HELP, Settings

if TYPE_CHECKING:
    from ..io.datasets import DepthDataset
    from ..io.recording import Recording
    from ..report import Report

Topics = Annotated[
    list[str] | None,
    typer.Option(help="Found in the bag if not given. Repeat it for each of several cameras.", show_default=False),
]
Intensity = Annotated[bool, typer.Option(help=HELP["use_intensity"])]
Masks = Annotated[list[str] | None, typer.Option(help=f"{HELP['mask']} One for each camera; '' for none.")]
_MODEL_SETTINGS = ("model", "classifier", "min_score")
_SETTINGS = ("depth_unit", "radial_depth", "noiseless", "camera", "fixed_frame", "base_frame")
_MOUNT_SETTINGS = ("camera_height", "camera_pitch", "camera_roll", "body_box")
pipeline_options = options_of(Settings, *_MODEL_SETTINGS, *_SETTINGS, *_MOUNT_SETTINGS)


class Replay:
    def __init__(
        self, settings: Settings, depth_topics: Topics, info_topics: Topics, intensity_topics: Topics, masks: Masks
    ) -> None:
        self.settings, self.depth_topics = settings, depth_topics or [""]
        self._info_topics = self._one_each("--info-topic", info_topics)
        self._intensity_topics = self._one_each("--intensity-topic", intensity_topics)
        cameras = [replace(settings, mask=file) for file in self._one_each("--mask", masks)]

        from ..pipeline import Pipeline

        self.pipeline = Pipeline(settings, cameras)

    def _one_each(self, option: str, values: list[str] | None) -> list[str]:
        if values and len(values) != len(self.depth_topics):
            raise InputError(f"give {option} once for each --depth-topic, or not at all")
        return values or [""] * len(self.depth_topics)

    def open(self, source: Path, intrinsics: str) -> "AbstractContextManager[Recording | DepthDataset]":
        from ..geometry.camera import Intrinsics
        from ..io import topics
        from ..io.sources import open_frames

        wanted = list(map(topics.Topics, self.depth_topics, self._info_topics, self._intensity_topics))
        return open_frames(source, self.settings, wanted, Intrinsics.parse(intrinsics) if intrinsics else None)

    def reports(self, frames: "Recording | DepthDataset") -> "Iterator[Report]":
        """It ends with an error if no frame was usable."""
        first_problem, has_usable_frame = "", False
        for frame in progress(frames, "Detecting", len(frames)):
            report = self.pipeline.process(frame)
            first_problem = first_problem or report.frame.problem
            has_usable_frame = has_usable_frame or not report.frame.problem
            yield report
        if not has_usable_frame:
            raise InputError(f"no usable frame: {first_problem}")
