"""`ped-train simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from depth_ped_detector.console import say

from ..arguments import Folder, Seed


def simulate(
    output: Folder,
    frames: Annotated[int, typer.Option(min=1, max=1_000_000)] = 1000,
    seed: Seed = 0,
    camera: Annotated[
        str | None, typer.Option(help="One camera, such as sr4000 or kinect1_vga. Default: a mix.")
    ] = None,
    rooms: Annotated[
        Path | None, typer.Option(help="A depth data set whose frames without people serve as rooms too.")
    ] = None,
    scenes: Annotated[str, typer.Option(help="mixed, crowded, plain, near, hall, glass or black_floor.")] = "mixed",
    mount: Annotated[
        str | None, typer.Option(help="robot, knee-high, floor-facing, steep or overhead. Default: a mix.")
    ] = None,
) -> None:
    """Write a depth data set of simulated people and rooms, with exact labels."""
    from ..simulation import stills

    stills.simulate(stills.Recipe(frames, seed, camera, rooms, scenes=scenes, mount=mount), output)
    say(f"wrote {frames} frames to {output}")
