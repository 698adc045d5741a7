"""Arguments that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from depth_ped_detector.io.datasets import DepthDataset

Folder = Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]
DeviceName = Annotated[str, typer.Option("--device", help="auto, cpu or cuda.")]


def open_datasets(paths: list[Path]) -> "list[DepthDataset]":
    from depth_ped_detector.io.datasets import DepthDataset
    from psgan_augmentor.inputs.splits import with_splits

    return [DepthDataset(path) for path in with_splits(paths)]
