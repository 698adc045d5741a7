"""`ped-train tracking`."""

from typing import Annotated

import typer

from depth_ped_detector.settings import HELP, Settings

from ..arguments import Seed
from .printing import print_figures


def tracking(
    model: Annotated[str, typer.Option(help=HELP["model"])] = Settings.model,
    min_score: Annotated[float, typer.Option(help=HELP["min_score"])] = Settings.min_score,
    crossings: Annotated[int, typer.Option(min=0, help="Clips of 5 s with three people.")] = 24,
    drives: Annotated[int, typer.Option(min=0, help="Clips of 30 s with nobody.")] = 20,
    bystanders: Annotated[int, typer.Option(min=0, help="Clips past eight people who keep still.")] = 0,
    handovers: Annotated[int, typer.Option(min=0, help="Clips with four cameras and three people.")] = 0,
    encounters: Annotated[int, typer.Option(min=0, help="Clips in which one person comes close.")] = 0,
    following: Annotated[int, typer.Option(min=0, help="Clips of each kind in which a target is followed.")] = 0,
    seed: Seed = 0,
) -> None:
    """Score tracking on simulated clips from a moving robot."""
    from ..evaluation.encounters import score_encounters
    from ..evaluation.following import score_following
    from ..evaluation.handovers import score_handovers
    from ..evaluation.tracks import score_bystanders, score_crossings, score_empty_drives

    settings = Settings(model=model, min_score=min_score)
    for score, count in (
        (score_crossings, crossings),
        (score_bystanders, bystanders),
        (score_empty_drives, drives),
        (score_handovers, handovers),
        (score_encounters, encounters),
        (score_following, following),
    ):
        if count:
            print_figures(score(settings, count, seed))
