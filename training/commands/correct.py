"""`ped-train correct`."""

from pathlib import Path
from typing import Annotated

import typer

from depth_ped_detector.console import say


def correct(
    labels: Annotated[Path, typer.Argument(metavar="LABELS", help="The folder that the review came from.")],
    export: Annotated[Path, typer.Argument(metavar="EXPORT", help="CVAT's COCO 1.0, or Label Studio's JSON.")],
) -> None:
    """Read corrections from CVAT or Label Studio into a labelled set."""
    from depth_ped_detector.io.datasets import DepthDataset

    from ..labelling.corrections import apply_corrections

    dataset = DepthDataset(labels)
    say(f"corrected {apply_corrections(dataset, export)} of the {len(dataset)} frames in {dataset.file}")
