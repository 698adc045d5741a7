"""Arguments that several verbs share."""

from pathlib import Path
from typing import Annotated

import typer

Input = Annotated[
    Path, typer.Argument(metavar="INPUT", help="A ROS 2 bag folder, .mcap, .db3, ROS 1 .bag or depth data set.")
]
