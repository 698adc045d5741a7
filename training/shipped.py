"""The recipe of the two shipped models. One run gives both: simulation alone first, then recorded data as well."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from depth_ped_detector.console import say
from depth_ped_detector.io.datasets import DepthDataset

from .devices import Device
from .fitting.checkpoints import Checkpoint
from .fitting.detector import Trainer, finish
from .simulation.stills import Recipe, simulate

RECORDED = ("people-train", "silhouettes", "empty-train")
SIMULATED = (
    Recipe(24_000, seed=1, intensity_share=0.2),
    Recipe(1600, seed=2, intensity_share=0.2, scenes="crowded"),
    Recipe(2400, seed=3, intensity_share=0.2, scenes="near"),
    Recipe(1600, seed=5, intensity_share=0.2, mount="floor-facing"),
)
IN_RECORDED_ROOMS = Recipe(4800, seed=4, intensity_share=0.2, room_share=1)
EPOCHS, RECORDED_EPOCHS = 5, 3
SEED = 0


def simulated_beside(output: Path) -> Path:
    return output.with_stem(f"{output.stem}-simulated")


def rebuild(recorded: Path, pictures: Sequence[DepthDataset], output: Path, work: Path, device: Device) -> None:
    """Writes the default model to `output`, and the simulated one beside it."""
    recorded_sets = [DepthDataset(recorded / name) for name in RECORDED]
    simulated = [frames_of(recipe, work) for recipe in SIMULATED]
    later = [frames_of(replace(IN_RECORDED_ROOMS, rooms=recorded / "empty-train"), work), *recorded_sets]
    checkpoint = Checkpoint.beside(output, [*simulated, *later], EPOCHS, RECORDED_EPOCHS, SEED)
    trainer = Trainer(SEED, device, checkpoint)
    finish(trainer.fit(simulated, EPOCHS), simulated, [], SEED, device).save(simulated_beside(output))
    finish(trainer.fit(later, RECORDED_EPOCHS), [*simulated, *later], pictures, SEED, device).save(output)
    checkpoint.remove()


def frames_of(recipe: Recipe, work: Path) -> DepthDataset:
    """They are simulated in `work`, unless they are there."""
    folder = work / f"simulated-{recipe.frames}-{recipe.seed}"
    if (folder / "annotations.json").exists():
        say(f"using the frames in {folder}")
    else:
        simulate(recipe, folder)
    return DepthDataset(folder)
