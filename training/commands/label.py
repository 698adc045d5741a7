"""`ped-train label`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..arguments import Folder
from ..labelling.settings import LabelSettings, label_options


@label_options
def label(
    recordings: Annotated[list[Path], typer.Argument(metavar="BAG...", help="Recordings with depth.")],
    output: Folder,
    **options: Any,
) -> None:
    """Label frames of recordings by a colour network or by hindsight, and export some for correction."""
    settings = LabelSettings.of(**options)

    from ..labelling.job import label_recordings

    label_recordings(recordings, output, settings, needs_colour=False)
