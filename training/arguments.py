"""Arguments that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from depth_ped_detector.console import say

if TYPE_CHECKING:
    from depth_ped_detector.io.datasets import DepthDataset

Datasets = Annotated[list[Path], typer.Argument(metavar="DATASET...", help="Depth data sets: COCO folders.")]
ModelFile = Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")]
Pictures = Annotated[
    list[Path] | None, typer.Option(help="A COCO folder of photographs for HOG to learn from. May be repeated.")
]
Folder = Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]
DeviceName = Annotated[str, typer.Option("--device", help="auto, cpu or cuda.")]


def open_datasets(paths: list[Path], left_out: tuple[str, ...] = ()) -> "list[DepthDataset]":
    """Of a folder with several splits, those that are `left_out` are kept unseen. A split that is named is used."""
    from depth_ped_detector.io.datasets import DepthDataset
    from psgan_augmentor.inputs.splits import with_splits

    datasets = []
    for path in paths:
        splits = [DepthDataset(file) for file in with_splits([path])]
        used = [dataset for dataset in splits if dataset.split not in left_out] or splits
        if unused := [str(dataset.file) for dataset in splits if dataset not in used]:
            say(f"not training on {', '.join(unused)}: name a split itself to use it")
        datasets += used
    return datasets
