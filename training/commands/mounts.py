"""`ped-train mounts`."""

from typing import Annotated

import typer

from depth_ped_detector.settings import HELP, Settings

from ..arguments import Datasets, open_datasets
from .printing import print_figures


def mounts(datasets: Datasets, model: Annotated[str, typer.Option(help=HELP["model"])] = Settings.model) -> None:
    """Score a detector on frames that are turned, or made into point clouds."""
    from ..evaluation.mounts import score_mounts

    print_figures(score_mounts(open_datasets(datasets), model))
