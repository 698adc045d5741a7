"""`depth-ped play`."""

from typing import Annotated

import typer

from ..settings import HELP, Settings
from .arguments import Calibration, Input

Topic = Annotated[str, typer.Option(help="Found in the bag if not given.", show_default=False)]


def play(
    context: typer.Context,
    source: Input,
    depth_topic: Topic = "",
    info_topic: Topic = "",
    intensity_topic: Topic = "",
    intrinsics: Calibration = "",
    depth_unit: Annotated[float, typer.Option(help=HELP["depth_unit"])] = Settings.depth_unit,
    keep_unit: Annotated[bool, typer.Option(help="Send counts of --depth-unit, for a node that has it too.")] = False,
    loop: bool = False,
    clock: Annotated[bool, typer.Option(help="Also publish /clock, for a node with use_sim_time.")] = False,
) -> None:
    """Play one camera of a recording into a running node, in real time. Takes --ros-args."""
    settings = Settings(depth_unit=depth_unit)

    from ..geometry.camera import Intrinsics
    from ..io.sources import open_frames
    from ..io.topics import Topics
    from ..ros.player import run

    calibration = Intrinsics.parse(intrinsics) if intrinsics else None
    with open_frames(source, settings, [Topics(depth_topic, info_topic, intensity_topic)], calibration) as frames:
        run(frames, depth_unit if keep_unit else 0.0, loop, clock, context.args)
