"""`depth-ped play`."""

from typing import Annotated

import typer

from .arguments import Input

Topic = Annotated[str, typer.Option(help="Found in the bag if not given.", show_default=False)]


def play(
    context: typer.Context,
    source: Input,
    depth_topic: Topic = "",
    info_topic: Topic = "",
    intensity_topic: Topic = "",
    loop: bool = False,
    clock: Annotated[bool, typer.Option(help="Also publish /clock, for a node with use_sim_time.")] = False,
) -> None:
    """Play one camera of a recording into a running node, in real time. Takes --ros-args."""
    from ..io.topics import Topics
    from ..ros.player import run

    run(source, Topics(depth_topic, info_topic, intensity_topic), loop, clock, context.args)
