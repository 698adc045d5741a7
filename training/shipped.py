"""The recipe of the shipped model."""

from dataclasses import replace
from pathlib import Path

from depth_ped_detector.console import say
from depth_ped_detector.io.datasets import DepthDataset

from .simulation.stills import Recipe, simulate

RECORDED = ("people-train", "silhouettes", "empty-train")
SIMULATED = (Recipe(80_000, seed=1, intensity_share=0.12), Recipe(5000, seed=2, intensity_share=0.12, scenes="crowded"))


def training_data(recorded: Path, work: Path) -> list[Path]:
    """The recorded training sets, and the simulated ones, which are made in `work` unless they are there."""
    files = [DepthDataset(recorded / name).file for name in RECORDED]
    folders = [work / f"simulated-{recipe.frames}-{recipe.seed}" for recipe in SIMULATED]
    for recipe, folder in zip(SIMULATED, folders, strict=True):
        if (folder / "annotations.json").exists():
            say(f"using the frames in {folder}")
        else:
            simulate(replace(recipe, rooms=recorded / "empty-train"), folder)
    return [*folders, *files]
