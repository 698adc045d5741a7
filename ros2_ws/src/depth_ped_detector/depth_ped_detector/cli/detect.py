"""`depth-ped detect`."""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from ..console import say
from ..errors import InputError
from ..settings import Settings
from .arguments import Calibration, Input
from .replay import Intensity, Masks, Replay, Topics, pipeline_options


@pipeline_options
def detect(
    source: Input,
    output: Annotated[
        str, typer.Option("--output", "-o", help="A JSON Lines file; a name with no suffix becomes a bag folder.")
    ] = "-",
    intensity: Intensity = Settings.use_intensity,
    video: Annotated[Path | None, typer.Option(help="Also draw the result into this video file.")] = None,
    depth_topic: Topics = None,
    info_topic: Topics = None,
    intensity_topic: Topics = None,
    mask: Masks = None,
    intrinsics: Calibration = "",
    **options: Any,
) -> None:
    """Detect and track people in a recording or a depth data set."""
    target = None if output == "-" else Path(output)
    if target and video and target.resolve() == video.resolve():
        raise InputError(f"writing to {video} would destroy the other output")
    replay = Replay(Settings(use_intensity=intensity, **options), depth_topic, info_topic, intensity_topic, mask)

    from ..io import results
    from ..io.video import results_video

    reasons, ids, broken = Counter[str](), set[int](), 0
    with ExitStack() as stack:
        frames = stack.enter_context(replay.open(source, intrinsics))
        sinks = [stack.enter_context(results_video(video, frames.rate(), len(replay.depth_topics)))] if video else []
        if target and (target.is_dir() or output.endswith("/") or not (target.suffix or target.exists())):
            sinks.append(stack.enter_context(results.results_bag(target)))
        else:
            sinks.append(stack.enter_context(results.json_lines(target, replay.depth_topics)))
        for report in replay.reports(frames):
            reasons[report.people.blind_reason] += 1
            broken += report.people.is_broken
            ids.update(track.id for track in report.tracks)
            for sink in sinks:
                sink(report)
    say(_summary(reasons, broken, len(ids)))


def _summary(reasons: Counter[str], broken: int, tracks: int) -> str:
    blind = [(reason, count) for reason, count in reasons.most_common() if reason]
    text = f"{reasons.total()} frames, {sum(count for _, count in blind)} blind, {tracks} tracks"
    return f"{text}. Most often blind because {blind[0][0]}. Blind as a whole: {broken}" if blind else text
