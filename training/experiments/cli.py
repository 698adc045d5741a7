"""The `ped-train experiment` commands."""

import statistics
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from depth_ped_detector.console import command_group
from depth_ped_detector.settings import HELP, Settings

from ..arguments import Datasets, DeviceName, Folder, open_datasets

app = command_group("Measure what augmenting, and each part of a detector, is worth.")


@app.command()
def street(
    train: Annotated[Path, typer.Option(help="A COCO folder to train the detectors on.")],
    test: Annotated[Path, typer.Option(help="A COCO folder of other scenes to score them on.")],
    people: Annotated[list[Path], typer.Option(help="A data set that the generator saw. May be repeated.")],
    output: Folder = Path("out/street"),
    frames: Annotated[list[int], typer.Option(min=1, help="Real frames to use. May be repeated.")] = [60, 330],  # noqa: B006
    arm: Annotated[list[str] | None, typer.Option(help="Only this arm. May be repeated.")] = None,
    generator: Annotated[str, typer.Option(help="For the arm `ours`.")] = "default",
    steps: Annotated[int, typer.Option(min=1, help="Of each detector's training.")] = 400,
    gan_samples: Annotated[int, typer.Option(min=1, help="For the generators that it trains.")] = 50_000,
    seeds: Annotated[int, typer.Option(min=1)] = 3,
    device: DeviceName = "auto",
) -> None:
    """The PS-GAN paper's experiment: a small colour detector, with and without added people."""
    from ..devices import Device
    from .street import ARMS, Plan, run_street

    training, testing = (open_datasets([path])[0] for path in (train, test))
    sizes = (steps, gan_samples, seeds)
    plan = Plan(training, testing, open_datasets(people), generator, output, *sizes, Device.named(device))
    for size, name, scores in run_street(plan, frames, arm or ARMS):
        each = ", ".join(f"{100 * score:.1f}" for score in scores)
        print(f"{size:4} frames  {name:11} AP50 {100 * statistics.mean(scores):.1f} ({each})", flush=True)


@app.command()
def site(
    output: Folder = Path("out/site"),
    sites: Annotated[int, typer.Option(min=0, max=30, help="How many of the hardest simulated sites.")] = 3,
    recorded: Annotated[Path | None, typer.Option(help="A depth data set that holds a real site.")] = None,
    sequence: Annotated[list[str] | None, typer.Option(help="That site's sequence. May be repeated.")] = None,
    elsewhere: Annotated[list[Path] | None, typer.Option(help="A data set to check for harm. May be repeated.")] = None,
    device: DeviceName = "auto",
) -> None:
    """Adapt the shipped detector to sites from a busy recording of each, and count its errors there."""
    from itertools import chain

    from ..devices import Device
    from ..evaluation.scores import describe_change
    from .site import recorded_site, run_site, simulated_sites

    others = open_datasets(elsewhere or [])
    with tempfile.TemporaryDirectory() as scratch:
        real = [recorded_site(open_datasets([recorded])[0], sequence or [], Path(scratch))] if recorded else []
        for trial in chain(real, simulated_sites(sites, Path(scratch)) if sites else []):
            for place, counts in run_site(trial, others, output, Device.named(device)).items():
                print(f"{trial.name}, on {place}: {describe_change(**counts)}", flush=True)


@app.command()
def parts(datasets: Datasets, model: Annotated[str, typer.Option(help=HELP["model"])] = Settings.model) -> None:
    """What the networks, HDD and HOG each add, on frames as they are and with readings lost."""
    from depth_ped_detector.detect.model import Model

    from .parts import score_parts

    for name, figures in score_parts(open_datasets(datasets), Model.load(model)).items():
        print(f"{name:21}" + "; ".join(f"{figure} {value:.3f}" for figure, value in figures.items()))
