"""Arguments that several verbs share."""

from pathlib import Path
from typing import Annotated

import typer

_INPUTS = "A ROS 2 bag folder, .mcap, .db3, .bag, folder of depth PNGs or depth data set."
Input = Annotated[Path, typer.Argument(metavar="INPUT", help=_INPUTS)]
Calibration = Annotated[str, typer.Option(metavar="FX,FY,CX,CY", help="For a recording without camera info.")]
