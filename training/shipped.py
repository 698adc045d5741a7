"""The recipe of the shipped model."""

from pathlib import Path

from depth_ped_detector.console import say
from depth_ped_detector.io.datasets import DepthDataset

from .simulation.stills import Recipe, simulate

RECORDED = ("people-train", "silhouettes", "empty-train")
FRAMES, SEED = 70_000, 1


def training_data(recorded: Path, work: Path) -> list[Path]:
    """The recorded training sets, and the simulated one, which is made in `work` unless it is there."""
    files = [DepthDataset(recorded / name).file for name in RECORDED]
    simulated = work / f"simulated-{FRAMES}-{SEED}"
    if (simulated / "annotations.json").exists():
        say(f"using the frames in {simulated}")
    else:
        simulate(Recipe(FRAMES, SEED, rooms=recorded / "empty-train", intensity_share=0.12), simulated)
    return [simulated, *files]
