"""`depth-ped report`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..console import say
from ..settings import Settings
from .arguments import Calibration, Input
from .replay import Intensity, Masks, Replay, Topics, pipeline_options


@pipeline_options
def report(
    source: Input,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for index.html and report.json.")],
    depth_topic: Topics = None,
    info_topic: Topics = None,
    intensity_topic: Topics = None,
    intensity: Intensity = Settings.use_intensity,
    mask: Masks = None,
    intrinsics: Calibration = "",
    **options: Any,
) -> None:
    """Write a page on how the detector did on a recording."""
    replay = Replay(Settings(use_intensity=intensity, **options), depth_topic, info_topic, intensity_topic, mask)

    from ..review.folder import PAGE, prepare_folder, write_folder
    from ..review.review import Review

    with replay.open(source, intrinsics) as frames:
        prepare_folder(output)
        review = Review(source, frames, replay.pipeline)
        for each in replay.reports(frames):
            review.add(each)
    write_folder(output, review)
    say(f"wrote {output / PAGE}")
