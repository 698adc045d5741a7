"""The `depth-ped` command. Heavy imports wait until the arguments are checked."""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from .console import PASS_THROUGH, command_group, options_of, progress, run_command, say
from .errors import InputError
from .settings import HELP, Settings

app = command_group("Finds people in depth images.")

Input = Annotated[
    Path, typer.Argument(metavar="INPUT", help="A ROS 2 bag folder, .mcap, .db3, ROS 1 .bag or depth data set.")
]
Topic = Annotated[str, typer.Option(help="Found in the bag if not given.", show_default=False)]


@app.command()
@options_of(Settings, "model", "min_score", "radial_depth", "fixed_frame", "camera", "camera_height", "camera_pitch")
def detect(
    source: Input,
    output: Annotated[
        str, typer.Option("--output", "-o", help="A JSON Lines file; a name with no suffix becomes a bag folder.")
    ] = "-",
    intensity: Annotated[bool, typer.Option(help=HELP["use_intensity"])] = Settings.use_intensity,
    video: Annotated[Path | None, typer.Option(help="Also draw the result into this video file.")] = None,
    depth_topic: Topic = "",
    info_topic: Topic = "",
    intensity_topic: Topic = "",
    intrinsics: Annotated[str, typer.Option(metavar="FX,FY,CX,CY", help="For a bag without camera info.")] = "",
    **options: Any,
) -> None:
    """Detect and track people in a bag or a depth data set."""
    settings = Settings(use_intensity=intensity, **options)
    target = None if output == "-" else Path(output)
    _refuse_to_overwrite_inputs([target, video], source, Path(settings.model))

    from .geometry.camera import Intrinsics
    from .io import results
    from .io.sources import open_frames
    from .io.topics import Topics
    from .pipeline import Pipeline

    pipeline, statuses, ids = Pipeline(settings), Counter[str](), set[int]()
    topics = Topics(depth_topic, info_topic, intensity_topic)
    with ExitStack() as stack:
        frames = stack.enter_context(
            open_frames(source, settings, topics, Intrinsics.parse(intrinsics) if intrinsics else None)
        )
        sinks = [stack.enter_context(results.results_video(video, frames.rate()))] if video else []
        if target and (target.is_dir() or output.endswith("/") or not (target.suffix or target.exists())):
            sinks.append(stack.enter_context(results.results_bag(target)))
        else:
            sinks.append(stack.enter_context(results.json_lines(target)))
        for frame in progress(frames, "Detecting", len(frames)):
            report = pipeline.process(frame)
            statuses[report.people.status] += 1
            ids.update(() if report.people.ids is None else report.people.ids)
            for sink in sinks:
                sink(report)
    say(f"{statuses.total()} frames, {statuses['blind']} blind, {len(ids)} tracks")


def _refuse_to_overwrite_inputs(outputs: list[Path | None], source: Path, model: Path) -> None:
    taken = {source.resolve(), model.resolve()}
    for output in filter(None, outputs):
        is_inputs_own = (
            source.resolve() in output.resolve().parents
            and output.is_file()
            and output.suffix not in (".jsonl", ".mp4")
        )
        if (
            output.resolve() in taken
            or is_inputs_own
            or (output.is_file() and output.suffix in (".bag", ".mcap", ".db3"))
        ):
            raise InputError(f"writing to {output} would destroy a recording, an input or another output")
        taken.add(output.resolve())


@app.command(context_settings=PASS_THROUGH)
def node(context: typer.Context) -> None:
    """Run the ROS 2 node. Takes --ros-args."""
    from .ros.node import run

    run(context.args)


@app.command(context_settings=PASS_THROUGH)
def play(
    context: typer.Context,
    source: Input,
    depth_topic: Topic = "",
    info_topic: Topic = "",
    intensity_topic: Topic = "",
    loop: bool = False,
) -> None:
    """Play a recording into a running node, in real time. Takes --ros-args."""
    from .io.topics import Topics
    from .ros.player import run

    run(source, Topics(depth_topic, info_topic, intensity_topic), loop, context.args)


def main() -> None:
    run_command(app)
