"""`depth-ped detect`."""

from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from ..console import options_of, progress, say
from ..errors import InputError
from ..settings import HELP, Settings
from .arguments import Calibration, Input

Topics = Annotated[
    list[str] | None,
    typer.Option(help="Found in the bag if not given. Repeat it for each of several cameras.", show_default=False),
]
_MODEL_SETTINGS = ("model", "classifier", "min_score")
_SETTINGS = ("depth_unit", "radial_depth", "noiseless", "camera", "fixed_frame", "base_frame")
_MOUNT_SETTINGS = ("camera_height", "camera_pitch", "camera_roll", "body_box")


@options_of(Settings, *_MODEL_SETTINGS, *_SETTINGS, *_MOUNT_SETTINGS)
def detect(
    source: Input,
    output: Annotated[
        str, typer.Option("--output", "-o", help="A JSON Lines file; a name with no suffix becomes a bag folder.")
    ] = "-",
    intensity: Annotated[bool, typer.Option(help=HELP["use_intensity"])] = Settings.use_intensity,
    video: Annotated[Path | None, typer.Option(help="Also draw the result into this video file.")] = None,
    depth_topic: Topics = None,
    info_topic: Topics = None,
    intensity_topic: Topics = None,
    mask: Annotated[list[str] | None, typer.Option(help=f"{HELP['mask']} One for each camera; '' for none.")] = None,
    intrinsics: Calibration = "",
    **options: Any,
) -> None:
    """Detect and track people in a recording or a depth data set."""
    settings = Settings(use_intensity=intensity, **options)
    depths = depth_topic or [""]
    infos = _one_each("--info-topic", info_topic, len(depths))
    intensities = _one_each("--intensity-topic", intensity_topic, len(depths))
    cameras = [replace(settings, mask=file) for file in _one_each("--mask", mask, len(depths))]
    target = None if output == "-" else Path(output)
    if target and video and target.resolve() == video.resolve():
        raise InputError(f"writing to {video} would destroy the other output")

    from ..geometry.camera import Intrinsics
    from ..io import results, topics
    from ..io.sources import open_frames
    from ..io.video import results_video
    from ..pipeline import Pipeline

    pipeline, reasons, ids = Pipeline(settings, cameras), Counter[str](), set[int]()
    problems: list[str] = []
    broken = 0
    wanted = list(map(topics.Topics, depths, infos, intensities))
    calibration = Intrinsics.parse(intrinsics) if intrinsics else None
    with ExitStack() as stack:
        frames = stack.enter_context(open_frames(source, settings, wanted, calibration))
        sinks = [stack.enter_context(results_video(video, frames.rate(), len(cameras)))] if video else []
        if target and (target.is_dir() or output.endswith("/") or not (target.suffix or target.exists())):
            sinks.append(stack.enter_context(results.results_bag(target)))
        else:
            sinks.append(stack.enter_context(results.json_lines(target, depths)))
        for frame in progress(frames, "Detecting", len(frames)):
            report = pipeline.process(frame)
            reasons[report.people.blind_reason] += 1
            broken += report.people.is_broken
            ids.update(track.id for track in report.tracks)
            problems += [report.frame.problem] if report.frame.problem else []
            for sink in sinks:
                sink(report)
        if len(problems) == reasons.total():
            raise InputError(f"no usable frame: {problems[0]}")
    say(_summary(reasons, broken, len(ids)))


def _one_each(option: str, values: list[str] | None, cameras: int) -> list[str]:
    if values and len(values) != cameras:
        raise InputError(f"give {option} once for each --depth-topic, or not at all")
    return values or [""] * cameras


def _summary(reasons: Counter[str], broken: int, tracks: int) -> str:
    blind = [(reason, count) for reason, count in reasons.most_common() if reason]
    text = f"{reasons.total()} frames, {sum(count for _, count in blind)} blind, {tracks} tracks"
    return f"{text}. Most often blind because {blind[0][0]}. Blind as a whole: {broken}" if blind else text
