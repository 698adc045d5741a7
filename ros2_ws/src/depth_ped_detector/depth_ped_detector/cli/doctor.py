"""`depth-ped doctor`."""

from typing import Annotated

import typer

from ..console import options_of
from ..errors import InputError
from ..settings import Settings

_LONGEST_S = 60


@options_of(Settings, "model", "depth_unit", "noiseless", "base_frame", "fixed_frame")
def doctor(
    context: typer.Context,
    seconds: Annotated[float, typer.Option(help="How long to listen to the cameras.")] = 3.0,
    depth_topic: Annotated[list[str] | None, typer.Option(help="Check this camera only. May be repeated.")] = None,
    **options: object,
) -> None:
    """Check the install and every depth camera that can be heard, and print the launch line. Takes --ros-args."""
    if not 0 < seconds <= _LONGEST_S:
        raise InputError(f"--seconds must be above 0 and at most {_LONGEST_S}, got {seconds:g}")
    settings = Settings(**options)  # type: ignore[arg-type]

    from ..ros.doctor import examine

    if failures := examine(settings, depth_topic or [], seconds, context.args):
        raise InputError(f"failed: {', '.join(failures)}")
