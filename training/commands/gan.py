"""`ped-train gan`."""

from pathlib import Path
from typing import Annotated

import typer

from depth_ped_detector.console import say

from ..arguments import DeviceName, Seed, open_datasets


def gan(
    datasets: Annotated[list[Path], typer.Argument(metavar="DATASET...", help="COCO folders of photographed people.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The run's folder. A run that is in it goes on.")],
    preset: Annotated[str, typer.Option(help="compact, paper, or styled: the shipped one's, for masks.")] = "compact",
    variant: Annotated[str | None, typer.Option(help="psgan (default), pix2pix, A, B, C, or shape: guided.")] = None,
    samples: Annotated[int | None, typer.Option(min=1, help="Patches to train on. Default: the preset's.")] = None,
    batch: Annotated[int | None, typer.Option(min=1, max=1024, help="In each process. Default: the preset's.")] = None,
    features: Annotated[str | None, typer.Option(help="The styled preset's ResNet: a hub name or a folder.")] = None,
    checkpoint_seconds: Annotated[float, typer.Option(min=0, help="Between checkpoints and previews.")] = 120,
    device: DeviceName = "auto",
    seed: Seed = 0,
) -> None:
    """Train a generator that paints people."""

    from ..gan.presets import choose_recipe

    recipe = choose_recipe(preset, variant, samples=samples, batch=batch, features=features, seed=seed)
    loaded = open_datasets(datasets, left_out=("val", "test"))
    from ..devices import Device
    from ..gan.trainer import FILE_NAME, train_generator

    with Device.named(device).joined() as chosen:
        train_generator(loaded, recipe, output, chosen, checkpoint_seconds)
    say(f"wrote {output / FILE_NAME}")
