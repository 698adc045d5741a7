"""`ped-train gan`."""

from pathlib import Path
from typing import Annotated

import typer

from depth_ped_detector.console import say

from ..arguments import DeviceName, Seed, open_datasets


def gan(
    datasets: Annotated[list[Path], typer.Argument(metavar="DATASET...", help="COCO folders of photographed people.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The run's folder. A run that is in it goes on.")],
    base: Annotated[str | None, typer.Option(help="A generator to go on from: default, a file or a run.")] = None,
    preset: Annotated[str | None, typer.Option(help="styled, compact or paper. Default: styled, given masks.")] = None,
    variant: Annotated[str | None, typer.Option(help="psgan (default), pix2pix, A, B, C, or shape: guided.")] = None,
    samples: Annotated[int | None, typer.Option(min=1, help="Patches to train on. Default: the preset's.")] = None,
    batch: Annotated[int | None, typer.Option(min=1, max=1024, help="In each process. Default: the preset's.")] = None,
    features: Annotated[str | None, typer.Option(help="The styled preset's ResNet: a hub name or a folder.")] = None,
    checkpoint_seconds: Annotated[float, typer.Option(min=0, help="Between checkpoints and previews.")] = 120,
    device: DeviceName = "auto",
    seed: Seed = 0,
) -> None:
    """Train a generator that paints people."""

    loaded = open_datasets(datasets, left_out=("val", "test"))
    from psgan_augmentor.painting.generator import FILE_NAME, Generator

    from ..devices import Device
    from ..gan.presets import best_preset, choose_recipe
    from ..gan.trainer import train_generator

    if not preset:
        earlier = base or (output if (output / FILE_NAME).exists() else None)
        preset = best_preset(loaded, variant, Generator.load(earlier).shape if earlier else None)
    recipe = choose_recipe(preset, variant, samples=samples, batch=batch, features=features, seed=seed, base=base)
    with Device.named(device).joined() as chosen:
        train_generator(loaded, recipe, output, chosen, checkpoint_seconds)
    say(f"wrote {output / FILE_NAME}, with the {preset} preset")
