"""The `psgan` command. Heavy imports wait until the arguments are checked."""

from pathlib import Path
from typing import Annotated, Any

import typer

from depth_ped_detector.console import PASS_THROUGH, command_group, options_of, progress, run_command, say

from .settings import Settings

app = command_group("Turns camera bags into labelled training sets, with painted people.")


@app.command()
@options_of(Settings)
def augment(
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Recordings, or COCO sets, depth ones too.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A new folder. A run that is in it goes on.")],
    **options: Any,
) -> None:
    """Write a training set, with people added where they can stand."""
    settings = Settings(**options)

    from .job import Job

    job = Job(inputs, output, settings)
    for _ in progress(job.run(), "Augmenting", job.total, lambda step: step.done):
        pass
    say(job.summary())


@app.command(context_settings=PASS_THROUGH)
def node(context: typer.Context) -> None:
    """Run the same job as a ROS 2 node. Takes --ros-args."""
    from .ros.node import run

    run(context.args)


def main() -> None:
    run_command(app, extra="gan")
